"""The `search` section of the config."""

from pydantic import Field

from rag.settings import Settings


class SearchSettings(Settings):
    min_confidence: float = Field(default=0.5, ge=0, le=1)  # for a sure reply
    unsure_confidence: float = Field(default=0.14, ge=0, le=1)  # below it, nothing is quoted
    # For a question that was not addressed to the bot, where a wrong answer also interrupts.
    strict_confidence: float = Field(default=0.8, ge=0, le=1)
