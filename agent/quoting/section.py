"""Quoting a section that a person chose."""

from collections.abc import Sequence
from itertools import takewhile

from agent.evidence.signals import Asked
from agent.quoting.continuing import section_hit
from agent.quoting.layout import Layout
from agent.quoting.likeliest import likeliest_units
from agent.quoting.quote import Quote, quote_around
from agent.quoting.weighing import FIRST
from rag.library import Hit, View
from rag.pages.page import Page, Section
from rag.text.terms import terms

_MOST_SECTIONS = 3


def with_subsections(page: Page, number: int) -> list[Section]:
    """Those that have text. The text before a page's first heading has no subsections."""
    own, *later = page.sections[number:]
    depth = len(own.headings)

    def is_inside(other: Section) -> bool:
        return 0 < depth < len(other.headings) and other.headings[:depth] == own.headings

    return [each for each in (own, *takewhile(is_inside, later)) if each.blocks]


def section_quotes(question: str, source: str, page: Page, number: int, view: View) -> list[Quote]:
    """Blocking. The section whole, if it is short. Else its own text, and the subsection or the
    part of a long text that best fits the question."""
    sections = with_subsections(page, number)
    whole = [_whole(source, page, each) for each in sections]
    if len(whole) <= _MOST_SECTIONS and _fit(whole):
        return whole
    if not page.sections[number].blocks:
        return _best_part(question, source, page, sections, view) or whole[:1]
    if not _fit(whole[:1]):
        return _best_part(question, source, page, sections[:1], view) or whole[:1]
    return [whole[0], *_best_part(question, source, page, sections[1:], view)]


def _whole(source: str, page: Page, section: Section) -> Quote:
    layout = Layout(section.blocks)
    lines = tuple(range(len(layout.lines)))
    return Quote(section_hit(source, page, section), layout, lines, frozenset())


def _fit(quotes: Sequence[Quote]) -> bool:
    return sum(quote.layout.size(quote.lines) for quote in quotes) <= FIRST.longest


def _best_part(
    question: str, source: str, page: Page, sections: Sequence[Section], view: View
) -> list[Quote]:
    path, layouts = page.info.path, [(each.headings, Layout(each.blocks)) for each in sections]
    chunks = [
        chunk
        for chunk in view.chunks(source, path)
        if chunk.blocks
        and any(chunk.headings == at and it.find(chunk.blocks) for at, it in layouts)
    ]
    hits = view.retrieve_within(question, source, path, k=1, among=chunks)
    if not (hits := hits or [Hit(source, page.info, chunk) for chunk in chunks[:1]]):
        return []
    asked = Asked.read(question, view)
    [likeliest] = likeliest_units(asked, hits, view)
    return [quote_around(hits[0], likeliest, set(terms(asked.text)), view, FIRST)]
