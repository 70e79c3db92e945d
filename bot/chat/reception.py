"""Recording a message, which must be quick because its acknowledgement waits for it."""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from weakref import WeakValueDictionary

from cachetools import TTLCache

from bot.chat.parsing import is_pause_or_hide, language_of
from bot.config.loading import LiveConfig
from bot.config.settings import Config
from bot.i18n import catalogue
from bot.messaging.channels import is_shadowed, settings_at
from bot.messaging.messages import Incoming, Post, Reply, storable
from bot.messaging.platform import Platforms
from bot.messaging.posts import outbox_row, reply_key
from storage.database import Database
from storage.errors import StorageError
from storage.queues import inbox, leases
from storage.queues.tables import Inbox

logger = logging.getLogger(__name__)


class Reception:
    def __init__(self, config: LiveConfig, database: Database, platforms: Platforms) -> None:
        self._config = config
        self._database = database
        self._platforms = platforms
        # Threads of its own, so that it never queues behind the questions being answered.
        self._threads = ThreadPoolExecutor(4, thread_name_prefix="reception")
        self._order: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._told_of_outage: TTLCache[str, bool] = TTLCache(10_000, 600)
        self._outage_tasks: set[asyncio.Task[None]] = set()

    async def receive(self, incoming: Incoming) -> int | None:
        """Returns the id of the new row, if it waits for a worker."""
        loop = asyncio.get_running_loop()
        # Adapters call from a task for each event, and a follow-up must not overtake its question.
        conversation = f"{incoming.address.platform}:{incoming.conversation}"
        try:
            async with self._order.setdefault(conversation, asyncio.Lock()):
                return await loop.run_in_executor(
                    self._threads, _record, self._database, self._config.current, incoming
                )
        except StorageError as error:
            logger.warning("%s", error)
            is_told = reply_key(incoming) in self._told_of_outage
            if _expects_refusals(self._config.current, incoming) and not is_told:
                self._told_of_outage[reply_key(incoming)] = True
                task = asyncio.create_task(self._tell_of_outage(incoming))
                self._outage_tasks.add(task)
                task.add_done_callback(self._outage_tasks.discard)
            return None

    async def conversation_of(self, platform: str, channel: str, message_id: str) -> str | None:
        arguments = (self._database, platform, channel, message_id)
        try:
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(self._threads, inbox.conversation_of, *arguments)
        except StorageError:
            return None  # `receive` follows, and tells the user

    async def close(self) -> None:
        """Cancel the outage messages that are still being posted."""
        for task in self._outage_tasks:
            task.cancel()
        await asyncio.gather(*self._outage_tasks, return_exceptions=True)

    async def _tell_of_outage(self, incoming: Incoming) -> None:
        platform = self._platforms[incoming.address.platform]
        try:
            for part in platform.render(_catalogue_post(incoming, "refused.storage").reply):
                await platform.post(incoming.address, part)
        except Exception as error:
            logger.warning("Could not tell a user on %s of the outage: %r", platform.name, error)


def _record(database: Database, config: Config, incoming: Incoming) -> int | None:
    address = incoming.address
    mode = settings_at(config, address).mode
    if mode == "off" and incoming.kind == "message":
        return None
    if incoming.from_bot and address.user not in config.slack.bots:
        logger.info("A bot mentioned me. To answer it, add %s to `slack.bots`.", address.user)
        return None
    # A default such as "slack:*" must not have the bot listen in on a private group.
    may_listen = not incoming.in_group_chat or address.place in config.channels
    wanted = incoming.addressed or (mode in ("help", "shadow") and may_listen)
    if not (wanted or inbox.knows(database, address.platform, incoming.conversation)):
        return None
    cleaned = {
        "text": storable(incoming.text),
        "context": tuple(map(storable, incoming.context)),
        "user_name": storable(incoming.user_name),
    }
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
    if leases.depth(database, Inbox) >= config.limits.queue and not is_pause_or_hide(incoming):
        row.pending, row.incoming = False, {}
        if _expects_refusals(config, incoming):
            post = _catalogue_post(incoming, "refused.busy")
            replies.append(outbox_row(reply_key(incoming), incoming.conversation, post))
    number = inbox.record(database, row, replies)
    return number if row.pending else None


def _expects_refusals(config: Config, incoming: Incoming) -> bool:
    return incoming.addressed and not (incoming.from_bot or is_shadowed(config, incoming.address))


def _catalogue_post(incoming: Incoming, key: str) -> Post:
    markdown = catalogue.text(key, language_of(incoming))
    reply = Reply(markdown=markdown, brief=incoming.kind == "button")
    return Post(address=incoming.address, reply=reply)
