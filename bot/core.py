"""The running bot: it records what platforms hand over, and keeps the workers going."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from weakref import WeakValueDictionary

from cachetools import TTLCache

from bot import catalogue, chores, dispatch, notices
from bot.chat import reply_key
from bot.connections import keep_connected
from bot.delivery import deliver, outbox_row
from bot.leadership import while_leading
from bot.messages import Incoming, Post, Reply
from bot.questions import storable
from bot.reindexing import Reindexer
from bot.services import Services
from bot.worker import Worker
from rag.audience import Audience
from storage import inbox, queues
from storage.errors import StorageError, WikiBotError
from storage.queue_tables import Inbox, Outbox

logger = logging.getLogger(__name__)

_SHUTDOWN_SECONDS = 25


class Bot:
    def __init__(self, services: Services) -> None:
        self.services = services
        database = services.database
        self._opened: set[str] = set()
        self._loaded = False  # search answers
        self._warm = False  # the models are in memory
        self._inbox = Worker(database, Inbox, self._answerable, self._handle)
        self._outbox = Worker(database, Outbox, lambda: [*self._opened], partial(deliver, services))
        self._reindexer = Reindexer(services)
        self._recording: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._apologised: TTLCache[str, bool] = TTLCache(10_000, 600)
        self._apologies: set[asyncio.Task[None]] = set()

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
            await _cancel([*working, *self._apologies])
            closing = (platform.close() for platform in services.platforms.values())
            await asyncio.gather(*closing, return_exceptions=True)

    async def readiness(self) -> tuple[bool, bool]:
        """Whether search answers, and whether the index is whole."""
        if not self._loaded:
            return False, False
        caught_up = not self._reindexer.catching_up
        try:
            view = await asyncio.to_thread(self.services.view_for, Audience(frozenset()))
        except WikiBotError:
            return False, False
        return True, caught_up and self._warm and view.version.embedding_model is not None

    async def receive(self, incoming: Incoming) -> None:
        # Adapters call from a task for each event, and a follow-up must not pass its question.
        key = f"{incoming.address.platform}:{incoming.conversation}"
        try:
            async with self._recording.setdefault(key, asyncio.Lock()):
                await self._record(incoming)
        except StorageError as error:
            logger.warning("%s", error)
            key = reply_key(incoming)
            if incoming.addressed and key not in self._apologised:
                self._apologised[key] = True
                task = asyncio.create_task(self._apologise(incoming))
                self._apologies.add(task)
                task.add_done_callback(self._apologies.discard)

    async def conversation_of(self, platform: str, channel: str, message_id: str) -> str | None:
        try:
            return await self.services.database.call(
                inbox.conversation_of, platform, channel, message_id
            )
        except StorageError:
            return None  # `receive` follows, and tells the user

    async def _record(self, incoming: Incoming) -> None:
        database, address = self.services.database, incoming.address
        config = self.services.config
        mode = config.channel(address.platform, address.channel).mode
        if mode == "off" and incoming.kind == "message":
            return
        if not (incoming.addressed or mode == "help"):
            known = await database.call(inbox.knows, address.platform, incoming.conversation)
            if not known:
                return
        cleaned = {"text": storable(incoming.text), "user_name": storable(incoming.user_name)}
        row = Inbox(
            platform=address.platform,
            channel=address.channel,
            conversation=incoming.conversation,
            message_id=incoming.id,
            user=address.asker,
            incoming=incoming.model_copy(update=cleaned).model_dump(),
            created_at=time.time(),
        )
        replies = []
        full = await database.call(queues.depth, Inbox) >= config.limits.queue
        if full and not self._is_brake(incoming):
            row.pending, row.incoming = False, {}
            if incoming.addressed:
                post = _remark(incoming, "refused.busy")
                replies.append(outbox_row(reply_key(incoming), incoming.conversation, post))
        await database.call(inbox.record, row, replies)
        (self._inbox if row.pending else self._outbox).wake()

    @staticmethod
    def _is_brake(incoming: Incoming) -> bool:
        name = dispatch.split_command(incoming.text)[0]
        return incoming.kind == "command" and name in ("pause", "hide")

    async def _apologise(self, incoming: Incoming) -> None:
        platform = self.services.platforms[incoming.address.platform]
        try:
            for part in platform.render(_remark(incoming, "refused.storage").reply):
                await platform.post(incoming.address, part)
        except Exception as error:
            logger.warning("Could not tell a user on %s of the outage: %r", platform.name, error)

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
            view = services.view_for(Audience(frozenset()))
            agent = services.agent
            # Until the first index is embedded, the models may still be downloading.
            if view.version.embedding_model:
                services.library.warm_up()
                self._warm = True
            self._loaded = True
            if self._warm:
                agent.warm_up(view.language)
        services.library.refresh()

    async def _lead(self) -> None:
        await asyncio.gather(
            self._reindexer.run(),
            chores.repeat(self._send_notices, 2),
            chores.repeat(partial(chores.expire, self.services), 3600),
            chores.repeat(self._send_digest, 600),
        )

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


def _remark(incoming: Incoming, key: str) -> Post:
    markdown = catalogue.text(key, dispatch.language_of(incoming))
    reply = Reply(markdown=markdown, brief=incoming.kind == "button")
    return Post(address=incoming.address, reply=reply)


async def _cancel(tasks: list[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
