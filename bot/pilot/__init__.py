"""Trying the bot on a channel's questions before it posts there."""
