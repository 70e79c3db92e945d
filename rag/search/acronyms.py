"""The acronyms that a wiki spells out, as in "Paid Time Off (PTO)" or "PTO (paid time off)"."""

import re
from collections.abc import Iterator

from rag.text.wordlists import word_list

SHORT = r"([A-Z][A-Za-z&]{0,4}[A-Z])s?"
AFTER = re.compile(rf"\({SHORT}\)")
BEFORE = re.compile(rf"\b{SHORT}(?: \(|: | [-–—|=] | stands for | means |\t)([A-Za-z][\w '&-]+)")
LINKING = word_list("acronym_fillers", "en")


def find_acronyms(text: str) -> Iterator[tuple[str, str]]:
    """Each acronym with its long form, in lower case."""
    for match in AFTER.finditer(text):
        before = _words(text[max(0, match.start() - 100) : match.start()])
        letters = _letters(match[1])
        if count := _words_that_spell(letters[::-1], before[::-1]):
            yield match[1].lower(), " ".join(before[-count:])
    for match in BEFORE.finditer(text):
        after = _words(match[2])
        if count := _words_that_spell(_letters(match[1]), after):
            yield match[1].lower(), " ".join(after[:count])


def _words(text: str) -> list[str]:
    return re.findall(r"[\w'&]+", text.lower())


def _letters(acronym: str) -> str:
    return acronym.lower().replace("&", "")


def _words_that_spell(letters: str, words: list[str]) -> int:
    """How many of the first words it takes to spell the letters, or 0 if they do not."""
    for count, word in enumerate(words, 1):
        # The O of OMB is "Office", not "of".
        if word[0] == letters[0] and not (word in LINKING and len(letters) == 1):
            letters = letters[1:]
            if not letters:
                return count
        elif word not in LINKING or count == 1:
            break
    return 0
