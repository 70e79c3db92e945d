"""Questions whose caller waits for the answer: the API, MCP, the terminal and scripts.

A `user` is named as in the config. Each method raises RefusedError to refuse a request.
"""

import time
from contextlib import suppress
from uuid import uuid4

from agent.answer import Answer, Source
from agent.question import Listener
from bot.access.pause import check_running
from bot.access.stored_answers import reread
from bot.access.views import Views
from bot.answering.asking import Asking
from bot.answering.limits import charge, check_text
from bot.answering.questions import Answerer
from bot.answering.searching import search_pages
from bot.answering.sessions import SCRIPT, WEB, own_session
from bot.config.loading import LiveConfig
from bot.i18n.catalogue import language_of
from bot.messaging.messages import direct_address, storable
from bot.messaging.refusals import RefusedError
from bot.telemetry.observers import TurnObservers
from bot.telemetry.tracing import traced
from rag.library import View
from rag.safety.masking import mask_secrets
from storage.conversations import sessions, turns
from storage.database import Database
from storage.errors import StorageError
from storage.queues import inbox
from storage.queues.tables import Inbox


class DirectQuestions:
    def __init__(
        self,
        config: LiveConfig,
        database: Database,
        views: Views,
        answerer: Answerer,
        observers: TurnObservers,
    ) -> None:
        self._config = config
        self._database = database
        self._views = views
        self._answerer = answerer
        self._observers = observers
        self.waiting = 0  # how many questions are being answered

    async def admit(
        self,
        user: str,
        text: str,
        session_id: str | None,
        *,
        scripted: bool = False,
        charged: bool = True,
    ) -> Asking:
        """Run every check that can refuse a question, so that none fails once streaming begins."""
        check_text(self._config.current.limits, text)
        await check_running(self._database)
        if self.waiting >= self._config.current.limits.queue:
            raise RefusedError("busy")
        address = direct_address(user)
        await self._views.with_sources(address)
        platform = SCRIPT if scripted else WEB
        session = (
            await own_session(self._database, user, session_id, platform) if session_id else None
        )
        if charged:
            row = Inbox(
                platform=WEB,
                channel="",
                conversation="",
                message_id=uuid4().hex,
                user=user,
                incoming={},
                pending=False,
                created_at=time.time(),
            )
            number = await self._database.call(inbox.record, row)
            await charge(self._database, self._config.current.limits, number or 0)
        session = session or await self._database.call(sessions.start, platform, owner=user)
        if not scripted:  # so that a reader who comes back sees what is being answered
            question = mask_secrets(storable(text).strip())
            await self._database.call(sessions.note_asking, session.id, question)
        return Asking(text, address, session.id, session.id, language_of(text), scripted=scripted)

    async def answer(self, asking: Asking, listener: Listener | None = None) -> Answer:
        self.waiting += 1
        try:
            with traced():
                turn = await self._answerer.take_turn(asking, listener)
                turn.platform = SCRIPT if asking.scripted else WEB
                await self._database.call(turns.add, turn)
                self._observers.announce(turn)
        except Exception:
            with suppress(StorageError):
                await self._database.call(sessions.note_failure, asking.session_id)
            raise
        finally:
            self.waiting -= 1
        # A page may have been hidden while the answer was being written.
        return reread(turn, await self._views.of(asking.address))

    async def ask(
        self,
        user: str,
        text: str,
        session_id: str | None = None,
        *,
        scripted: bool = False,
        charged: bool = True,
    ) -> Answer:
        asking = await self.admit(user, text, session_id, scripted=scripted, charged=charged)
        return await self.answer(asking)

    async def view(self, user: str, *, while_paused: bool = False) -> View:
        if not while_paused:
            await check_running(self._database)
        return await self._views.of(direct_address(user))

    async def search(
        self,
        user: str,
        query: str,
        *,
        k: int = 5,
        rerank: bool = True,
        sources: list[str] | None = None,
        since: float | None = None,
        while_paused: bool = False,
    ) -> list[Source]:
        check_text(self._config.current.limits, query)
        wiki = await self.view(user, while_paused=while_paused)
        return await search_pages(wiki, query, k=k, rerank=rerank, sources=sources, since=since)
