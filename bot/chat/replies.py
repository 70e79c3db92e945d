"""Answering a question that came from a chat platform."""

import asyncio
import logging
from collections.abc import Awaitable
from dataclasses import replace
from typing import TypeVar

from agent.answer import Answer
from bot.answering.asking import Asking
from bot.answering.limits import charge
from bot.answering.questions import Answerer
from bot.chat.streaming import streamed
from bot.config.loading import LiveConfig
from bot.i18n import catalogue
from bot.messaging.channels import settings_at, unprompted_threshold
from bot.messaging.messages import Address, Incoming, session_key, storable
from bot.messaging.platform import Platforms
from bot.messaging.posts import reply_key
from storage.conversations import sessions, turns
from storage.conversations.tables import IS_SILENT, Turn
from storage.database import Database

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

_THREAD_MESSAGES = 20
_THREAD_CHARACTERS = 1000
_ATTACHED_CHARACTERS = 4000


class ChatAnswers:
    def __init__(
        self, config: LiveConfig, database: Database, platforms: Platforms, answerer: Answerer
    ) -> None:
        self._config = config
        self._database = database
        self._platforms = platforms
        self._answerer = answerer

    async def begin(self, incoming: Incoming) -> Address:
        platform = self._platforms[incoming.address.platform]
        return await _or_default(platform.begin(incoming), incoming.address)

    async def answer_asked(
        self, incoming: Incoming, address: Address, text: str, language: str
    ) -> Turn:
        asking = await self._asking(incoming, address, text, language)
        asking = replace(asking, thread=await self._context(incoming, asking.session_id))
        platform, key = self._platforms[address.platform], reply_key(incoming)
        stream = streamed(self._database, platform, key, incoming.conversation, address)
        async with stream as listener:
            turn = await self._answerer.take_turn(asking, listener)
        await self._database.call(sessions.listen_to, turn.session_id, turn.user)
        return turn

    async def answer_overheard(
        self, incoming: Incoming, inbox_id: int, language: str
    ) -> Turn | None:
        asking = await self._asking(incoming, incoming.address, incoming.text, language)
        if not (heard := await self._answerer.overhear(asking)):
            return None
        config, turn = self._config.current, heard.turn
        threshold = unprompted_threshold(config, incoming.address, in_thread=incoming.in_thread)
        if not heard.passes(threshold):
            is_helping = settings_at(config, incoming.address).mode == "help"
            is_miss = is_helping and heard.is_question and not incoming.in_thread
            return await self._as_silent_miss(turn) if is_miss else None
        await charge(self._database, self._config.current.limits, inbox_id)
        turn.address = (await self.begin(incoming)).model_dump()
        await self._database.call(sessions.listen_to, turn.session_id, turn.user)
        return turn

    async def _as_silent_miss(self, turn: Turn) -> Turn:
        """It counts as a gap. It gets a session of its own, since the thread never saw it."""
        session = await self._database.call(sessions.start, turn.platform, owner=None)
        draft = Answer.model_validate(turn.answer)
        nearest = [each.model_copy(update={"n": None}) for each in draft.sources]
        miss = Answer(
            id=turn.id,
            session_id=session.id,
            answer=catalogue.text("silent", turn.language),
            status="abstained",
            confidence=draft.confidence,
            related=nearest or draft.related,
            trace=draft.trace,
        )
        turn.session_id, turn.status = session.id, miss.status
        turn.answer = miss.model_dump() | {IS_SILENT: True}
        return turn

    async def _asking(
        self, incoming: Incoming, address: Address, text: str, language: str
    ) -> Asking:
        owner = address.asker if address.private else None
        session = await self._database.call(
            sessions.start, address.platform, owner=owner, key=session_key(incoming)
        )
        return Asking(text, address, incoming.conversation, session.id, language)

    async def _context(self, incoming: Incoming, session_id: str) -> tuple[str, ...]:
        """A message that is replied to is also in the thread, and counts where it comes last."""
        attached = [storable(text[:_ATTACHED_CHARACTERS]) for text in incoming.context]
        earlier = await self._earlier_messages(incoming, session_id)
        others = [line for line in earlier if not any(a.startswith(line) for a in attached)]
        return (*others, *attached)

    async def _earlier_messages(self, incoming: Incoming, session_id: str) -> tuple[str, ...]:
        """What people wrote in the thread since the bot's last turn there."""
        if not (incoming.in_thread and incoming.addressed):
            return ()
        messages = await _or_default(
            self._platforms[incoming.address.platform].earlier(incoming), ()
        )
        asked = {turn.question for turn in await self._database.call(turns.of_session, session_id)}
        lines: list[str] = []
        for message in messages[-_THREAD_MESSAGES:]:
            if message.text.strip() in asked:
                lines.clear()
            else:
                lines.append(storable(message.text[:_THREAD_CHARACTERS]))
        return tuple(lines)


async def _or_default(call: Awaitable[Result], default: Result) -> Result:
    try:
        return await asyncio.wait_for(call, 20)
    except Exception as error:
        logger.warning("A platform call failed, and the answer goes on without it: %r", error)
        return default
