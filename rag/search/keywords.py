"""BM25 over chunks and over whole pages.

Libraries such as rank-bm25 fix each term's weight when they index. Here it is worked out for each
query from what the audience may see, so a restricted page leaves no trace in a score, and an
edit does not have the whole wiki tokenized again.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from rag.search.bm25 import K1, B, idf
from rag.text.terms import search_tokens, token_terms


class Vocabulary:
    """Numbers for terms, shared by successive snapshots. It only grows, and only one thread
    adds to it."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self._words: dict[str, tuple[int, ...]] = {}
        # Words as they are written, by first letter and length, for correcting typos.
        self.spellings: dict[tuple[str, int], list[str]] = {}

    def add(self, text: str) -> Counter[int]:
        found = search_tokens(text)
        for word in set(found).difference(self._words):
            self._words[word] = tuple(
                self.numbers.setdefault(term, len(self.numbers)) for term in token_terms(word)
            )
            if len(word) > 3 and word.isalpha():
                self.spellings.setdefault((word[0], len(word)), []).append(word)
        return Counter(chain.from_iterable(map(self._words.__getitem__, found)))


@dataclass(frozen=True, slots=True)
class TermCounts:
    """The terms of one page's chunks, concatenated."""

    terms: np.ndarray
    counts: np.ndarray
    distinct: list[int]  # for each chunk, how many of the entries are its own
    lengths: list[int]

    @classmethod
    def of(cls, texts: Iterable[str], vocabulary: Vocabulary) -> "TermCounts":
        chunks = [vocabulary.add(text) for text in texts]
        counts = np.fromiter(chain.from_iterable(chunk.values() for chunk in chunks), np.int32)
        return cls(
            np.fromiter(chain.from_iterable(chunks), np.int32),
            counts.clip(max=255).astype(np.uint8),
            [len(chunk) for chunk in chunks],
            [chunk.total() for chunk in chunks],
        )


@dataclass(frozen=True)
class KeywordScores:
    """BM25 divided by the square root of the query's highest possible score, which puts short and
    long queries on one scale. There is no min-max scaling: a query whose words the wiki
    lacks scores low everywhere, and leaves the ranking to the vectors."""

    chunks: np.ndarray
    pages: np.ndarray


class KeywordIndex:
    def __init__(
        self, pages: Sequence[TermCounts], page_of: np.ndarray, vocabulary: Vocabulary
    ) -> None:
        self.vocabulary = vocabulary
        self._page_of = page_of
        self._page_count = len(pages)
        self._lengths = np.array([n for page in pages for n in page.lengths], np.float32)
        terms = np.concatenate([np.zeros(0, np.int32), *(page.terms for page in pages)])
        counts = np.concatenate([np.zeros(0, np.uint8), *(page.counts for page in pages)])
        distinct = np.array([n for page in pages for n in page.distinct], np.int64)
        order = np.argsort(terms, kind="stable")
        self._rows = np.repeat(np.arange(len(page_of), dtype=np.int32), distinct)[order]
        self._counts = counts[order]
        self._starts = np.concatenate([[0], np.bincount(terms).cumsum()])

    def postings(self, term: str) -> tuple[np.ndarray, np.ndarray]:
        """The chunks that hold a term, in order, and how often."""
        number = self.vocabulary.numbers.get(term, len(self._starts))
        start, end = self._starts[number : number + 2] if number + 1 < len(self._starts) else (0, 0)
        return self._rows[start:end], self._counts[start:end]

    def within(self, visible: np.ndarray) -> "Keywords":
        lengths = self._lengths * visible
        page_lengths = np.bincount(self._page_of, lengths, self._page_count)
        return Keywords(self, visible, self._page_of, lengths, page_lengths)


class Keywords:
    """The index as if it held only the visible chunks."""

    def __init__(
        self,
        index: KeywordIndex,
        visible: np.ndarray,
        page_of: np.ndarray,
        lengths: np.ndarray,
        page_lengths: np.ndarray,
    ) -> None:
        self.vocabulary = index.vocabulary
        self._index = index
        self._visible = visible
        self._page_of = page_of
        self.chunk_count = int(visible.sum())
        self._page_count = len(np.unique(page_of[visible]))
        self._length_norm = _length_norm(lengths, self.chunk_count)
        self._page_length_norm = _length_norm(page_lengths, self._page_count)

    def postings(self, term: str) -> tuple[np.ndarray, np.ndarray]:
        rows, counts = self._index.postings(term)
        seen = self._visible[rows]
        return rows[seen], counts[seen]

    def frequency(self, term: str) -> int:
        return len(self.postings(term)[0])

    def rarity(self, term: str) -> float:
        return idf(self.frequency(term), self.chunk_count)

    def score(self, weights: Mapping[str, float]) -> KeywordScores:
        chunks = np.zeros(len(self._length_norm))
        pages = np.zeros(len(self._page_length_norm))
        maximum, page_maximum = 1e-9, 1e-9
        for term, weight in weights.items():
            rows, counts = self.postings(term)
            rarity = weight * idf(len(rows), self.chunk_count)
            chunks[rows] += rarity * counts / (counts + self._length_norm[rows])
            maximum += rarity

            page_counts = np.bincount(self._page_of[rows], counts, len(pages))
            rarity = weight * idf(int(np.count_nonzero(page_counts)), self._page_count)
            pages += rarity * page_counts / (page_counts + self._page_length_norm)
            page_maximum += rarity
        return KeywordScores(chunks / maximum**0.5, pages / page_maximum**0.5)


def _length_norm(lengths: np.ndarray, count: int) -> np.ndarray:
    mean = max(1.0, float(lengths.sum()) / max(1, count))
    return np.asarray(K1 * (1 - B + B * lengths / mean))
