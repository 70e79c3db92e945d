"""Work that one replica does at a time."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any

from storage.database import Database
from storage.errors import StorageError
from storage.locks import Lock

logger = logging.getLogger(__name__)

_CHECK_SECONDS = 2


async def while_leading(
    database: Database,
    name: str,
    work: Callable[[], Coroutine[Any, Any, None]],
    on_standby: Callable[[], None] = lambda: None,
) -> None:
    """Run `work` whenever this process holds the lock, and take over when its holder dies.
    Ends when `work` does."""
    lock = Lock(database, name)
    while True:
        try:
            leading = await asyncio.to_thread(lock.acquire)
        except StorageError:
            leading = False
        if not leading:
            on_standby()
            await asyncio.sleep(_CHECK_SECONDS)
            continue
        task = asyncio.create_task(work())
        try:
            while await _still_leading(lock):
                if (await asyncio.wait([task], timeout=_CHECK_SECONDS))[0]:
                    return task.result()
            logger.warning("Another replica has taken over: %s", name)
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
            await asyncio.to_thread(lock.release)


async def _still_leading(lock: Lock) -> bool:
    """While the database is down nobody can take over, so the last leader carries on."""
    try:
        return await asyncio.to_thread(lambda: lock.held() or lock.acquire())
    except StorageError:
        return True
