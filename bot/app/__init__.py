"""Wiring: builds the collaborators, starts and stops them. Nothing else in bot/ imports this."""
