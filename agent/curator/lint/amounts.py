"""The figures in a sentence that another page could disagree with."""

import re
from dataclasses import replace

from rag.text.figures import Figure, find_figures

# What stands before a number that is part of a date, a time, a version, a code or a range.
_JOINED_BEFORE = re.compile(r"[A-Za-z\d_.,:/#第-]")
_RATE = re.compile(
    r"(?:\b(?:an?|per|each|every) |/|每个?)"
    r"(hour|night|day|week|month|year|小时|[晚天日周月年])(?![a-z])",
    re.IGNORECASE,
)


def amounts(sentence: str) -> list[Figure]:
    """Sums of money, durations, sizes, shares and counts of things; no dates or versions."""
    found = []
    for figure in find_figures(sentence):
        if figure.start and _JOINED_BEFORE.match(sentence, figure.start - 1):
            continue
        if figure.kind:
            found.append(figure)
        elif _is_count(figure):
            end = sentence.index(figure.noun, figure.end) + len(figure.noun)
            counted = replace(figure, kind=figure.noun, amount=float(figure.value))
            found.append(replace(counted, end=end, text=sentence[figure.start : end]))
    return found


def periods(sentence: str) -> frozenset[str]:
    """The periods of its rates, because €40 a day and €900 a month do not disagree."""
    return frozenset(period.lower() for period in _RATE.findall(sentence))


def _is_count(figure: Figure) -> bool:
    word = figure.noun
    is_plural = word.islower() and len(word) > 4 and word.endswith("s") and not word.endswith("ss")
    is_whole = figure.text.replace(",", "").isdecimal() and len(figure.value) < 10
    return is_plural and is_whole and not 1900 <= int(figure.value) <= 2100
