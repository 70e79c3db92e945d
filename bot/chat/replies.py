"""Answering a question that came from a chat platform."""

import asyncio
import logging
from collections.abc import Awaitable
from dataclasses import replace
from typing import TypeVar

from agent.answer import Answer
from bot.answering import questions
from bot.answering.questions import Asking
from bot.chat.streaming import streamed
from bot.chat.threads import session_key
from bot.i18n import catalogue
from bot.messaging.messages import Address, Incoming, Post
from bot.messaging.wording import answer_reply, button
from bot.services import Services
from storage.conversations import sessions, turns
from storage.conversations.tables import Turn

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

_THREAD_MESSAGES = 20
_THREAD_CHARACTERS = 1000


def reply_key(incoming: Incoming, position: int = 0) -> str:
    return f"{incoming.address.platform}:{incoming.address.channel}:{incoming.id}:{position}"


async def begin(services: Services, incoming: Incoming) -> Address:
    platform = services.platforms[incoming.address.platform]
    return await _optional(platform.begin(incoming), incoming.address)


async def answer_asked(
    services: Services, incoming: Incoming, address: Address, text: str, language: str
) -> Turn:
    asking = await _asking(services, incoming, address, text, language)
    asking = replace(asking, thread=await _said_before(services, incoming, asking.session_id))
    async with streamed(services, reply_key(incoming), incoming.conversation, address) as listener:
        turn = await questions.take_turn(services, asking, listener)
    await services.database.call(sessions.listen_to, turn.session_id, turn.user)
    return turn


async def answer_overheard(
    services: Services, incoming: Incoming, inbox_id: int, language: str
) -> Turn | None:
    asking = await _asking(services, incoming, incoming.address, incoming.text, language)
    turn = await questions.take_turn(services, replace(asking, unprompted=True))
    if turn.status != "answered":
        return None
    await questions.charge(services, inbox_id)
    turn.address = (await begin(services, incoming)).model_dump()
    await services.database.call(sessions.listen_to, turn.session_id, turn.user)
    return turn


def helpers_of(services: Services, address: Address) -> list[str]:
    """The people and groups to call, by the platform's own ids."""
    chosen = services.config.channel(address.platform, address.channel).helpers
    entries = services.config.helpers if chosen is None else chosen
    return [each.partition(":")[2] for each in entries if each.startswith(f"{address.platform}:")]


def turn_post(services: Services, turn: Turn, *, unread_attachment: bool = False) -> Post:
    address, answer = Address.model_validate(turn.address), Answer.model_validate(turn.answer)
    names = ["helpful", "not_helpful"] if turn.status == "answered" else []
    if turn.superseded:  # only a call that waits for an admin starts out so
        names = ["allow"]
    elif turn.status == "abstained" and turn.private:
        names = ["share"]
    # Calling someone into a private conversation would reach nobody.
    if (
        turn.status in ("answered", "abstained")
        and not turn.private
        and helpers_of(services, address)
    ):
        names.append("person")
    if unread_attachment:
        answer.warnings.append(catalogue.text("attachment", turn.language))
    buttons = [button(name, turn.id, turn.language) for name in names]
    return Post(
        address=address, reply=answer_reply(answer, turn.language, buttons), turn_id=turn.id
    )


async def _asking(
    services: Services, incoming: Incoming, address: Address, text: str, language: str
) -> Asking:
    owner = address.asker if address.private else None
    session = await services.database.call(
        sessions.start, address.platform, owner=owner, key=session_key(incoming)
    )
    return Asking(text, address, incoming.conversation, session.id, language)


async def _said_before(services: Services, incoming: Incoming, session_id: str) -> tuple[str, ...]:
    """What people wrote in the thread since the bot's last turn there."""
    if not (incoming.in_thread and incoming.addressed):
        return ()
    messages = await _optional(services.platforms[incoming.address.platform].earlier(incoming), ())
    asked = {turn.question for turn in await services.database.call(turns.of_session, session_id)}
    lines: list[str] = []
    for message in messages[-_THREAD_MESSAGES:]:
        if message.text.strip() in asked:
            lines.clear()
        else:
            lines.append(questions.storable(message.text[:_THREAD_CHARACTERS]))
    return tuple(lines)


async def _optional(call: Awaitable[Result], otherwise: Result) -> Result:
    try:
        return await asyncio.wait_for(call, 20)
    except Exception as error:
        logger.warning("A platform call failed, and the answer goes on without it: %r", error)
        return otherwise
