"""Which versions are kept, and going back to one."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rag.indexing.receipt import Receipt
from storage.database import Database
from storage.errors import WikiBotError
from storage.index import revisions, versions
from storage.index.tables import Version
from storage.locks import Lock

VERSIONS_KEPT = 5


@contextmanager
def index_lock(database: Database, waiting: Callable[[], None]) -> Iterator[Lock]:
    """Hold the lock that lets one process at a time change the index. `waiting` is called
    while another has it, and may raise to give up."""
    lock = Lock(database, "index")
    while not lock.acquire():
        waiting()
        time.sleep(0.2)
    try:
        yield lock
    finally:
        lock.release()


def latest_receipt(database: Database) -> Receipt | None:
    """The last run. If it read only some sources, the others are as the last full run left them,
    so that a watched edit does not hide a failure."""
    latest = None
    for receipt in map(Receipt.model_validate, versions.receipts(database)):
        latest = latest or receipt
        latest.sources = receipt.sources | latest.sources
        if receipt.complete:
            break
    return latest


def prune(database: Database) -> None:
    """Keep the latest versions, and apart from them the latest nightly ones and the latest that
    someone asked for, so that a day of small edits pushes neither out."""
    served = [each for each in versions.kept(database) if each.embedding_model or each.active]
    keep = {each.id for each in served if each.active}
    for triggers in (("nightly",), ("manual", "startup"), ("watch", "poll")):
        keep.update([each.id for each in served if each.trigger in triggers][:VERSIONS_KEPT])
    versions.keep_only(database, keep)
    revisions.collect_garbage(database)


def roll_back(database: Database, number: int | None = None) -> Version:
    """Serve the given version, or the one before the active one."""

    def busy() -> None:
        raise WikiBotError("A reindex is running. Roll back when it has finished.")

    with index_lock(database, busy):
        served = versions.kept(database)
        active = next((each.id for each in served if each.active), 0)
        fitting = [v for v in served if (v.id < active if number is None else v.id == number)]
        if not fitting:
            wanted = "earlier version" if number is None else f"version {number}"
            raise WikiBotError(f"There is no {wanted}. `wikibot versions` lists those kept.")
        versions.activate(database, fitting[0].id, fitting[0].trigger)
        return fitting[0]
