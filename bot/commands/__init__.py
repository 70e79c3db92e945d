"""`/wiki` commands and buttons. A handler takes its collaborators and a Call, and returns the
reply. bot/app/commands.py binds the collaborators."""
