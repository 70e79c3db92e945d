"""An operator's work on the stored data: index versions, backups and the server's lock."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bot.config.loading import LiveConfig
from rag.indexing.history import held_version, roll_back
from rag.indexing.indexer import Indexer, Run
from storage import backups
from storage.database import Database
from storage.errors import WikiBotError
from storage.index import added_pages, versions
from storage.index.tables import Version
from storage.locks import Lock


class Maintenance:
    """Every method blocks."""

    def __init__(
        self, config: LiveConfig, database: Database, create_indexer: Callable[[], Indexer]
    ) -> None:
        self._config = config
        self._database = database
        self._create_indexer = create_indexer

    def versions(self) -> list[Version]:
        return versions.kept(self._database)

    def held_version(self) -> int | None:
        return held_version(self._database)

    def roll_back(self, version: int | None) -> Version:
        """Notes and accepted drafts are not the wiki's, so those added since stay in search."""
        earlier = roll_back(self._database, version)
        if added_pages.sources(self._database):
            self._create_indexer().index(Run("watch", only=()))
        return earlier

    def back_up(self, file: Path) -> int:
        return backups.back_up(self._database, file)

    def restore(self, file: Path, *, replace: bool) -> int:
        return backups.restore(self._database, file, replace=replace)

    @contextmanager
    def exclusive_chroma(self) -> Iterator[None]:
        """Keep a second server out of the data folder, unless Chroma runs as a server."""
        config, lock = self._config.current, Lock(self._database, "embedded-chroma")
        if not (config.chroma_url or lock.acquire()):
            raise WikiBotError(
                f"Another `wikibot serve` is using {config.data_dir}. "
                "Stop it, or set database_url and chroma_url to run replicas."
            )
        try:
            yield
        finally:
            lock.release()
