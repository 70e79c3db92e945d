"""Widening a chunk to the whole units that it is part of, for a language model to read."""

from dataclasses import replace

from agent.evidence.passage import Passage, as_source
from agent.quoting.layout import Layout
from agent.quoting.quote import Gap, Quote, locate
from rag.library import Hit, View
from rag.pages.page import Block

_LONGEST_UNIT = 3000  # characters; of a longer list, table or procedure, only the chunk is taken
_CUT = Block(kind="paragraph", markdown="…")


def whole_and_bare(hit: Hit, view: View) -> tuple[Quote, Quote]:
    """The chunk with the rest of each list, table or procedure that it cuts, and without."""
    layout, places = locate(hit, view)
    own = {place.line for place in places}
    groups = [g for g in map(layout.group, own) if layout.size(g) <= _LONGEST_UNIT]
    bare = Quote(hit, layout, _introduced(layout, own), frozenset(), clips_code=False)
    return replace(bare, lines=_introduced(layout, own.union(*groups))), bare


def as_passage(quote: Quote) -> Passage:
    """An ellipsis stands wherever the section is cut, so that a model can tell."""
    before = [_CUT] * (quote.lines[0] > 0)
    after = [_CUT] * (quote.lines[-1] < len(quote.layout.lines) - 1)
    blocks = [*before, *(_CUT if isinstance(p, Gap) else p.block for p in quote.parts), *after]
    distinct = (b for n, b in enumerate(blocks) if b is not _CUT or blocks[n - 1 : n] != [_CUT])
    return Passage(as_source(quote.hit), tuple(distinct))


def _introduced(layout: Layout, lines: set[int]) -> tuple[int, ...]:
    return tuple(sorted(lines.union(*map(layout.introduction, lines))))
