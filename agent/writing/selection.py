"""Choosing what a language model reads first: as many whole units as its context has room for."""

from collections.abc import Sequence
from dataclasses import replace

from agent.evidence.candidates import favoured
from agent.evidence.passage import Passage
from agent.quoting.quote import Quote
from agent.quoting.units import as_passage, whole_and_bare
from agent.writing.prompts import passage_tokens
from rag.library import Hit, View
from rag.text.words import content_stems

MOST_READ = 6000  # tokens of passages at a time, however large the context
_CANDIDATES = 30
_LEADING = 3
_BESIDE_TITLE = 2  # words, such as "summarise" and "page"
_MOST_MISFITS = 4  # chunks in a row that find no room, before the rest are not tried


def candidates(query: str, hits: Sequence[Hit], view: View) -> list[Hit]:
    """Blocking. Search's hits, then its further matches, which cost no reranking. A page that
    the question is about as a whole follows the first few."""
    further = view.retrieve(query, k=_CANDIDATES, rerank=False)
    distinct: dict[object, Hit] = {}
    for hit in [*hits[:_LEADING], *_named_page(query, hits, view), *hits, *further]:
        distinct.setdefault((hit.source, hit.info.path, hit.chunk), hit)
    found = [hit for hit in distinct.values() if hit.chunk.blocks][:_CANDIDATES]
    return favoured(query, found, hits, view)


def _named_page(query: str, hits: Sequence[Hit], view: View) -> list[Hit]:
    """The chunks of a page, if the question is little more than its title. Search would find
    only those that repeat the title, which is too little for a summary."""
    asked = content_stems(query)
    for hit in hits[:_LEADING]:
        title = content_stems(hit.info.title)
        if title and title <= asked and len(asked - title) <= _BESIDE_TITLE:
            return [replace(hit, chunk=chunk) for chunk in view.chunks(hit.source, hit.info.path)]
    return []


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
        if both := earlier.merged(quote):
            return place, both
    return len(chosen), quote
