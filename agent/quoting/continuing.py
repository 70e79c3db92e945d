"""Reading on in a page from where an earlier quote ended."""

from collections.abc import Iterable, Iterator, Sequence

from agent.answer import Source
from agent.quoting.layout import Layout
from agent.quoting.quote import Quote
from rag.library import Hit, View
from rag.pages.chunking import Chunk
from rag.pages.page import Page, Section
from rag.pages.pieces import is_label

_ENOUGH = 500  # characters; below it, the next section is added
_LONGEST = 1500
_MOST_SECTIONS = 3
CODE_OPENING = 200  # enough to recognise a listing that a quote cut short


def next_quotes(last: Source, shown: Sequence[Source], view: View) -> list[Quote]:
    """Blocking. What follows `last` in its page, and then what stands before it, leaving out all
    that is in `shown`. Empty when the whole page has been shown."""
    if not (page := view.page(last.source, last.path)) or not page.sections:
        return []
    snippets = [each for each in shown if (each.source, each.path) == (last.source, last.path)]
    quotes: list[Quote] = []
    room = _LONGEST
    for section, layout, unseen in _unseen(page, last, snippets):
        if quotes and (room < _LONGEST - _ENOUGH or len(quotes) == _MOST_SECTIONS):
            break
        lines = _portion(layout, unseen, room)
        if quotes and layout.size(lines) > room:
            break
        # A row or a nested item means nothing without its lead-in, even if that was shown.
        introduced = {*lines, *layout.introduction(lines[0])}
        hit = section_hit(last.source, page, section)
        quotes.append(Quote(hit, layout, tuple(sorted(introduced)), frozenset(), continues=True))
        room -= layout.size(lines)
        if len(lines) < len(unseen):
            break
    return quotes


def section_hit(source: str, page: Page, section: Section) -> Hit:
    url = section.url or page.info.url
    chunk = Chunk(headings=section.headings, url=url, blocks=section.blocks, text="")
    return Hit(source, page.info, chunk)


def _unseen(
    page: Page, last: Source, shown: Sequence[Source]
) -> Iterator[tuple[Section, Layout, list[int]]]:
    """Each section with its lines that are new, in the order in which to show them."""
    places = [" > ".join(section.headings) for section in page.sections]
    layouts = [Layout(section.blocks) for section in page.sections]
    # Several sections of a page may have the same headings.
    own = {
        number: layouts[number].quoted_in(last.snippet)
        for number, place in enumerate(places)
        if place == last.section
    }
    first = max(own, key=lambda number: len(own[number]), default=0)
    start = min(_body(layouts[first], own.get(first, ())), default=0)
    for turn, number in enumerate([*range(first, len(places)), *range(first + 1)]):
        layout = layouts[number]
        seen = _seen(layout, [each.snippet for each in shown if each.section == places[number]])
        lines = range(len(layout.lines))
        if number == first:
            lines = lines[:start] if turn else lines[start:]
        if _body(layout, unseen := [line for line in lines if line not in seen]):
            yield page.sections[number], layout, unseen


def _seen(layout: Layout, snippets: Sequence[str]) -> set[int]:
    listings = {
        number
        for number, line in enumerate(layout.lines)
        if line.kind == "code" and any(line.markdown[:CODE_OPENING] in s for s in snippets)
    }
    return listings.union(*map(layout.quoted_in, snippets))


def _body(layout: Layout, lines: Iterable[int]) -> list[int]:
    """Without the labels, which a quote repeats from further up."""
    return [line for line in lines if not is_label(layout.blocks[layout.lines[line].block])]


def _portion(layout: Layout, lines: Sequence[int], room: int) -> list[int]:
    """Whole groups while they fit. A first group that does not is cut between its items."""
    fitting = 1
    while fitting < len(lines) and layout.size(lines[: fitting + 1]) <= room:
        fitting += 1
    if fitting == len(lines):
        return list(lines)
    for unit in (layout.group, layout.item):
        cut = lines[fitting]
        start = min(line for line in lines[: fitting + 1] if cut in unit(line))
        if _body(layout, kept := [line for line in lines[:fitting] if line < start]):
            return kept
    return list(lines[: fitting + (not _body(layout, lines[:fitting]))])
