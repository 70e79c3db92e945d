"""Opens the source that a config entry describes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rag.sources.base import Entry, Source
from rag.sources.folder import FolderSource
from rag.sources.settings import FileLimits, SourceSettings


@contextmanager
def open_source(settings: SourceSettings, limits: FileLimits, cache_dir: Path) -> Iterator[Source]:
    yield FolderSource(settings, limits)


def check_source(settings: SourceSettings, limits: FileLimits, cache_dir: Path) -> str:
    with open_source(settings, limits, cache_dir) as source:
        return f"{sum(isinstance(entry, Entry) for entry in source.entries())} pages"
