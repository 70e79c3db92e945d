"""The `search` section of the config."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from rag.search.synonyms import phrase_key
from rag.settings import Settings

_LONGEST_PHRASE = 100


def _require_list(group: object) -> object:
    if not isinstance(group, list | tuple):
        raise ValueError("put each group in brackets of its own, as in [[PTO, annual leave]]")
    return group


def _check_group(group: tuple[str, ...]) -> tuple[str, ...]:
    for phrase in group:
        if not phrase_key(phrase) or len(phrase) > _LONGEST_PHRASE:
            raise ValueError(f"a synonym needs a word, and at most {_LONGEST_PHRASE} characters")
    if len(set(map(phrase_key, group))) < 2:
        raise ValueError("give at least two different phrases, as in [PTO, annual leave]")
    return tuple(" ".join(phrase.split()) for phrase in group)


SynonymGroup = Annotated[
    tuple[str, ...], BeforeValidator(_require_list), AfterValidator(_check_group)
]


class SearchSettings(Settings):
    min_confidence: float = Field(default=0.5, ge=0, le=1)  # for a sure reply
    unsure_confidence: float = Field(default=0.14, ge=0, le=1)  # below it, nothing is quoted
    # For a question that was not addressed to the bot, where a wrong answer also interrupts.
    strict_confidence: float = Field(default=0.8, ge=0, le=1)
    synonyms: list[SynonymGroup] = Field(default_factory=list)
