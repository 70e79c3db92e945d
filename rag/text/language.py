"""Guessing the language of a text, from its script and its most common words."""

import re
from collections.abc import Collection, Iterable

from rag.text.scripts import CJK, HANGUL, KANA, LATIN
from rag.text.terms import fold
from rag.text.wordlists import by_language
from rag.text.words import words

COMMON_WORDS = {
    language: frozenset(map(fold, common)) for language, common in by_language("common").items()
}
_SAMPLE = 2000  # characters
_LETTERS_PER_WORD = 4
_CJK_LETTER = re.compile(f"[{CJK}]")
_KANA_OR_HANGUL = re.compile(f"[{KANA}{HANGUL}]")
_OTHER_LETTER = re.compile(rf"[^\W\d{LATIN}{CJK}]")
_SPACED_WORD = re.compile(rf"[^\W\d_{CJK}]+")
# A web address is in no language, but its "com" and "de" would count as Portuguese.
_ADDRESS = re.compile(r"(?<![!-~])[!-~]*?[A-Za-z0-9]\.[a-z]{2}[!-~]*")


def guess_language(text: str, among: Collection[str] = COMMON_WORDS.keys()) -> str | None:
    """Returns "zh", one of the codes in `among`, "other" for any other language that is not
    written in the Latin script, or None if there are too few common words to tell."""
    text = _ADDRESS.sub(" ", text[:_SAMPLE])
    has_kana_or_hangul = _KANA_OR_HANGUL.search(text)
    if _outweighs(len(_CJK_LETTER.findall(text)), len(_SPACED_WORD.findall(text))):
        return "other" if has_kana_or_hangul else "zh"
    found = words(text)
    counts = {each: sum(word in COMMON_WORDS[each] for word in found) for each in among}
    best = max(counts, key=counts.__getitem__)
    # One word is not enough for other languages: "die", "per" and "do" are also English.
    if len(COMMON_WORDS[best].intersection(found)) >= (1 if best == "en" else 2):
        return best
    return "other" if has_kana_or_hangul or is_foreign(text) else None


def is_foreign(text: str) -> bool:
    """Whether so much of a text is outside the Latin script that English models cannot read it."""
    if text.isascii():
        return False
    rest, cjk_letters = _CJK_LETTER.subn(" ", text[:_SAMPLE])
    rest, other_letters = _OTHER_LETTER.subn("", rest)
    foreign_words = cjk_letters + other_letters / _LETTERS_PER_WORD
    return _outweighs(foreign_words, len(_SPACED_WORD.findall(rest)))


def decide_language(texts: Iterable[str]) -> str:
    """Which models suit a wiki: "english", unless over a quarter of its pages are in other
    languages. Keyword search serves a few such pages well enough, and the English models are
    faster and better at declining."""
    foreign = [
        is_foreign(text) or guess_language(text) not in ("en", None)
        for text in texts
        if text.strip()
    ]
    return "multilingual" if sum(foreign) > len(foreign) / 4 else "english"


def _outweighs(foreign_words: float, other_words: int) -> bool:
    """A third of the words is enough, because text in any script uses English product names.
    A Chinese, Japanese or Korean letter counts as a word."""
    return foreign_words > 0 and 2 * foreign_words >= other_words
