"""Checking that each figure of a sentence is in its passages, with the same unit."""

import calendar
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from agent.evidence.passage import Passage
from rag.text.figures import Figure, find_figures
from rag.text.words import content_stems, words

_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
# Words in a passage that a sentence may give as a figure.
_IMPLIED = {
    **{word: str(value) for value, word in enumerate(_ORDINALS.split(), 1)},
    "once": "1",
    "twice": "2",
    "both": "2",
    "double": "2",
    "dozen": "12",
}
_ONE = re.compile(r"\b(?:an?|per|each|every|next|following) |每", re.IGNORECASE)
_BOUNDS = {
    "upper": (
        "at most|maximum(?: of)?|no more than|less than|fewer than|under",
        "or (?:less|fewer)",
    ),
    "lower": ("at least|minimum(?: of)?|no less than|(?<!no )more than|over", "or more"),
}
_ANY_LIMIT = re.compile(
    r"(?i)\b(?:at least|at most|m(?:ax|in)\w*|than|under|over|up to|within|limit\w*|cap\w*"
    r"|exceed\w*|above|below|beyond|after|before|more|less|requir\w+|must|need\w*|ahead"
    r"|advance)\b|[<>+≤≥]"
)
_NEGATION = re.compile(r"(?i)n['’]t\b|\b(?:not|never|cannot|unless|no(?! (?:more|less) than))\b")
_DAYS_IN_MONTH = 30
_LISTED = re.compile(r"[,;、，] ?(?:and |or )?| and | or |[和或及]")


def figures_in(text: str) -> list[Figure]:
    return [each for each in find_figures(text) if each.kind or not each.may_be_article]


def unknown_figures(text: str, passages: Sequence[Passage], question: str = "") -> list[str]:
    """The figures that are not in the passages or the question, and count no list."""
    if not (figures := figures_in(text)):
        return []
    evidence = " ; ".join([*(f"{each.heading} ; {each.text}" for each in passages), question])
    known = [*find_figures(evidence), *_implied_figures(evidence)]
    if "月" in text:  # Chinese numbers its months
        months = (str(n) for n in range(1, 13) if calendar.month_name[n] in evidence)
        known += find_figures(" ; ".join(months))

    def counts_a_list(figure: Figure) -> bool:
        is_given = any(figure.noun == other.noun for other in known if other.noun.endswith("s"))
        return not (figure.kind or is_given) and figure.value in map(str, _counts(text, passages))

    return [
        figure.text
        for figure in figures
        if not (any(_agree(figure, other) for other in known) or counts_a_list(figure))
    ]


def without_askers_figures(text: str, passages: Sequence[Passage], question: str) -> str:
    """Makes "your 45 EUR taxi" into "your taxi" if the asker said "my 45 EUR taxi", and the
    passages have no sum that it could be over."""
    kinds = {figure.kind for passage in passages for figure in figures_in(passage.text)}
    own = [f for f in figures_in(question) if question[: f.start].lower().endswith("my ")]
    for figure in reversed(figures_in(text)):
        before = text[: figure.start]
        is_askers = before.lower().endswith("your ") and any(_agree(figure, f) for f in own)
        if is_askers and figure.kind not in kinds:
            text = before + text[figure.end :].lstrip()
    return text


def has_rival(text: str, other: str) -> bool:
    """Whether the other text lacks one of the figures, and gives another of its kind instead."""
    own, theirs = figures_in(text), figures_in(other)
    lacking = {one.kind for one in own if not any(_agree(one, each) for each in theirs)}
    return any(
        each.kind in lacking and not any(_agree(one, each) for one in own) for each in theirs
    )


def figure_of_another_row(text: str, passages: Sequence[Passage]) -> str | None:
    """A figure that is taken from one row or item, in a clause that names another."""
    rows = [unit for each in passages for unit in each.units if unit.kind in ("table", "list")]
    for clause in re.split(r"[,;] |[，；]| and (?=.*\d)| but | while ", text):
        subject = subject_of(clause)
        for figure in figures_in(clause):
            holding = [row for row in rows if not unknown_figures(figure.text, [], row.statement)]
            named = {stem for row in holding for stem in row.stems & subject}
            for row in rows:
                is_sibling = any((row.passage, row.block) == (h.passage, h.block) for h in holding)
                if is_sibling and named < row.stems & subject and has_rival(figure.text, row.text):
                    return figure.text
    return None


def subject_of(text: str) -> set[str]:
    """The stems outside its figures."""
    for figure in reversed(figures_in(text)):
        text = f"{text[: figure.start]} {text[figure.end :]}"
    return content_stems(text)


def changed_bound(text: str, source: str) -> str | None:
    """A figure that is a floor where the source has a ceiling or a plain value, or the reverse.
    A negation turns a bound round, so with one on either side this is left to the judge."""
    if _NEGATION.search(f"{text} {source}"):
        return None
    for figure in figures_in(text):
        bound = _bound(figure, text)
        theirs = {_bound(each, source) for each in figures_in(source) if _agree(figure, each)}
        is_open = None in theirs and _ANY_LIMIT.search(source)  # a limit in other words
        if bound and theirs and bound not in theirs and not is_open:
            return figure.text
    return None


def _bound(figure: Figure, text: str) -> str | None:
    before, after = text[: figure.start].lower(), text[figure.end :].lower()
    for bound, (leading, trailing) in _BOUNDS.items():
        if re.search(rf"\b(?:{leading}) $", before) or re.match(rf" (?:\w+ )?{trailing}\b", after):
            return bound
    return None


def _implied_figures(text: str) -> Iterator[Figure]:
    """The 15 of "the fifteenth", the 2 of "twice", and the one hour of "an hour"."""
    yield from find_figures(" ; ".join(_IMPLIED[w] for w in words(text) if w in _IMPLIED))
    yield from (figure for figure in find_figures(_ONE.sub("1 ", text)) if figure.kind)


def _agree(one: Figure, other: Figure) -> bool:
    """A bare number agrees with any unit, since a table may give that in its header."""
    if not (one.kind and other.kind):
        return one.value == other.value
    if {one.kind, other.kind} == {"days", "months"}:
        days, months = sorted((one, other), key=lambda figure: figure.kind)
        return days.amount == months.amount * _DAYS_IN_MONTH
    return (one.kind, one.amount) == (other.kind, other.amount)


def _counts(text: str, passages: Sequence[Passage]) -> Iterator[int]:
    """The length of each list, table, and run of things within a sentence."""
    if own := re.search(r": (.+?),? (?:and|or) ", text):
        yield own[1].count(", ") + 2
    for passage in passages:
        items = {(u.block, u.indent, u.piece.line): u for u in passage.units if u.kind == "list"}
        yield from Counter((block, indent) for block, indent, _ in items).values()
        yield from Counter(unit.block for unit in passage.units if unit.kind == "table").values()
        for unit in passage.units:
            listed = len(_LISTED.findall(unit.text))
            # The first comma may only end an introduction.
            yield from (count for count in (listed, listed + 1) if count > 1)
