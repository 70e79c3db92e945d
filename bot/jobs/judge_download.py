"""Fetching the judge when the index can use it, while the small models answer."""

import logging
import threading
from contextlib import suppress

from bot.access.views import Views
from bot.admin.judge import judge_can_read
from rag.models.store import Models
from storage.database import Database
from storage.errors import StorageError
from storage.index import reads

_POLL_SECONDS = 2  # for an index and the small models
_RETRY_SECONDS = 3600

logger = logging.getLogger(__name__)


class JudgeDownload:
    def __init__(
        self, database: Database, views: Views, models: Models, *, for_review: bool
    ) -> None:
        self._database = database
        self._views = views
        self._models = models
        self._name = models.wanted_judge(for_review=for_review)
        self._started = False
        self._stop = threading.Event()

    def is_missing(self) -> bool:
        """Blocking. Whether the configured judge is not fetched, and the index could use it."""
        if not self._is_absent():
            return False
        version = reads.state(self._database).version
        if not (version and version.embedding_model):
            return False
        # Checked first, because a view loads the whole index.
        return version.language == "english" or judge_can_read(
            self._views.for_audience(self._views.whole_audience())
        )

    def fetch(self) -> bool:
        """Blocking. False if the judge is still missing; the log has the cause."""
        return not self.is_missing() or self._models.fetch_judge(self._stop, self._name)

    def start(self) -> None:
        """Fetch in the background, for a process that stays. Further calls do nothing."""
        if not self._started and self._is_absent():
            threading.Thread(target=self._keep_trying, name="fetch-judge", daemon=True).start()
        self._started = True

    def close(self) -> None:
        """Abandon a download that is under way, without waiting for it."""
        self._stop.set()

    def _keep_trying(self) -> None:
        while self._is_absent():
            pause = _POLL_SECONDS
            with suppress(StorageError):
                if self._has_small_models():
                    self.fetch()
                    pause = _RETRY_SECONDS
            if not self._is_absent():
                logger.info("The judge %s is in use from now on.", self._name)
            elif self._stop.wait(pause):
                return

    def _is_absent(self) -> bool:
        return self._name is not None and not self._models.is_fetched(self._name)

    def _has_small_models(self) -> bool:
        """They come first: the judge would slow their download, and is not used without them."""
        version = reads.state(self._database).version
        if not (version and version.embedding_model):
            return False
        return all(map(self._models.is_fetched, self._models.names(version.language)))
