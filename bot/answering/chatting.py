"""The side of a conversation that needs no wiki: pleasantries, offers, votes, people, facts."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from agent.conversation.memory import Memory
from agent.message import Message
from agent.question import Outcome
from bot.access.audiences import LOCAL_USER
from bot.answering import facts
from bot.answering.asking import Asking
from bot.answering.handover import Handover, preview
from bot.i18n import catalogue
from rag.library import View
from storage.conversations import turns
from storage.conversations.tables import (
    ANSWER_STATUSES,
    CALLS_HELPERS,
    IS_RETRY,
    OFFERS_FACT,
    OFFERS_PERSON,
    Turn,
)
from storage.database import Database

_CALLED_SECONDS = 3600  # within it, the helpers are not called to one thread again
_SMALLTALK = {"aside": "greeting", "agree": "ok", "decline": "ok", "above": "about"}


@dataclass(frozen=True)
class Said:
    text: str
    query: str | None = None  # to store in place of the message
    notes: dict[str, object] = field(default_factory=dict)  # further keys of `Turn.answer`


class Chatting:
    def __init__(self, memory: Memory, handover: Handover, database: Database) -> None:
        self._memory = memory
        self._handover = handover
        self._database = database

    async def reply(self, message: Message, asking: Asking, earlier: Sequence[Turn]) -> Said | None:
        """None if the message is for the wiki. `earlier` is the session so far."""
        kind, language = message.kind, asking.language
        if kind == "agree" and earlier and (text := await self._accept(earlier[-1], language)):
            return Said(text)
        if kind == "person":
            return await self._person(message, asking, earlier)
        if kind in ("remember", "forget", "recall"):
            return await asyncio.to_thread(self._about_facts, message, asking)
        if kind in ("more", "wrong") and not any(t.status in ANSWER_STATUSES for t in earlier):
            return Said(catalogue.text("smalltalk.nothing_yet", language))
        if kind in ("greeting", "thanks", "about", *_SMALLTALK):
            return Said(catalogue.text(f"smalltalk.{_SMALLTALK.get(kind, kind)}", language))
        return None

    async def follow_through(
        self,
        message: Message,
        asking: Asking,
        earlier: Sequence[Turn],
        outcome: Outcome,
        view: View,
    ) -> dict[str, object]:
        """What goes with an answer from the wiki: a vote, a memory or an offer. It may add a
        warning to the answer, and returns further keys for `Turn.answer`."""
        address, answer, language = asking.address, outcome.answer, asking.language
        if message.kind == "wrong":
            rejected = [turn for turn in earlier if turn.status in ANSWER_STATUSES][-1]
            await self._database.call(turns.vote, rejected.id, address.asker, False)
            key = "retry.person" if await self._handover.helpers(address) else "retry.colleague"
            answer.warnings.append(catalogue.text(key, language))
            return {IS_RETRY: True}
        if not remembers(asking) or message.kind != "question":
            return {}
        if answer.status == "answered":
            await asyncio.to_thread(self._memory.note_exchange, address.asker, outcome.query)
        if fact := await asyncio.to_thread(
            facts.to_offer, self._memory, address.asker, asking.text, view
        ):
            answer.warnings.append(catalogue.text("memory.offer", language, fact=fact))
            return {OFFERS_FACT: fact}
        return {}

    async def _accept(self, turn: Turn, language: str) -> str | None:
        """Do what a private turn offered. None if it offered nothing."""
        if fact := turn.answer.get(OFFERS_FACT):
            return await asyncio.to_thread(facts.remember, self._memory, turn.user, fact, language)
        if turn.answer.get(OFFERS_PERSON):
            is_sent = await self._handover.pass_on(turn)
            return catalogue.text("person.sent" if is_sent else "person.nobody", language)
        return None

    async def _person(self, message: Message, asking: Asking, earlier: Sequence[Turn]) -> Said:
        address, language = asking.address, asking.language
        if not await self._handover.helpers(address):
            return Said(catalogue.text("person.nobody", language))
        if not address.private:
            recent = (turn for turn in earlier if time.time() - turn.created_at < _CALLED_SECONDS)
            if any(turn.answer.get(CALLS_HELPERS) for turn in recent):
                return Said(catalogue.text("person.told", language))
            return Said(catalogue.text("person.called", language), notes={CALLS_HELPERS: True})
        asked = [turn.query for turn in earlier if turn.status in ANSWER_STATUSES]
        query = " ".join(message.text.split()) or "".join(asked[-1:])
        text = (
            f"{preview(address.asker, query, language)}\n\n{catalogue.text('person.ask', language)}"
        )
        return Said(text, query, {OFFERS_PERSON: True})

    def _about_facts(self, message: Message, asking: Asking) -> Said | None:
        user, language = asking.address.asker, asking.language
        if message.kind == "forget":
            found = remembers(asking) and facts.fact_described(self._memory, user, message.text)
            return Said(facts.forget(self._memory, user, found, language)) if found else None
        if not remembers(asking):
            return Said(catalogue.text("memory.only_private", language))
        if message.kind == "recall":
            return Said(facts.listing(self._memory, user, language))
        return Said(facts.remember(self._memory, user, message.text, language))


def remembers(asking: Asking) -> bool:
    """Whether the asker's memory may be read and written."""
    return asking.address.private and not (asking.scripted or asking.address.asker == LOCAL_USER)
