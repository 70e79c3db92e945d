"""Discord, through discord.py and its gateway."""
