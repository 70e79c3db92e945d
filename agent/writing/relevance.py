"""What the wiki says where a model cited it, and how likely that is to answer the question."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from agent.evidence.candidates import rank_candidates
from agent.evidence.exact import lacks_name, names_in
from agent.evidence.passage import Passage
from agent.evidence.signals import Asked
from agent.quoting.excerpt import choose_lines
from agent.quoting.layout import Layout
from agent.quoting.quote import Quote
from agent.quoting.units import as_passage
from agent.quoting.weighing import FIRST
from rag.library import Hit, View
from rag.pages.chunking import Chunk
from rag.search.bm25 import rank_texts
from rag.text.terms import terms

FAR_OFF = 0.05
"""Below this chance, a supported answer is sent as unsure. `benchmarks.writing` measures it."""

_MOST_READ = 2


def quotes_on(cited: Iterable[tuple[str, Passage]], view: View) -> list[Quote]:
    """Blocking. For sentences and their passages, the unit that is most like each. It is cut from
    the passage as sent, so it holds no block that screening left out. A tool's result has none."""
    quotes: dict[Passage, Quote] = {}
    for sentence, passage in cited:
        if hit := _as_hit(passage, view):
            layout = Layout(passage.blocks)
            texts = [each.markdown for each in layout.lines]
            ranked = rank_texts(terms(sentence), texts, view.rarity)
            line = next((n for n in ranked if texts[n] != "…"), ranked[0])
            # No row is singled out, since a failed sentence may have named the wrong one.
            lines = choose_lines(layout, range(len(texts)), line, (), FIRST)
            quote = Quote(hit, layout, tuple(_trimmed(lines, texts)), frozenset())
            quotes[passage] = quotes.get(passage, quote).merged(quote) or quote
    return list(quotes.values())


def chance_of_answering(
    query: str, quotes: Sequence[Quote], hits: Sequence[Hit], view: View
) -> float:
    """Blocking. Each quote is scored as if search had found it alone, since the model chose it."""
    if view.keywords_only or not view.understands(query):
        return FAR_OFF  # nothing can be said against it
    asked, best = Asked.read(query, view), 0.0
    for quote in quotes[:_MOST_READ]:
        if best < view.settings.min_confidence and (hit := _as_hit(as_passage(quote), view)):
            # Search has measured the vectors of its own hits, so the nearest of them stands in.
            same_page = [each for each in hits if each.info == hit.info] or [hit, *hits][-1:]
            hit = replace(hit, match=same_page[0].match, similarity=same_page[0].similarity)
            if odds := view.rerank(query, [hit.text]):
                hit = replace(hit, relevance=odds[0])
            best = max([best, *(each.chance for each in rank_candidates(asked, [hit], view))])
    return round(best, 3)


def ignores_a_name(query: str, answer: str, quotes: Sequence[Quote], view: View) -> bool:
    """Blocking. Whether the question names something that neither the answer nor its pages do,
    as when Berlin's rate is given for Madrid. The scorer takes that for close enough."""
    names = names_in(Asked.read(query, view), view)
    text = " ".join([answer, *(each.hit.text for each in quotes)])
    chunk = Chunk(headings=(), url=None, blocks=(), text=text)
    return all(lacks_name(names, replace(each.hit, chunk=chunk), view) for each in quotes)


def _as_hit(passage: Passage, view: View) -> Hit | None:
    source = passage.source
    if not (info := view.info(source.source, source.path)):
        return None
    headings = tuple(filter(None, source.section.split(" > ")))
    chunk = Chunk(headings=headings, url=source.url, blocks=passage.blocks, text=passage.text)
    return Hit(source.source, info, chunk, source.score)


def _trimmed(lines: list[int], texts: Sequence[str]) -> list[int]:
    """Without the ellipses that tell a model that the section goes on."""
    edges = {0, len(texts) - 1}
    return [line for line in lines if line not in edges or texts[line] != "…"] or lines
