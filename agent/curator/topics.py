"""Grouping pages by what they are about."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from zlib import crc32

import numpy as np
from pydantic import BaseModel

from rag.library import View
from rag.text.scripts import UNSPACED_RUN
from rag.text.terms import terms

_MOST_TOPICS = 24  # more cannot be told apart on a map
_ATTEMPTS = 8
_HASHED_WIDTH = 1024
_NAME_PAGES = 2


class Topic(BaseModel, frozen=True):
    name: str
    pages: tuple[tuple[str, str], ...]  # source and path, the most typical first


def topics(view: View) -> list[Topic]:
    """Every visible page in exactly one topic, the largest topic first. The same wiki always
    gives the same topics."""
    titles = dict(sorted(((source, info.path), info.title) for source, info in view.pages()))
    keys = list(titles)
    if not keys:
        return []
    vectors = page_vectors(view, keys)
    groups = _cluster(vectors, min(_MOST_TOPICS, max(1, round(math.sqrt(len(keys) * 0.75)))))
    found = []
    for group in sorted(groups, key=len, reverse=True):
        typical = group[np.argsort(-vectors[group] @ vectors[group].mean(axis=0), kind="stable")]
        pages = tuple(keys[row] for row in typical)
        found.append(Topic(name=_name([titles[page] for page in pages]), pages=pages))
    return found


def page_vectors(view: View, keys: Sequence[tuple[str, str]]) -> np.ndarray:
    """A unit vector for each page, centred on the mean of all pages."""
    rows = []
    for key in keys:
        vectors = view.vectors(*key)
        rows.append(_keyword_vector(view, key) if vectors is None else vectors.mean(axis=0))
    matrix = _normalise(np.array(rows))
    return _normalise(matrix - matrix.mean(axis=0))


def _keyword_vector(view: View, key: tuple[str, str]) -> np.ndarray:
    info = view.info(*key)
    text = "\n".join(
        chunk.embedding_text(info.title if info else "") for chunk in view.chunks(*key)
    )
    vector = np.zeros(_HASHED_WIDTH, dtype=np.float32)
    for term, count in Counter(terms(text)).items():
        slot, sign = divmod(crc32(term.encode()) % (2 * _HASHED_WIDTH), 2)
        vector[slot] += (2 * sign - 1) * (1 + math.log(count)) * view.rarity(term)
    return vector


def _normalise(matrix: np.ndarray) -> np.ndarray:
    return np.asarray(matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-9))


def _cluster(vectors: np.ndarray, count: int) -> list[np.ndarray]:
    """Spherical k-means from several seeded starts; the rows of each cluster of the best."""
    random = np.random.default_rng(0)
    best_fit, best = -math.inf, np.zeros(len(vectors), dtype=int)
    for _ in range(_ATTEMPTS):
        centres = vectors[random.choice(len(vectors), count, replace=False)]
        labels = np.full(len(vectors), -1)
        for _ in range(25):
            similarity = vectors @ centres.T
            if np.array_equal(labels, labels := similarity.argmax(axis=1)):
                break
            centres = _normalise(np.eye(count, dtype=vectors.dtype)[labels].T @ vectors)
        if (fit := float(similarity.max(axis=1).sum())) > best_fit:
            best_fit, best = fit, labels
    return [np.flatnonzero(best == label) for label in np.unique(best)]


def _name(titles: Sequence[str]) -> str:
    """Short titles of typical pages, which read better than keywords in any language."""
    sharing: dict[str, int] = defaultdict(int)
    for title in titles:
        for term in set(terms(title)):
            sharing[term] += 1

    def score(place: int) -> float:
        title = titles[place]
        words = set(terms(title))
        shared = sum(math.log(sharing[term]) for term in words) / (len(words) or 1)
        width = len(title) + sum(map(len, UNSPACED_RUN.findall(title)))
        return shared - 2 * place / len(titles) - max(0, width - 20) / 15

    chosen: list[str] = []
    for place in sorted(range(len(titles)), key=score, reverse=True):
        if not set(terms(titles[place])) & set(terms(" ".join(chosen))):
            chosen.append(titles[place])
        if len(chosen) == _NAME_PAGES:
            break
    return " · ".join(dict.fromkeys(chosen))
