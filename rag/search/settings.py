"""The `search` section of the config."""

from pydantic import Field

from rag.settings import Settings


class SearchSettings(Settings):
    min_confidence: float = Field(default=0.5, ge=0, le=1)
    # For a question that nobody put to the bot, where a wrong answer is also an intrusion.
    strict_confidence: float = Field(default=0.8, ge=0, le=1)
