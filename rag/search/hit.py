"""A chunk that search found."""

from dataclasses import dataclass

from rag.pages.chunking import Chunk
from rag.pages.page import PageInfo
from rag.search.steering import Favour


@dataclass(frozen=True)
class Hit:
    source: str
    info: PageInfo
    chunk: Chunk
    score: float = 0.0  # from 0 to 1; it orders the hits of one query
    snippet: str = ""  # one line of plain text, where the chunk best matches the query
    match: float = 0.0  # log odds that the chunk answers, without the graph's boost or `favour`
    relevance: float | None = None  # the reranker's log odds, if it read this chunk
    similarity: float = 0.0  # of the vectors: 0 for unrelated texts and 1 for the same
    favour: Favour = 0  # whether its page is preferred or demoted

    @property
    def text(self) -> str:
        """The chunk as the models read it, under its title and headings."""
        return self.chunk.embedding_text(self.info.title)
