"""Choosing what a language model reads first: as many whole units as its context has room for."""

from collections.abc import Sequence

from agent.evidence.passage import Passage
from agent.quoting.quote import Quote
from agent.quoting.units import LONGEST_UNIT, as_passage, whole_and_bare
from agent.writing.prompts import passage_tokens
from rag.library import Hit, View

MOST_READ = 6000  # tokens of passages at a time, however large the context
_CANDIDATES = 30
_MOST_MISFITS = 4  # chunks in a row that find no room, before the rest are not tried


def candidates(query: str, hits: Sequence[Hit], view: View) -> list[Hit]:
    """Blocking. Search's hits, then its further matches, which cost no reranking."""
    further = view.retrieve(query, k=_CANDIDATES, rerank=False)
    distinct: dict[object, Hit] = {}
    for hit in [*hits, *further]:
        distinct.setdefault((hit.source, hit.info.path, hit.chunk), hit)
    return [hit for hit in distinct.values() if hit.chunk.blocks][:_CANDIDATES]


def choose_passages(hits: Sequence[Hit], view: View, room: int) -> list[Passage]:
    """Blocking. Best first, within `room` tokens. Chunks of one section make one passage. The
    best is always taken, and the prompt shortens it if it must."""
    chosen: list[Quote] = []
    costs: list[int] = []
    misfits = 0
    for hit in hits:
        misfits += 1
        whole, bare = whole_and_bare(hit, view)
        for option in (whole, bare):
            place, quote = _merged(option, chosen)
            cost = passage_tokens(as_passage(quote))
            others = sum(costs) - sum(costs[place : place + 1])
            if others + cost <= room or (option is bare and not chosen):
                chosen[place : place + 1], costs[place : place + 1] = [quote], [cost]
                misfits = 0
                break
        if misfits == _MOST_MISFITS:
            break
    return list(map(as_passage, chosen))


def _merged(quote: Quote, chosen: Sequence[Quote]) -> tuple[int, Quote]:
    """Where the quote goes, and what then stands there."""
    for place, earlier in enumerate(chosen):
        both = earlier.merged(quote)
        if both and (both.lines == earlier.lines or both.layout.size(both.lines) <= LONGEST_UNIT):
            return place, both
    return len(chosen), quote
