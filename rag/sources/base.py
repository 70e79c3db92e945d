"""The `Source` protocol: what the indexer needs from a wiki."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from rag.pages.page import Page
from storage.errors import WikiBotError


class SourceError(WikiBotError):
    """The source cannot be read in full, so missing pages must not be treated as deleted."""


@dataclass(frozen=True)
class Entry:
    path: str
    stamp: str  # changes whenever the page may have changed, and is cheap to get


@dataclass(frozen=True)
class Skipped:
    """A page that the listing leaves out: too large, restricted, of an unknown type."""

    path: str
    reason: str
    unreadable: bool = False  # as for UnreadablePageError


class Source(Protocol):
    def entries(self) -> Iterator[Entry | Skipped]:
        """List every page, or raise SourceError. A page that is not listed is gone."""

    def read(self, entry: Entry) -> Page:
        """Fetch and parse one listed page, or raise SkipPageError or SourceError."""


@runtime_checkable
class PictureSource(Protocol):
    """A source that also holds the pictures of its pages."""

    def find_picture(self, page: str, src: str) -> Entry | None:
        """What the page at that path means by `src`. It makes no request."""

    def read_picture(self, entry: Entry) -> bytes:
        """May raise SourceError or OSError, which costs only this picture."""
