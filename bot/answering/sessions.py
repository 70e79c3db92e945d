"""A user's own sessions in the API and the console."""

import asyncio

from agent.answer import Answer
from agent.conversation.memory import Memory
from bot.access.pause import check_running
from bot.access.stored_answers import reread
from bot.access.views import Views
from bot.messaging.messages import direct_address, storable
from bot.messaging.refusals import RefusedError
from storage.admin import erasure
from storage.conversations import sessions, turns
from storage.conversations.tables import ChatSession, Turn
from storage.database import Database

WEB = "web"
SCRIPT = "script"  # its sessions and turns are kept apart from the user's own


class Sessions:
    def __init__(self, database: Database, views: Views, memory: Memory) -> None:
        self._database = database
        self._views = views
        self._memory = memory

    async def of_user(self, user: str) -> list[ChatSession]:
        return await self._database.call(sessions.of_owner, user, WEB)

    async def start(self, user: str) -> ChatSession:
        return await self._database.call(sessions.start, WEB, owner=user)

    async def get(self, user: str, session_id: str) -> ChatSession:
        return await own_session(self._database, user, session_id, WEB)

    async def read(self, user: str, session_id: str) -> list[tuple[Turn, Answer]]:
        """Each turn with its answer as the user may see it now. Never show `turn.answer`."""
        await self.get(user, session_id)
        stored = await self._database.call(turns.of_session, session_id)
        if not stored:
            return []
        await check_running(self._database)
        view = await self._views.of(direct_address(user))
        return [(turn, reread(turn, view)) for turn in stored]

    async def shared_count(self, user: str, session_id: str) -> int:
        await self.get(user, session_id)
        return sum(turn.shared for turn in await self._database.call(turns.of_session, session_id))

    async def votes(self, user: str, session_id: str) -> dict[str, bool]:
        return await self._database.call(turns.votes, session_id, user)

    async def delete(self, user: str, session_id: str, platform: str = WEB) -> None:
        await own_session(self._database, user, session_id, platform)
        asked = [turn.query for turn in await self._database.call(turns.of_session, session_id)]
        await asyncio.to_thread(self._memory.forget_exchanges, user, asked)
        await self._database.call(erasure.erase_session, session_id)


async def own_session(database: Database, user: str, session_id: str, platform: str) -> ChatSession:
    found = await database.call(sessions.owned, user, platform, storable(session_id))
    if found is None:
        raise RefusedError("no_session")
    return found
