"""The ways in: each translates a platform to and from the bot."""
