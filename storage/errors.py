"""The errors that reach a person. They live in the lowest layer so that all may raise them."""


class WikiBotError(Exception):
    """A failure whose message names the cause and the cure, and holds no secret."""


class ConfigError(WikiBotError):
    """The configuration or the request is wrong; trying again will not help."""


class StorageError(WikiBotError):
    """The database cannot be read or written."""
