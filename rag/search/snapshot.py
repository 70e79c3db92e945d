"""One version of the index, in memory. Loading the next reuses every page that is unchanged."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rag.pages.chunking import Chunk
from rag.pages.page import PageInfo
from rag.search.acronyms import find_acronyms
from rag.search.keywords import KeywordIndex, TermCounts, Vocabulary
from storage.database import Database
from storage.index import reads
from storage.index.tables import Version


@dataclass(frozen=True, slots=True)
class IndexedPage:
    revision: str
    source: str
    info: PageInfo
    hashes: tuple[str, ...]
    contents: tuple[bytes, ...]  # as JSON, which takes a third of the memory of parsed chunks
    terms: TermCounts
    acronyms: frozenset[tuple[str, str]]

    def chunk(self, position: int) -> Chunk:
        return Chunk.model_validate_json(self.contents[position])

    def chunks(self) -> list[Chunk]:
        return [Chunk.model_validate_json(content) for content in self.contents]


class Snapshot:
    """Immutable. Pages are identified by their position in `pages`, and chunks by their row."""

    def __init__(self, database: Database, version: Version, earlier: "Snapshot | None") -> None:
        self.version = version
        vocabulary = earlier.keywords.vocabulary if earlier else Vocabulary()
        reusable = earlier.pages if earlier else []
        self.pages: list[IndexedPage] = _load_pages(database, version, reusable, vocabulary)
        sizes = np.array([len(page.hashes) for page in self.pages], np.int64)
        self.starts = np.concatenate([[0], sizes.cumsum()])
        self.page_of = np.repeat(np.arange(len(self.pages)), sizes)
        self.keywords: KeywordIndex = KeywordIndex(
            [page.terms for page in self.pages], self.page_of, vocabulary
        )
        # By source, then by text hash. Pages with the same title can share a chunk.
        self.rows_by_hash: dict[str, dict[str, list[int]]] = {}
        for number, page in enumerate(self.pages):
            rows = self.rows_by_hash.setdefault(page.source, {})
            for row, text_hash in zip(self.rows(number), page.hashes, strict=True):
                rows.setdefault(text_hash, []).append(row)
        self.vectors: np.ndarray | None = self._load_vectors(database, earlier)

    def holds(self, version: Version) -> bool:
        """Also compares the creation time, because a restored backup can reuse a version number."""
        return (self.version.id, self.version.created_at) == (version.id, version.created_at)

    def rows(self, page: int) -> range:
        return range(self.starts[page], self.starts[page + 1])

    def locate(self, row: int) -> tuple[IndexedPage, Chunk]:
        number = self.page_of[row]
        return self.pages[number], self.pages[number].chunk(row - self.starts[number])

    def terms(self, row: int) -> set[int]:
        number = self.page_of[row]
        counts, position = self.pages[number].terms, row - self.starts[number]
        start = sum(counts.distinct[:position])
        return set(counts.terms[start : start + counts.distinct[position]].tolist())

    def _load_vectors(self, database: Database, earlier: "Snapshot | None") -> np.ndarray | None:
        model = self.version.embedding_model
        if not model or not len(self.page_of):
            return None
        known: dict[str, np.ndarray] = {}
        if earlier and earlier.vectors is not None and earlier.version.embedding_model == model:
            known = dict(zip(_hashes(earlier.pages), earlier.vectors, strict=True))
        hashes = _hashes(self.pages)
        for text_hash, data in reads.load_vectors(database, model, {*hashes} - known.keys()):
            known[text_hash] = np.frombuffer(data, "<f4")
        if not known.keys() >= {*hashes} or len({len(known[each]) for each in hashes}) > 1:
            return None
        return np.array([known[each] for each in hashes], np.float32)


def _hashes(pages: Sequence[IndexedPage]) -> list[str]:
    return [text_hash for page in pages for text_hash in page.hashes]


def _load_pages(
    database: Database, version: Version, earlier: Sequence[IndexedPage], vocabulary: Vocabulary
) -> list[IndexedPage]:
    wanted = set(reads.revision_ids(database, version.id))
    pages = [page for page in earlier if page.revision in wanted]
    for revision in reads.load_revisions(database, wanted - {p.revision for p in pages}):
        info = PageInfo.model_validate_json(revision.info)
        names = " ".join((info.title, *info.aliases))
        texts = [Chunk.model_validate_json(c).embedding_text(names) for _, c in revision.chunks]
        page = IndexedPage(
            revision=revision.id,
            source=revision.source,
            info=info,
            hashes=tuple(text_hash for text_hash, _ in revision.chunks),
            contents=tuple(content.encode() for _, content in revision.chunks),
            terms=TermCounts.of(texts, vocabulary),
            acronyms=frozenset(pair for text in texts for pair in find_acronyms(text)),
        )
        pages.append(page)
    return sorted(pages, key=lambda page: (page.source, page.info.path))
