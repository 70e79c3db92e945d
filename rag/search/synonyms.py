"""`search.synonyms`: phrases that mean the same in this wiki.

The models do not know a team's own words, so adding them to the keywords would find the page and
then decline it. The question itself is reworded, before any model reads it.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

from rag.text.scripts import UNSPACED
from rag.text.terms import STOP_WORDS, fold

Key = tuple[str, ...]

MOST_WORDINGS = 6  # each costs a search
_TOKEN = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+(?:\++|#)?")  # C++ is not C#
# Not a stemmer, to which "training" is "train".
_PLURAL = re.compile(r"(?:(?<=ss|sh|ch|\wx)es?|(?<=\w\w)(?:y|ies?)|(?<=\w\w[^s])s)$")


class _Mention(NamedTuple):
    start: int
    end: int
    key: Key


def phrase_key(text: str) -> Key:
    """The same for two phrases that differ only in case, plurals and punctuation."""
    return tuple(map(_word_key, _TOKEN.findall(text)))


def has_phrase(text: str, phrase: str) -> bool:
    return f" {' '.join(phrase_key(phrase))} " in f" {' '.join(phrase_key(text))} "


class Synonyms:
    """A phrase that is in two groups does not make the rest of them synonyms."""

    def __init__(self, groups: Iterable[Sequence[str]] = ()) -> None:
        self._others: dict[Key, dict[Key, str]] = {}
        for group in groups:
            keyed = {phrase_key(phrase): phrase for phrase in group}
            for key in keyed:
                others = {other: phrase for other, phrase in keyed.items() if other != key}
                self._others.setdefault(key, {}).update(others)
        self._lengths = sorted({len(key) for key in self._others}, reverse=True)
        self._words = {word for key in self._others for word in key}

    def has_word(self, word: str) -> bool:
        return _word_key(word) in self._words

    def wordings(self, text: str, is_used: Callable[[str], bool]) -> list[str]:
        """Each way to say the text in phrases that are used, starting with the closest to its
        own. A phrase stays as it is if none of its group is used."""
        mentions, options = self._mentions(text), {}
        for start, end, key in mentions:
            phrases = [text[start:end], *self._others[key].values()]
            options[key] = list(filter(is_used, phrases)) or phrases[:1]
        choices = islice(product(*options.values()), MOST_WORDINGS)
        return [_replaced(text, mentions, dict(zip(options, c, strict=True))) for c in choices]

    def in_words_of(self, text: str, other: str) -> str:
        return self.wordings(text, lambda phrase: has_phrase(other, phrase))[0]

    def of(self, text: str) -> list[str]:
        """The synonyms of the phrases in a text."""
        return [each for _, _, key in self._mentions(text) for each in self._others[key].values()]

    def _mentions(self, text: str) -> list[_Mention]:
        """From left to right, and the longest where several start."""
        if not self._others:
            return []
        tokens, keys = list(_TOKEN.finditer(text)), phrase_key(text)
        found, at = [], 0
        while at < len(keys):
            runs = (keys[at : at + length] for length in self._lengths)
            if key := next((run for run in runs if run in self._others), ()):
                found.append(_Mention(tokens[at].start(), tokens[at + len(key) - 1].end(), key))
            at += len(key) or 1
        return found


@lru_cache(maxsize=4)
def synonyms_of(groups: tuple[tuple[str, ...], ...]) -> Synonyms:
    return Synonyms(groups)


def _word_key(word: str) -> str:
    if word[1:] and word.isupper() and fold(word) in STOP_WORDS:
        return word  # "IT" is not "it"
    if word[-1] == "s" and word[1:-1].isupper():
        return fold(word[:-1])  # PRs
    return _PLURAL.sub(lambda ending: "y" * (ending[0][0] in "iy"), fold(word))


def _replaced(text: str, mentions: Sequence[_Mention], phrases: dict[Key, str]) -> str:
    for start, end, key in reversed(mentions):
        if phrase_key(phrases[key]) != key:
            text = text[:start] + phrases[key] + text[end:]
    return text
