"""Checking that supported sentences also answer the question, and are not off topic."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from agent.evidence.passage import Passage
from agent.quoting.weighing import Evidence, weigh
from agent.review.reviewer import Verdict
from agent.review.wording import Wording
from rag.library import Hit, View
from rag.models.store import ModelError, Models
from rag.pages.chunking import Chunk
from rag.pages.page import Block

_LONGEST = 900  # characters of the answer that are weighed


@dataclass(frozen=True)
class Relevance:
    """Scores a written answer against one question. Blocking."""

    query: str
    evidence: Evidence
    hits: Sequence[Hit]
    passages: Sequence[Passage]
    vouched: frozenset[tuple[str, str]]  # pages that a search by the model found to answer it
    view: View
    models: Models

    def confidence(self, verdicts: Sequence[Verdict]) -> float | None:
        """None if these sentences do not answer the question."""
        first = self.evidence
        cited = [unit.passage for verdict in verdicts for unit in verdict.support]
        pages = {(passage.source.source, passage.source.path) for passage in cited}
        quoted = {(quote.hit.source, quote.hit.info.path) for quote in first.quotes}
        if first.enough and pages & quoted:
            return first.confidence
        least = self.view.settings.min_confidence
        if not all(passage.is_from_wiki for passage in cited):
            return max(first.confidence, least)
        if not first.enough and self._passages_lack_a_name():
            return None
        own = self._weigh(verdicts, cited[0])
        return max(own.confidence, least) if own.enough or pages & self.vouched else None

    def _passages_lack_a_name(self) -> bool:
        """Whether the question has a name, such as Madrid, that is in none of the passages."""
        asked = Wording(self.query)
        held = [Wording(f"{passage.heading}. {passage.text}") for passage in self.passages]
        if asked.language and all(each.language != asked.language for each in held):
            return False
        names = [token for token in asked.content if token.kind == "name" and token.text.istitle()]
        return any(not any(each.has(name) for each in held) for name in names)

    def _weigh(self, verdicts: Sequence[Verdict], passage: Passage) -> Evidence:
        """Score the written answer as if it were a chunk to be quoted."""
        source = passage.source
        info = self.view.info(source.source, source.path)
        assert info
        text = " ".join(verdict.content.text for verdict in verdicts)[:_LONGEST]
        blocks = (Block(kind="paragraph", markdown=text),)
        headings = tuple(filter(None, source.section.split(" > ")))
        chunk = Chunk(headings=headings, url=source.url, blocks=blocks, text=text)
        found = (hit for hit in self.hits if (hit.source, hit.info) == (source.source, info))
        hit = replace(next(found, Hit(source.source, info, chunk)), chunk=chunk, relevance=None)
        if not self.view.keywords_only and self.view.understands(self.query):
            with suppress(ModelError):
                odds = self.models.reranker(self.view.language).logits([(self.query, hit.text)])
                hit = replace(hit, relevance=float(odds[0, -1]))
        return weigh(self.query, [hit], self.view)
