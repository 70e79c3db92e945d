"""Questions whose caller waits for the answer: the API, MCP, the terminal and scripts.

A `user` is named as in the config. Each function raises RefusedError when it will not serve.
"""

import time
from uuid import uuid4

from agent.answer import Answer, Source
from agent.question import Listener
from bot.access.stored_answers import reread
from bot.answering import questions
from bot.answering.questions import Asking
from bot.i18n.catalogue import language_of
from bot.messaging.messages import direct_address
from bot.messaging.refusals import RefusedError
from bot.services import Services
from bot.telemetry.tracing import traced
from rag.library import View
from storage.admin import erasure
from storage.conversations import sessions, turns
from storage.conversations.tables import ChatSession, Turn
from storage.queues import inbox
from storage.queues.tables import Inbox

WEB = "web"
SCRIPT = "script"  # its sessions and turns are kept apart from the user's own


async def admit_question(
    services: Services,
    user: str,
    text: str,
    session_id: str | None,
    *,
    scripted: bool = False,
    charged: bool = True,
) -> Asking:
    """Do every check that can refuse a question, so that a stream need not start to say no."""
    questions.check_text(services, text)
    await questions.check_running(services)
    if services.waiting >= services.config.limits.queue:
        raise RefusedError("busy")
    address = direct_address(user)
    await questions.open_view(services, address)
    way = SCRIPT if scripted else WEB
    session = await own_session(services, user, session_id, way) if session_id else None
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
        number = await services.database.call(inbox.record, row)
        await questions.charge(services, number or 0)
    session = session or await services.database.call(sessions.start, way, owner=user)
    return Asking(text, address, session.id, session.id, language_of(text), scripted=scripted)


async def answer(services: Services, asking: Asking, listener: Listener | None = None) -> Answer:
    services.waiting += 1
    try:
        with traced():
            turn = await questions.take_turn(services, asking, listener)
            turn.platform = SCRIPT if asking.scripted else WEB
            await services.database.call(turns.add, turn)
            questions.announce(services, turn)
    finally:
        services.waiting -= 1
    # A page may have been hidden while the answer was being written.
    return reread(turn, await services.view(asking.address))


async def ask(
    services: Services,
    user: str,
    text: str,
    session_id: str | None = None,
    *,
    scripted: bool = False,
    charged: bool = True,
) -> Answer:
    asking = await admit_question(
        services, user, text, session_id, scripted=scripted, charged=charged
    )
    return await answer(services, asking)


async def view(services: Services, user: str) -> View:
    await questions.check_running(services)
    return await services.view(direct_address(user))


async def search(
    services: Services,
    user: str,
    query: str,
    *,
    k: int = 5,
    rerank: bool = True,
    sources: list[str] | None = None,
    since: float | None = None,
) -> list[Source]:
    questions.check_text(services, query)
    wiki = await view(services, user)
    return await questions.search(wiki, query, k=k, rerank=rerank, sources=sources, since=since)


async def own_session(
    services: Services, user: str, session_id: str, way: str = WEB
) -> ChatSession:
    found = await services.database.call(sessions.owned, user, way, questions.storable(session_id))
    if found is None:
        raise RefusedError("no_session")
    return found


async def read_session(services: Services, user: str, session_id: str) -> list[tuple[Turn, Answer]]:
    """Show the answer beside each turn, never `turn.answer`: it has been checked again."""
    await own_session(services, user, session_id)
    stored = await services.database.call(turns.of_session, session_id)
    if not stored:
        return []
    wiki = await view(services, user)
    return [(turn, reread(turn, wiki)) for turn in stored]


async def delete_session(services: Services, user: str, session_id: str) -> None:
    await own_session(services, user, session_id)
    await services.database.call(erasure.erase_session, session_id)
