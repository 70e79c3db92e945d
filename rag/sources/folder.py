"""A folder of files."""

from collections.abc import Iterator

from rag.pages import Page
from rag.parsing.formats import parse_file, refusal
from rag.parsing.sites import Site
from rag.sources.base import Entry, SkipPageError, Skipped, SourceError
from rag.sources.settings import FileLimits, SourceSettings


class FolderSource:
    def __init__(self, settings: SourceSettings, limits: FileLimits) -> None:
        if settings.path is None or not settings.path.is_dir():
            raise SourceError(f"There is no folder at {settings.path}. Correct the source's path.")
        self._root = settings.path
        self._limits = limits
        self._site = Site(settings.url)

    def entries(self) -> Iterator[Entry | Skipped]:
        for file in sorted(self._root.rglob("*")):
            if file.is_file():
                path, status = file.relative_to(self._root).as_posix(), file.stat()
                reason = refusal(path, status.st_size, self._limits)
                stamp = f"{status.st_mtime_ns}:{status.st_size}"
                yield Skipped(path, reason) if reason else Entry(path, stamp)

    def read(self, entry: Entry) -> Page:
        try:
            data = (self._root / entry.path).read_bytes()
        except OSError as error:
            raise SkipPageError(f"it cannot be read: {error.strerror}") from error
        return parse_file(data, path=entry.path, site=self._site, modified_at=None)
