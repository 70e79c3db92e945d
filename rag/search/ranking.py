"""From a query to its best chunks: keywords and vectors, fused, then the reranker."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rag.models.heads import Classifier
from rag.search.query import Query
from rag.search.scope import Scope

CANDIDATES = 50
RERANKED = 12

Nearest = Callable[[np.ndarray, int], list[int] | None]


@dataclass
class Candidate:
    row: int
    page: int
    score: float
    relevance: float | None = None


def fuse(
    query: Query,
    vector: np.ndarray | None,
    scope: Scope,
    allowed: np.ndarray,
    nearest: Nearest,
    count: int,
) -> list[Candidate]:
    snapshot = scope.snapshot
    keywords = scope.keywords.score(query.weights)
    lexical = (2.9 * keywords.chunks + 1.1 * keywords.pages[snapshot.page_of]) * allowed
    rows = _best(lexical, count)
    rows = rows[lexical[rows] > 0]
    scores = lexical[rows]
    if vector is not None and snapshot.vectors is not None:
        rows = np.union1d(rows, _nearest(snapshot.vectors, vector, allowed, nearest, count))
        usual = _cosines(snapshot.vectors[scope.sample], vector)
        closeness = (_cosines(snapshot.vectors[rows], vector) - usual.mean()) / max(usual.std(), 0.01)
        scores = lexical[rows] + 1.7 * closeness
    return [
        Candidate(int(rows[i]), int(snapshot.page_of[rows[i]]), float(scores[i]))
        for i in np.argsort(-scores, kind="stable")
    ]


def rerank(
    query: Query, candidates: list[Candidate], scope: Scope, reranker: Classifier
) -> list[Candidate]:
    head = candidates[:RERANKED]
    located = [scope.snapshot.locate(each.row) for each in head]
    pairs = [(query.text[:500], chunk.embedding_text(page.info.title)) for page, chunk in located]
    logits = reranker.logits(pairs)[:, -1]
    for candidate, logit in zip(head, logits, strict=True):
        candidate.relevance = float(logit)
        candidate.score += 0.5 * float(logit - logits.min())
    return sorted(candidates, key=lambda each: -each.score)


def _nearest(
    vectors: np.ndarray, vector: np.ndarray, allowed: np.ndarray, nearest: Nearest, count: int
) -> np.ndarray:
    found = np.array(nearest(vector, count + 10) or [], np.int64)
    found = found[allowed[found]]
    # Too few remain when Chroma is behind, or its nearest are hidden or filtered out.
    if len(found) >= min(count, np.count_nonzero(allowed)):
        return found[_best(_cosines(vectors[found], vector), count)]
    rows = _best(np.where(allowed, _cosines(vectors, vector), -2), count)
    return np.asarray(rows[allowed[rows]])


def _cosines(vectors: np.ndarray, vector: np.ndarray) -> np.ndarray:
    # Unlike matmul, einsum wakes no BLAS threads, which would go on spinning beside the models.
    return np.asarray(np.einsum("ij,j->i", vectors, vector))


def _best(scores: np.ndarray, count: int) -> np.ndarray:
    if len(scores) <= count:
        return np.arange(len(scores))
    return np.argpartition(-scores, count)[:count]
