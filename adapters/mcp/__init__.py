"""The wiki as read-only tools for other agents, over stdio and HTTP."""
