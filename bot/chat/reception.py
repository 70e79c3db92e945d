"""Recording a message, which must be quick because its acknowledgement waits for it."""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from weakref import WeakValueDictionary

from cachetools import TTLCache

from bot.answering.questions import storable
from bot.chat import dispatch
from bot.chat.delivery import outbox_row
from bot.chat.replies import reply_key
from bot.config.settings import Config
from bot.i18n import catalogue
from bot.messaging.messages import Incoming, Post, Reply
from bot.services import Services
from storage.database import Database
from storage.errors import StorageError
from storage.queues import inbox, leases
from storage.queues.tables import Inbox

logger = logging.getLogger(__name__)


class Reception:
    def __init__(self, services: Services) -> None:
        self._services = services
        # Threads of its own, so that it never queues behind the questions being answered.
        self._threads = ThreadPoolExecutor(4, thread_name_prefix="reception")
        self._order: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._apologised: TTLCache[str, bool] = TTLCache(10_000, 600)
        self.apologies: set[asyncio.Task[None]] = set()

    async def receive(self, incoming: Incoming) -> int | None:
        """Returns the id of the new row, if it waits for a worker."""
        services, loop = self._services, asyncio.get_running_loop()
        # Adapters call from a task for each event, and a follow-up must not pass its question.
        conversation = f"{incoming.address.platform}:{incoming.conversation}"
        try:
            async with self._order.setdefault(conversation, asyncio.Lock()):
                return await loop.run_in_executor(
                    self._threads, _record, services.database, services.config, incoming
                )
        except StorageError as error:
            logger.warning("%s", error)
            if incoming.addressed and reply_key(incoming) not in self._apologised:
                self._apologised[reply_key(incoming)] = True
                task = asyncio.create_task(self._apologise(incoming))
                self.apologies.add(task)
                task.add_done_callback(self.apologies.discard)
            return None

    async def conversation_of(self, platform: str, channel: str, message_id: str) -> str | None:
        arguments = (self._services.database, platform, channel, message_id)
        try:
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(self._threads, inbox.conversation_of, *arguments)
        except StorageError:
            return None  # `receive` follows, and tells the user

    async def _apologise(self, incoming: Incoming) -> None:
        platform = self._services.platforms[incoming.address.platform]
        try:
            for part in platform.render(_remark(incoming, "refused.storage").reply):
                await platform.post(incoming.address, part)
        except Exception as error:
            logger.warning("Could not tell a user on %s of the outage: %r", platform.name, error)


def _record(database: Database, config: Config, incoming: Incoming) -> int | None:
    address = incoming.address
    mode = config.channel(address.platform, address.channel).mode
    if mode == "off" and incoming.kind == "message":
        return None
    wanted = incoming.addressed or mode == "help"
    if not (wanted or inbox.knows(database, address.platform, incoming.conversation)):
        return None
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
    if leases.depth(database, Inbox) >= config.limits.queue and not is_brake(incoming):
        row.pending, row.incoming = False, {}
        if incoming.addressed:
            post = _remark(incoming, "refused.busy")
            replies.append(outbox_row(reply_key(incoming), incoming.conversation, post))
    number = inbox.record(database, row, replies)
    return number if row.pending else None


def is_brake(incoming: Incoming) -> bool:
    name = dispatch.split_command(incoming.text)[0]
    return incoming.kind == "command" and name in ("pause", "hide")


def _remark(incoming: Incoming, key: str) -> Post:
    markdown = catalogue.text(key, dispatch.language_of(incoming))
    reply = Reply(markdown=markdown, brief=incoming.kind == "button")
    return Post(address=incoming.address, reply=reply)
