"""One version of the wiki, as one audience may read it. There is no other way to read it."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np

from rag.models.heads import Embedder, Reader
from rag.models.judge import Judge
from rag.models.store import ModelError, Models
from rag.pages.chunking import Chunk
from rag.pages.page import Page, PageInfo
from rag.search import ranking
from rag.search.audience import Audience
from rag.search.chroma import ChromaMirror
from rag.search.hit import Hit
from rag.search.hops import follow_graph
from rag.search.query import Query, read_query
from rag.search.ranking import Candidate
from rag.search.scope import Scope
from rag.search.settings import SearchSettings
from rag.search.snippets import snippet
from rag.text.language import is_foreign
from storage.database import Database
from storage.index import reads

Result = TypeVar("Result")

SCORE_MIDPOINT = 15


class View:
    """Made for one question. Every method blocks. A page that the audience may not see is
    treated just like one that does not exist."""

    def __init__(
        self,
        scope: Scope,
        audience: Audience,
        database: Database,
        models: Models,
        settings: SearchSettings,
        mirror: ChromaMirror | None,
    ) -> None:
        self.audience = audience
        self.settings = settings
        self.version = scope.snapshot.version
        self.language = self.version.language
        self._scope = scope
        self._snapshot = scope.snapshot
        self._database = database
        self._models = models
        self._mirror = mirror
        self._model_failed = False

    @property
    def keywords_only(self) -> bool:
        """Read it after searching: it also turns true when a model fails meanwhile."""
        return self._embedder is None or self._model_failed

    @property
    def chunk_count(self) -> int:
        return self._scope.keywords.chunk_count

    def search(
        self,
        query: str,
        *,
        k: int = 5,
        rerank: bool = True,
        sources: Collection[str] | None = None,
        since: float | None = None,
    ) -> list[Hit]:
        """The best chunk of each of the best pages. `since` drops undated pages too."""
        parsed = self.read_query(query)
        best: dict[int, Candidate] = {}
        for candidate in self._rank(parsed, k, rerank, sources, since):
            best.setdefault(candidate.page, candidate)
        return self._hits(parsed, list(best.values()), k)

    def retrieve(
        self,
        query: str,
        *,
        k: int = 8,
        rerank: bool = True,
        sources: Collection[str] | None = None,
        since: float | None = None,
    ) -> list[Hit]:
        """The best chunks, of which several may be on one page."""
        parsed = self.read_query(query)
        return self._hits(parsed, self._rank(parsed, k, rerank, sources, since), k)

    def pages(self) -> list[tuple[str, PageInfo]]:
        return [(page.source, page.info) for page in self._scope.pages.values()]

    def info(self, source: str, path: str) -> PageInfo | None:
        number = self._scope.numbers.get((source, path))
        return None if number is None else self._snapshot.pages[number].info

    def page(self, source: str, path: str) -> Page | None:
        if (number := self._scope.numbers.get((source, path))) is None:
            return None
        stored = reads.load_page(self._database, self._snapshot.pages[number].revision)
        return Page.model_validate_json(stored) if stored else None

    def chunks(self, source: str, path: str) -> list[Chunk]:
        number = self._scope.numbers.get((source, path))
        return [] if number is None else self._snapshot.pages[number].chunks()

    def vectors(self, source: str, path: str) -> np.ndarray | None:
        """A row for each of `chunks`."""
        number = self._scope.numbers.get((source, path))
        if number is None or self._snapshot.vectors is None:
            return None
        return self._snapshot.vectors[self._snapshot.rows(number)]

    def neighbours(self, source: str, path: str) -> list[tuple[str, PageInfo]]:
        """The pages that this one links to or names."""
        if (number := self._scope.numbers.get((source, path))) is None:
            return []
        pages = [self._snapshot.pages[each] for each in self._scope.graph.neighbours(number)]
        return [(page.source, page.info) for page in pages]

    def embed(self, texts: Sequence[str]) -> np.ndarray | None:
        """Embed texts as queries. None if there is no embedding model."""
        embedder = self._embedder
        return self._attempt(lambda: embedder.embed_queries(texts)) if embedder else None

    def read_query(self, text: str) -> Query:
        embedder = self._embedder
        return read_query(text, self._scope, embedder.knows if embedder else lambda word: False)

    def rarity(self, term: str) -> float:
        """The inverse document frequency of one of `rag.text.terms.terms`."""
        return self._scope.keywords.rarity(term)

    def has_term(self, term: str) -> bool:
        return self._scope.keywords.frequency(term) > 0

    def understands(self, text: str) -> bool:
        """Whether the models can read a text. The English ones cannot read Chinese."""
        return self.language != "english" or not is_foreign(text)

    def reader(self) -> Reader | None:
        return self._attempt(lambda: self._models.reader(self.language))

    def judge(self) -> tuple[str, Judge] | None:
        """The judge and its `models.effort`, if one is configured and fetched."""
        return self._models.judge()

    def rerank(self, query: str, texts: Sequence[str]) -> list[float] | None:
        """The reranker's log odds for each text, or None if it cannot be loaded."""
        reranker = self._attempt(lambda: self._models.reranker(self.language))
        pairs = [(query[: ranking.RERANKED_QUERY], text) for text in texts]
        return reranker.logits(pairs)[:, -1].tolist() if reranker else None

    @cached_property
    def _embedder(self) -> Embedder | None:
        name = self.version.embedding_model
        if not name or (self._snapshot.vectors is None and self._snapshot.pages):
            return None
        return self._attempt(lambda: self._models.embedder(name, wait=False))

    def _attempt(self, use_model: Callable[[], Result]) -> Result | None:
        try:
            return use_model()
        except ModelError:
            self._model_failed = True
            return None

    def _rank(
        self,
        query: Query,
        k: int,
        rerank: bool,
        sources: Collection[str] | None,
        since: float | None,
    ) -> list[Candidate]:
        allowed = self._allowed(sources, since)
        if not query.text.strip() or not allowed.any():
            return []
        names = [name for name in self._scope.sources if sources is None or name in sources]

        def nearest(vector: np.ndarray, count: int) -> list[int] | None:
            mirror = self._mirror
            return mirror.nearest(self._snapshot, names, vector, count) if mirror else None

        vector = self._query_vector(query.text)
        fusion = ranking.Fusion.of(query, vector, self._scope, allowed)
        candidates = fusion.best(max(ranking.CANDIDATES, 5 * k), nearest)
        if rerank and vector is not None:
            candidates = ranking.diversify(candidates, self._scope, ranking.RERANKED[self.language])
            if reranker := self._attempt(lambda: self._models.reranker(self.language)):
                candidates = ranking.rerank(query, candidates, self._scope, reranker)
        return follow_graph(query, candidates, fusion)

    def _query_vector(self, text: str) -> np.ndarray | None:
        vectors = self.embed([text]) if self.understands(text) else None
        if vectors is None or self._snapshot.vectors is None:
            return None
        if vectors.shape[1] != self._snapshot.vectors.shape[1]:  # an endpoint changed its model
            self._model_failed = True
            return None
        return np.asarray(vectors[0])

    def _allowed(self, sources: Collection[str] | None, since: float | None) -> np.ndarray:
        if sources is None and since is None:
            return self._scope.visible
        numbers = [
            number
            for number, page in self._scope.pages.items()
            if (sources is None or page.source in sources)
            and (since is None or (page.info.modified_at or -math.inf) >= since)
        ]
        return np.isin(self._snapshot.page_of, numbers)

    def _hits(self, query: Query, candidates: Sequence[Candidate], k: int) -> list[Hit]:
        weights = {term: weight * self.rarity(term) for term, weight in query.weights.items()}
        embedder = self._embedder if any(each.cosine for each in candidates[:1]) else None
        floor = min(0.9, (embedder and self._attempt(lambda: embedder.floor)) or 0.0)
        hits = []
        for candidate in ranking.diversify(candidates, self._scope, k)[:k]:
            page, chunk = self._snapshot.locate(candidate.row)
            score = max(0, candidate.score)
            hit = Hit(
                page.source,
                page.info,
                chunk,
                score=round(score / (score + SCORE_MIDPOINT), 4),
                snippet=snippet(chunk.text, weights),
                match=candidate.score - candidate.lift,
                relevance=candidate.relevance,
                similarity=(candidate.cosine - floor) / (1 - floor),
            )
            hits.append(hit)
        return hits
