"""Reads the word lists in languages/, which has one TOML file for each language.

A list is a table with any of: `words`, separated by white space; `phrases`, an array; and
`includes`, the names of other lists in the same file.
"""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

# When a text has as many common words of two languages, the earlier one is guessed.
LANGUAGES = ("en", "zh", "de", "fr", "es", "pt", "it", "nl", "ru", "pl", "sv", "tr", "id", "vi")


def word_list(name: str, *languages: str) -> frozenset[str]:
    """The named list of each of these languages, merged."""
    found: set[str] = set()
    for language in languages:
        entry = _read(language)[name]
        found.update(entry.get("words", "").split(), entry.get("phrases", ()))
        found.update(*(word_list(other, language) for other in entry.get("includes", ())))
    return frozenset(found)


def by_language(name: str) -> dict[str, frozenset[str]]:
    """The named list of every language that has it."""
    return {each: word_list(name, each) for each in LANGUAGES if name in _read(each)}


def any_of(words: Iterable[str]) -> str:
    """A regex that matches any of the words, trying the longest first."""
    return "|".join(map(re.escape, sorted(words, key=lambda word: (-len(word), word))))


@cache
def _read(language: str) -> dict[str, Any]:
    file = Path(__file__).with_name("languages") / f"{language}.toml"
    return tomllib.loads(file.read_text("utf-8"))
