"""`/wiki` commands and buttons. A handler takes a Call and returns what to reply."""
