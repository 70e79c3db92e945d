"""Working through a queue in the database."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from typing import Generic
from uuid import uuid4

from storage.database import Database
from storage.errors import StorageError
from storage.queues import leases
from storage.queues.leases import Row

logger = logging.getLogger(__name__)

_AT_ONCE = 64
_POLL_SECONDS = 0.5  # for rows that another process wrote, or whose lease ran out


class Worker(Generic[Row]):
    """Leases rows and handles them concurrently. A row whose handler raises, or whose process
    dies, is retried when its lease ends."""

    def __init__(
        self,
        database: Database,
        table: type[Row],
        platforms: Callable[[], Collection[str]],
        handle: Callable[[Row], Awaitable[None]],
    ) -> None:
        self._database = database
        self._table = table
        self._platforms = platforms
        self._handle = handle
        self._name = uuid4().hex
        self._running: dict[int, asyncio.Task[None]] = {}
        self._woken = asyncio.Event()
        self._claiming = asyncio.Lock()
        self._urgent: list[int] = []
        self._stopping = False

    def wake(self, urgent: int | None = None) -> None:
        """An `urgent` row overtakes all others, also those of its conversation."""
        if urgent:
            self._urgent.append(urgent)
        self._woken.set()

    async def run(self) -> None:
        clock = asyncio.get_running_loop().time
        renewed = clock()
        try:
            while True:
                self._woken.clear()
                try:
                    if clock() - renewed > leases.LEASE_SECONDS / 5:
                        renewed = clock()
                        if ids := list(self._running):
                            await self._database.call(leases.renew, self._table, self._name, ids)
                    if not self._stopping:
                        await self._claim()
                except Exception as error:
                    logger.warning("%s", error, exc_info=not isinstance(error, StorageError))
                    await asyncio.sleep(2)
                with suppress(TimeoutError):
                    async with asyncio.timeout(_POLL_SECONDS):
                        await self._woken.wait()
        finally:
            for task in self._running.values():
                task.cancel()
            await asyncio.gather(*self._running.values(), return_exceptions=True)

    async def finish(self, *, waiting_too: bool) -> None:
        """Complete the rows in progress, and the waiting ones if asked, and then lease no more."""
        self._stopping = True
        while True:
            async with self._claiming:
                tasks = list(self._running.values())
            await asyncio.gather(*tasks, return_exceptions=True)
            if not (waiting_too and await self._claim()):
                return

    async def _claim(self) -> int:
        async with self._claiming:
            rows = []
            while self._urgent:
                rows += await self._lease(1, only=self._urgent.pop())
            if (free := _AT_ONCE - len(self._running)) > 0 and self._platforms():
                rows += await self._lease(free)
            for row in rows:
                if row.id not in self._running:  # else its lease ran out during an outage
                    self._running[row.id] = asyncio.create_task(self._work(row))
            return len(rows)

    async def _lease(self, limit: int, only: int | None = None) -> list[Row]:
        return await self._database.call(
            leases.claim, self._table, self._name, self._platforms(), limit, only
        )

    async def _work(self, row: Row) -> None:
        try:
            await self._handle(row)
        except StorageError as error:
            logger.warning("%s", error)
        except Exception:
            logger.exception("Could not handle %s row %s", self._table.__name__, row.id)
        finally:
            del self._running[row.id]
            self.wake()
