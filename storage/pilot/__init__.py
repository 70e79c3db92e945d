"""The questions of a pilot, with what the bot would have said."""
