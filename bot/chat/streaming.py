"""Showing an answer grow, by editing one message no faster than the platform allows."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from agent.question import Listener
from bot.chat.delivery import outbox_row, show
from bot.messaging.messages import Address, Post, Reply
from bot.services import Services
from storage.queues import outbox

logger = logging.getLogger(__name__)


@asynccontextmanager
async def streamed(
    services: Services, key: str, conversation: str, address: Address
) -> AsyncIterator[Listener]:
    """The reply that is later queued under `key` takes over the message."""
    platform = services.platforms[address.platform]
    text, grown, done = "", asyncio.Event(), asyncio.Event()

    async def listen(kind: str, piece: str) -> None:
        nonlocal text
        if kind == "token" and address.reach != "ephemeral":
            text += piece
            grown.set()

    async def keep_up() -> None:
        draft = outbox_row(key, conversation, Post(address=address, reply=Reply(markdown="")))
        draft.reply, draft.pending = {}, False
        while await grown.wait() and not done.is_set():
            grown.clear()
            if not draft.id:
                draft = await services.database.call(outbox.add, draft)
            await show(services, draft.id, address, platform.render(Reply(markdown=text)))
            with suppress(TimeoutError):
                await asyncio.wait_for(done.wait(), platform.edit_interval)
            if done.is_set():
                return

    task = asyncio.create_task(keep_up())
    try:
        yield listen
    finally:
        done.set()
        grown.set()
        try:
            await task
        except Exception as error:  # the whole answer follows through the outbox anyway
            logger.warning("Streaming on %s stopped: %r", address.platform, error)
