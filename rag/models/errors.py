"""How a model fails."""

from storage.errors import WikiBotError


class ModelError(WikiBotError):
    """A model cannot be fetched, loaded or reached."""
