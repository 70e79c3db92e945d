"""Splitting text into plain words, to compare one text with another.

Search has its own tokens, in `terms`: they keep identifiers whole and pair Chinese characters.
"""

import re
import unicodedata

import Stemmer

from rag.text.scripts import CJK, INDIC, THAI_MARKS, UNSPACED
from rag.text.terms import fold
from rag.text.wordlists import word_list

WORD = re.compile(rf"[{CJK}]|(?:[^\W\d_{CJK}]|[{INDIC}{THAI_MARKS}])+|\d+")
FUNCTION_WORDS = word_list("function_words", "en", "zh")
_ALPHANUMERIC = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")


def strip_invisible(text: str) -> str:
    """Remove control and format characters, which can split a word or reverse its direction."""
    return "".join(
        character
        for character in text
        if character in "\n\t" or unicodedata.category(character) not in ("Cf", "Cc", "Cs")
    )


def words(text: str) -> list[str]:
    """Folded runs of letters, runs of digits, and single Chinese, Japanese or Korean letters."""
    return WORD.findall(fold(text))


def alphanumeric_words(text: str) -> list[str]:
    """Like `words`, but a name such as "S3" stays whole. For matching titles and phrases."""
    return _ALPHANUMERIC.findall(fold(text))


def stems(tokens: list[str]) -> list[str]:
    # A stemmer is not thread-safe, and one without a cache is cheap to make.
    return list(Stemmer.Stemmer("english", 0).stemWords(tokens))


def content_stems(text: str) -> set[str]:
    """The stems of all words but function words. Memories store a hash of these."""
    return set(stems([word for word in words(text) if word not in FUNCTION_WORDS]))


def share(part: set[str], whole: set[str]) -> float:
    """How much of `part` is in `whole`, from 0 to 1."""
    return len(part & whole) / len(part) if part else 0.0
