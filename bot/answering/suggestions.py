"""Example questions for a new user, built from the wiki's text and checked to be answerable."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from bot.i18n.catalogue import language_of
from rag.library import View
from rag.pages.page import Block, Page, Section
from rag.pages.plain import plain_text

_WANTED = 4
_MOST_TRIED = 8  # each costs as much as a question
_PAGES_READ = 40
_SECTIONS_READ = 30
_LONGEST = 70
_SUBJECT = r"(?:^|(?<=\. ))The ((?:(?!that|which|you|we)[A-Za-z-]+ ){1,3}[A-Za-z-]+)"
# A kind of statement, and the question that it answers.
_STATEMENTS = [
    (rf"{_SUBJECT} (is|are) (?:about |up to )?[$€£¥]?\d", r"What \2 the \1?"),
    (rf"{_SUBJECT} (is|are) on the \w+ floor", r"Where \2 the \1?"),
    (
        r"\b(?:You|Everyone|Employees) (?:get|have|receive)s? \d+ (?:working )?"
        r"((?:days|weeks|hours) of [a-z ]{3,30}?)(?= a | per | each |[.,])",
        r"How many \1 do I get?",
    ),
]
_STANDS_ALONE = re.compile(
    r"(?!.*\b(?:this|that|it|they|these|your?)\b)(?:Wh\w+|How|Can|Is|Are|Do|Does)( \S+){3}|.{5,}？"
)
_GERUND_HEADING = re.compile(r"([A-Z][a-z]{2,})ing ((?:[\w-]+ ){1,3}[\w-]+)")
# Narrow on purpose: other tables and headings make ungrammatical questions.
_MEASURE = re.compile(r"[A-Z][a-z]*[^s ] [a-z]*[^s ](?: per [a-z]+)?")
_MONEY = re.compile(r"[$€£¥]\d|[\d,.]+ [A-Z]{3}\b")
_PRONOUNS = {"your": "my", "you": "I"}


@dataclass(frozen=True)
class Suggestion:
    question: str
    source: str
    path: str
    title: str


def suggest(view: View, language: str) -> list[Suggestion]:
    """Blocking. One from each of a few well-linked pages, varied in form and in subject."""
    candidates = [
        (kind, Suggestion(question, source, page.info.path, page.info.title))
        for source, page in _central_pages(view)
        for kind, question in _questions(page)
        if len(question) <= _LONGEST
    ]
    chosen: list[Suggestion] = []
    used: Counter[str] = Counter()

    def priority(entry: tuple[str, Suggestion]) -> tuple[bool, bool, int]:
        kind, each = entry
        foreign = language_of(each.question) != language
        return foreign, kind == "topic", used[kind] + used[_folder(each)]

    for _ in range(_MOST_TRIED):
        if len(chosen) == _WANTED or not candidates:
            break
        kind, best = min(candidates, key=priority)
        candidates = [(k, each) for k, each in candidates if each.path != best.path]
        if _is_answered(best, view):
            chosen.append(best)
            used.update([kind, _folder(best)])
    return chosen


def _folder(suggestion: Suggestion) -> str:
    return f"{suggestion.source}/{suggestion.path.rpartition('/')[0]}"


def _central_pages(view: View) -> Iterator[tuple[str, Page]]:
    keys = sorted((source, info.path) for source, info in view.pages())
    linked = Counter(
        (source, info.path) for key in keys[:2000] for source, info in view.neighbours(*key)
    )
    for source, path in sorted(keys, key=lambda key: -linked[key])[:_PAGES_READ]:
        if page := view.page(source, path):
            yield source, page


def _questions(page: Page) -> Iterator[tuple[str, str]]:
    """Yields the kind and the text of each candidate question."""
    for section in islice((each for each in page.sections if each.blocks), _SECTIONS_READ):
        heading = section.headings[-1] if section.headings else page.info.title
        if match := re.fullmatch(r"How to (\w+ [\w -]+)\??", heading):
            yield "how", f"How do I {_in_first_person(match[1])}?"
        elif heading.endswith(("?", "？")):
            if _STANDS_ALONE.match(heading):
                yield "asked", heading
        elif language_of(heading) == "zh":
            yield "section" if section.headings else "topic", f"{heading}有什么规定？"
        else:
            yield from (("how", each) for each in _how_to(heading, section))
            for block in section.blocks[:5]:
                yield from _about_figures(block)
            yield (
                "topic",
                heading if heading == page.info.title else f"{page.info.title}: {heading}",
            )


def _how_to(heading: str, section: Section) -> Iterator[str]:
    """`Rotating your keys`, above steps or a command, gives `How do I rotate my keys?`"""
    match = _GERUND_HEADING.fullmatch(heading)
    if match and any(block.kind in ("list", "code") for block in section.blocks):
        stem = match[1].lower()
        text = " ".join(block.markdown for block in section.blocks).lower()
        # English spelling has too many rules, so take the form that the section itself uses.
        forms = [f"{stem}e", stem, *([stem[:-1]] if stem[-1] == stem[-2] else [])]
        if verb := next((form for form in forms if re.search(rf"\b{form}s?\b", text)), None):
            yield f"How do I {verb} {_in_first_person(match[2])}?"


def _in_first_person(words: str) -> str:
    return " ".join(_PRONOUNS.get(word.lower(), word) for word in words.split())


def _about_figures(block: Block) -> Iterator[tuple[str, str]]:
    if block.kind == "paragraph":
        text = plain_text(block.markdown[:2000])
        for pattern, question in _STATEMENTS:
            yield from ((question, match.expand(question)) for match in re.finditer(pattern, text))
    elif block.kind == "table":
        rows = [line.split(" | ") for line in plain_text(block.markdown[:2000]).splitlines()]
        if len(rows) > 2 and len(rows[0]) == len(rows[1]) == 2:
            (_, measure), (name, value) = rows[:2]
            if _MEASURE.fullmatch(measure) and name.istitle() and _MONEY.match(value):
                yield "table", f"What is the {measure[0].lower()}{measure[1:]} for {name}?"


def _is_answered(suggestion: Suggestion, view: View) -> bool:
    from agent.quoting.weighing import weigh

    hits = view.retrieve(suggestion.question)
    if not hits or (hits[0].source, hits[0].info.path) != (suggestion.source, suggestion.path):
        return False
    return weigh(suggestion.question, hits, view).enough
