"""What the checks read, and what they report."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field

from rag.pages.chunking import Chunk
from rag.pages.page import PageInfo

Kind = Literal["suspicious", "conflict", "broken_link", "duplicate", "stale", "orphan"]


class Place(BaseModel, frozen=True):
    source: str
    path: str
    title: str
    section: str = ""
    url: str | None = None
    quote: str = ""  # plain text


class Finding(BaseModel, frozen=True):
    kind: Kind
    places: tuple[Place, ...]
    facts: dict[str, str | int] = {}  # the values for its catalogue message
    weight: float = Field(exclude=True)  # how likely it is to be worth an editor's time


@dataclass(frozen=True)
class Document:
    source: str
    info: PageInfo
    chunks: list[Chunk]

    @property
    def key(self) -> tuple[str, str]:
        return self.source, self.info.path

    def place(self, chunk: Chunk | None = None, quote: str = "") -> Place:
        return Place(
            source=self.source,
            path=self.info.path,
            title=self.info.title,
            section=" > ".join(chunk.headings) if chunk else "",
            url=(chunk and chunk.url) or self.info.url,
            quote=quote,
        )
