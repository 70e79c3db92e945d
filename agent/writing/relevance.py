"""How likely it is that the passages which a model cited answer the question."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from agent.evidence.candidates import rank_candidates
from agent.evidence.passage import Passage
from agent.evidence.signals import Asked
from rag.library import Hit, View
from rag.pages.chunking import Chunk

FAR_OFF = 0.03
"""Below this chance, a supported answer is sent as unsure. See `benchmarks.writing`."""

_MOST_READ = 2


def chance_of_answering(
    query: str, passages: Iterable[Passage], hits: Sequence[Hit], view: View
) -> float:
    """Blocking. Each is scored as if search had found it alone, since the model chose it."""
    asked, best = Asked.read(query, view), 0.0
    for passage in list(dict.fromkeys(passages))[:_MOST_READ]:
        if best < view.settings.min_confidence and (hit := as_hit(passage, view)):
            # Search has measured the vectors of its own hits, so the nearest of them stands in.
            same_page = [each for each in hits if each.info == hit.info] or [hit, *hits][-1:]
            hit = replace(hit, match=same_page[0].match, similarity=same_page[0].similarity)
            if not view.keywords_only and (odds := view.rerank(query, [hit.text])):
                hit = replace(hit, relevance=odds[0])
            best = max([best, *(each.chance for each in rank_candidates(asked, [hit], view))])
    return round(best, 3)


def as_hit(passage: Passage, view: View) -> Hit | None:
    """None for a tool's result."""
    source = passage.source
    if not (info := view.info(source.source, source.path)):
        return None
    headings = tuple(filter(None, source.section.split(" > ")))
    chunk = Chunk(headings=headings, url=source.url, blocks=passage.blocks, text=passage.text)
    return Hit(source.source, info, chunk, source.score)
