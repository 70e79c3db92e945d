"""Scoring the bot on a team's own questions."""
