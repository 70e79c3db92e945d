"""The running bot: it starts the connections, workers and chores, and stops them in order."""

import asyncio
import logging
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import partial

from bot.chat import dispatch
from bot.chat.connections import keep_connected
from bot.chat.delivery import deliver
from bot.chat.reception import Reception, is_brake
from bot.chat.worker import Worker
from bot.curation import drafts, notices
from bot.jobs import chores
from bot.jobs.leadership import while_leading
from bot.jobs.reindexing import Reindexer
from bot.messaging.messages import Incoming
from bot.services import Services
from rag.search.audience import Audience
from storage.errors import StorageError, WikiBotError
from storage.index import reads
from storage.queues.tables import Inbox, Outbox

logger = logging.getLogger(__name__)

_SHUTDOWN_SECONDS = 25


class Bot:
    def __init__(self, services: Services) -> None:
        self.services = services
        database = services.database
        self._opened: set[str] = set()
        self._loaded = False  # search answers
        self._drafts_checked = 0  # against this version
        self._warm = False  # the models are in memory
        self._inbox = Worker(database, Inbox, self._answerable, self._handle)
        self._outbox = Worker(database, Outbox, lambda: [*self._opened], partial(deliver, services))
        self._reindexer = Reindexer(services)
        self._reception = Reception(services)

    @asynccontextmanager
    async def running(self) -> AsyncIterator["Bot"]:
        """Connect and serve. Leaving finishes what is under way; the rest waits in the inbox."""
        services = self.services
        listening = [
            asyncio.create_task(keep_connected(services, platform, self, self._opened))
            for platform in services.platforms.values()
        ]
        leading = while_leading(services.database, "leader", self._lead, self._stand_by)
        jobs = (self._load(), self._inbox.run(), self._outbox.run(), leading)
        working = [asyncio.create_task(job) for job in jobs]
        try:
            yield self
        finally:
            await _cancel(listening)
            with suppress(TimeoutError, StorageError):
                async with asyncio.timeout(_SHUTDOWN_SECONDS):
                    await self._inbox.finish(waiting_too=False)
                    await self._outbox.finish(waiting_too=True)
            await _cancel([*working, *self._reception.apologies])
            closing = (platform.close() for platform in services.platforms.values())
            await asyncio.gather(*closing, return_exceptions=True)

    async def readiness(self) -> tuple[bool, bool]:
        """Whether search answers, and whether the index is whole."""
        if not self._loaded:
            return False, False
        caught_up = not self._reindexer.catching_up
        try:
            view = await asyncio.to_thread(self.services.view_for, Audience(frozenset()))
            active = (await self.services.database.call(reads.state)).version
        except WikiBotError:
            return False, False
        current = active is not None and active.id == view.version.id
        return True, caught_up and current and self._warm and bool(view.version.embedding_model)

    async def receive(self, incoming: Incoming) -> None:
        if number := await self._reception.receive(incoming):
            self._inbox.wake(urgent=number if is_brake(incoming) else None)

    async def conversation_of(self, platform: str, channel: str, message_id: str) -> str | None:
        return await self._reception.conversation_of(platform, channel, message_id)

    def _answerable(self) -> list[str]:
        """Questions wait in the inbox until there is an index, or it is clear there is none."""
        return [*self._opened] if self._loaded or not self._reindexer.catching_up else []

    async def _handle(self, row: Inbox) -> None:
        await dispatch.handle(self.services, row)
        self._outbox.wake()

    async def _load(self) -> None:
        await chores.repeat(partial(asyncio.to_thread, self._follow_index), 0.3)

    def _follow_index(self) -> None:
        services = self.services
        if not self._warm and services.has_index():
            # Loading a model frees the interpreter, so the imports can go on beside it.
            with ThreadPoolExecutor(1) as helper:
                warming = helper.submit(services.library.warm_up)
                view = services.view_for(Audience(frozenset()))
                agent = services.agent
                # A first index that still lacks its vectors serves keywords, and loads no model.
                warming.result()
            self._warm = view.version.embedding_model is not None
            self._loaded = True
            if self._warm:
                agent.warm_up(view.language)
        # Filling Chroma can wait for the run at the start: the stored vectors answer meanwhile.
        if not self._reindexer.catching_up:
            services.library.refresh()

    async def _lead(self) -> None:
        await asyncio.gather(
            self._reindexer.run(),
            chores.repeat(self._send_notices, 2),
            chores.repeat(self._check_drafts, 1),
            chores.repeat(partial(chores.expire, self.services), 3600),
            chores.repeat(self._send_digest, 600),
        )

    async def _check_drafts(self) -> None:
        """After every switch, also one that another process made."""
        version = (await self.services.database.call(reads.state)).version
        if self._loaded and version and version.id != self._drafts_checked:
            serving = (await self.services.whole_view()).version.id
            await drafts.withdraw_outdated(self.services)
            self._drafts_checked = serving

    async def _send_notices(self) -> None:
        tried = self._opened | self.services.connection_errors.keys()
        if self._loaded and tried >= self.services.platforms.keys():
            await notices.send_notices(self.services)

    async def _send_digest(self) -> None:
        while not (self._loaded and self._opened):
            await asyncio.sleep(1)
        await notices.send_digest(self.services)

    def _stand_by(self) -> None:
        self._reindexer.catching_up = False


async def _cancel(tasks: list[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
