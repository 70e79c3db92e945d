"""A copy of a snapshot's vectors in Chroma, which finds the nearest without reading them all.

SQL holds the same vectors. Whenever Chroma is down, lost or out of date, `nearest` returns None
and search scans the stored vectors instead.
"""

import logging
import shutil
import threading
import time
from collections.abc import Callable, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from rag.search.snapshot import Snapshot
from storage.database import batched

RETRY_SECONDS = 15
CHECK_SECONDS = 300  # restores vectors that another replica or a volume restore removed
TIMEOUT_SECONDS = 3

log = logging.getLogger(__name__)


class ChromaMirror:
    def __init__(self, place: Path | str, owner: str) -> None:
        """`owner` separates this wiki's collections from others' on a shared server."""
        self._place = place
        self._prefix = f"wikibot-{_digest(owner if isinstance(place, str) else '')[:8]}-"
        self._client: Any = None
        self._mirrored: tuple[Snapshot, dict[str, Any]] | None = None
        self._due = 0.0
        self._failing = False
        self._closed = False
        self._updating = threading.Lock()

    def update(self, snapshot: Snapshot, is_active: Callable[[], bool]) -> None:
        """Cheap when there is nothing to do, and never raises."""
        is_behind = not self._failing and not (self._mirrored and self._mirrored[0] is snapshot)
        if snapshot.vectors is None or not (is_behind or time.monotonic() >= self._due):
            return
        with self._updating:
            try:
                if not self._closed:
                    self._mirrored = snapshot, self._copy(snapshot, snapshot.vectors, is_active)
                    self._failing, self._due = False, time.monotonic() + CHECK_SECONDS
            except BaseException as error:
                # A damaged store makes Chroma's Rust core panic, which is not an Exception.
                if isinstance(error, KeyboardInterrupt | SystemExit):
                    raise
                self._fail(error)
                self._discard()

    def nearest(
        self, snapshot: Snapshot, sources: Sequence[str], vector: np.ndarray, count: int
    ) -> list[int] | None:
        """Up to `count` rows from each source, or None if Chroma is unavailable."""
        mirrored = self._mirrored
        if not mirrored or mirrored[0] is not snapshot:
            return None
        rows = []
        try:
            for source in sources:
                found = mirrored[1][source].query(vector[None], n_results=count, include=[])
                known = snapshot.rows_by_hash[source]
                rows += [row for each in found["ids"][0] for row in known.get(each, ())]
        except Exception as error:
            self._fail(error)
            return None
        return rows

    def close(self) -> None:
        self._closed = True
        with self._updating:
            self._disconnect()

    def _copy(
        self, snapshot: Snapshot, vectors: np.ndarray, is_active: Callable[[], bool]
    ) -> dict[str, Any]:
        self._client = client = self._client or self._connect()
        collections, garbage = {}, []
        for source, rows in snapshot.rows_by_hash.items():
            name = self._prefix + _digest(f"{source} {snapshot.version.embedding_model}")
            collection = collections[source] = client.get_or_create_collection(
                name, embedding_function=None, configuration={"hnsw": {"space": "ip"}}
            )
            stored = _stored_ids(collection)
            for batch in batched(rows.keys() - stored):
                if self._closed:
                    return {}
                collection.upsert(batch, vectors[[rows[each][0] for each in batch]])
            garbage += [(collection, batch) for batch in batched(stored - rows.keys())]
        # A replica that has fallen behind must not delete what the newer version needs.
        if is_active():
            for collection, batch in garbage:
                collection.delete(batch)
            in_use = {collection.name for collection in collections.values()}
            for collection in client.list_collections():
                if collection.name.startswith(self._prefix) and collection.name not in in_use:
                    client.delete_collection(collection.name)
        return collections

    def _connect(self) -> Any:
        import chromadb
        import httpx
        from chromadb.api.shared_system_client import SharedSystemClient
        from chromadb.config import Settings

        settings = Settings(anonymized_telemetry=False)
        if isinstance(self._place, Path):
            if self._failing:  # Chroma would hand back the client that failed to start
                SharedSystemClient.clear_system_cache()
            return chromadb.PersistentClient(self._place, settings)
        # Chroma's client has no timeout setting, and would wait for ever on a silent server.
        url = httpx.URL(self._place)
        httpx.get(f"{self._place.rstrip('/')}/api/v2/heartbeat", timeout=TIMEOUT_SECONDS)
        secure = url.scheme == "https"
        port = url.port or (443 if secure else 80)
        client: Any = chromadb.HttpClient(self._place, port, ssl=secure, settings=settings)
        client._server._session.timeout = TIMEOUT_SECONDS
        return client

    def _fail(self, error: BaseException) -> None:
        if not self._failing:
            log.warning(
                "Chroma failed (%s), so search uses the stored vectors until it is back. "
                "If it runs as a server, check chroma_url.",
                type(error).__name__,
            )
        self._mirrored, self._failing, self._due = None, True, time.monotonic() + RETRY_SECONDS

    def _discard(self) -> None:
        """An embedded store that fails is rebuilt on the next try."""
        self._disconnect()
        if isinstance(self._place, Path):
            shutil.rmtree(self._place, ignore_errors=True)

    def _disconnect(self) -> None:
        client, self._client, self._mirrored = self._client, None, None
        if client:
            client.close()


def _stored_ids(collection: Any) -> set[str]:
    ids: set[str] = set()
    for offset in range(0, collection.count(), 20_000):
        ids.update(collection.get(include=[], limit=20_000, offset=offset)["ids"])
    return ids


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]
