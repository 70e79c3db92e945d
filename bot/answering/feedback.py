"""What a user can do about an answer, and about their own data."""

import asyncio

from bot.answering.questions import storable
from bot.messaging.refusals import RefusedError
from bot.services import Services
from storage.admin import erasure
from storage.conversations import turns
from storage.conversations.tables import Turn


async def readable_turn(services: Services, user: str, turn_id: str) -> Turn:
    turn = await services.database.call(turns.get, storable(turn_id))
    if turn is None or (turn.private and turn.user != user):
        raise RefusedError("gone")
    return turn


async def vote(services: Services, user: str, turn_id: str, *, helpful: bool) -> Turn:
    turn = await readable_turn(services, user, turn_id)
    await services.database.call(turns.vote, turn.id, user, helpful)
    return turn


async def share(services: Services, user: str, turn_id: str) -> None:
    """Let the editors read a private question."""
    turn = await readable_turn(services, user, turn_id)
    await services.database.call(turns.share, turn.id)


async def forget(services: Services, user: str) -> None:
    await asyncio.to_thread(services.memory.forget, user)
    await services.database.call(erasure.erase_user, user)
