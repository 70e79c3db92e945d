"""The bot's own messages, in each language."""
