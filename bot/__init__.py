"""The bot's behaviour that is the same on every platform. It imports no platform's SDK."""
