"""Getting replies from the outbox onto a platform."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from agent.answer import Answer
from bot.access.stored_answers import is_visible
from bot.i18n import catalogue
from bot.messaging.messages import Address, Post, Reply
from bot.messaging.platform import UndeliverableError
from bot.services import Services
from storage.conversations import turns
from storage.errors import StorageError
from storage.queues import leases, outbox
from storage.queues.tables import Outbox

logger = logging.getLogger(__name__)

_GIVE_UP_SECONDS = 86_400
NOTICE = "notice "
_FALLBACK = "undeliverable "


def outbox_row(key: str, conversation: str, post: Post) -> Outbox:
    return Outbox(
        key=key,
        platform=post.address.platform,
        channel=post.address.channel,
        conversation=conversation,
        user=post.address.asker,
        address=post.address.model_dump(),
        reply=post.reply.model_dump(),
        turn_id=post.turn_id,
        created_at=time.time(),
    )


async def deliver(services: Services, row: Outbox) -> None:
    address = Address.model_validate(row.address)
    if row.key.startswith(NOTICE) and not row.edition and await services.paused():
        await services.database.call(leases.postpone, row, 10)
        return
    try:
        reply = await _still_allowed(services, row, address)
        await show(services, row.id, address, services.platforms[row.platform].render(reply))
    except StorageError:
        raise
    except UndeliverableError as error:
        logger.error("Cannot post in %s:%s. %s", row.platform, row.channel, error)
        await _tell_privately(services, row, address, error)
        await services.database.call(outbox.finish, row, str(error))
    except Exception as error:
        logger.warning("Posting on %s failed (attempt %s): %r", row.platform, row.attempts, error)
        if row.attempts > 20 and time.time() - row.created_at > _GIVE_UP_SECONDS:
            await services.database.call(outbox.finish, row, type(error).__name__)
        else:
            await services.database.call(leases.postpone, row, min(2 ** (row.attempts - 1), 60))
    else:
        await services.database.call(outbox.finish, row)


async def show(services: Services, outbox_id: int, address: Address, parts: Sequence[Any]) -> None:
    """Make the platform show exactly these parts. Those that are there already, from a stream,
    an interrupted attempt or an answer being retracted, are edited and not posted again."""
    platform = services.platforms[address.platform]
    posted = await services.database.call(outbox.posted, outbox_id)
    for position, part in enumerate(parts):
        if position >= len(posted):
            await _note(services, outbox_id, position, await platform.post(address, part))
        elif message_id := posted[position]:
            await platform.edit(address, message_id, part)
    if surplus := posted[len(parts) :]:
        for message_id in filter(None, surplus):
            await platform.delete(address, message_id)
        await services.database.call(outbox.drop_posted, outbox_id, len(parts))


async def _note(services: Services, outbox_id: int, position: int, message_id: str | None) -> None:
    """Wait out a database outage: forgetting that a message is posted would post it again."""
    while True:
        with suppress(StorageError):
            await services.database.call(outbox.note_posted, outbox_id, position, message_id)
            return
        await asyncio.sleep(1)


async def _still_allowed(services: Services, row: Outbox, address: Address) -> Reply:
    turn = await services.database.call(turns.get, row.turn_id) if row.turn_id else None
    if turn and await services.paused():
        return Reply(markdown=catalogue.text("refused.paused", turn.language))
    if turn and not is_visible(Answer.model_validate(turn.answer), await services.view(address)):
        return Reply(markdown=catalogue.text("withdrawn", turn.language))
    return Reply.model_validate(row.reply)


async def _tell_privately(
    services: Services, row: Outbox, address: Address, error: UndeliverableError
) -> None:
    if address.private or not address.user or row.edition or row.key.startswith(_FALLBACK):
        return
    language = catalogue.language_of(row.reply["markdown"])
    reply = Reply(markdown=catalogue.markdown("undeliverable", language, cause=error))
    post = Post(address=services.platforms[row.platform].privately(address), reply=reply)
    await services.database.call(outbox.add, outbox_row(_FALLBACK + row.key, row.key, post))
