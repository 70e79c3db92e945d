"""Which of other people's questions an admin may read."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel, Field

from agent.answer import Answer
from bot.access.stored_answers import reread
from bot.messaging.refusals import RefusedError
from bot.services import Services
from rag.library import View
from rag.safety.masking import mask_personal
from storage.admin import statistics
from storage.conversations import turns
from storage.conversations.tables import Turn


class Asked(BaseModel):
    created_at: float
    platform: str
    channel: str | None = Field(description="Null for a direct message.")
    user: str
    question: str
    answer: Answer
    latency_ms: float
    helpful: int
    not_helpful: int


class Recent(NamedTuple):
    questions: list[Asked]
    withheld: int
    next: float | None  # the `before` that gives older ones


class WaitingCall(BaseModel):
    turn_id: str
    user: str
    description: str
    created_at: float


async def recent(
    services: Services,
    admin: str,
    view: View,
    *,
    status: str | None = None,
    before: float | None = None,
    limit: int = 100,
) -> Recent:
    stretch = await services.database.call(statistics.latest, status, before, limit)
    readable = _readable(services, admin, view, stretch)
    votes = Counter(await services.database.call(statistics.votes_on, [t.id for t in readable]))
    questions = [
        Asked(
            created_at=turn.created_at,
            platform=turn.platform,
            channel=None if turn.private else turn.address["channel"],
            user=turn.user,
            question=mask_personal(turn.question),
            answer=_answer(turn, admin, view),
            latency_ms=turn.latency_ms,
            helpful=votes[turn.id, True],
            not_helpful=votes[turn.id, False],
        )
        for turn in readable
    ]
    older = stretch[-1].created_at if len(stretch) == limit else None
    return Recent(questions=questions, withheld=len(stretch) - len(readable), next=older)


async def readable_turn(services: Services, admin: str, view: View, turn_id: str) -> Turn:
    turn = await services.database.call(turns.get, turn_id)
    if turn is None or not _readable(services, admin, view, [turn]):
        raise RefusedError("gone")
    return turn


async def waiting_calls(services: Services, view: View) -> list[WaitingCall]:
    """A call asks for an admin, so even one from a direct message is listed, though never
    one that may repeat a page which this admin cannot see."""
    return [
        WaitingCall(
            turn_id=turn.id,
            user=request.user,
            description=request.call["description"],
            created_at=request.created_at,
        )
        for request, turn in await services.database.call(statistics.waiting_calls)
        if view.audience.sources >= {*turn.needs}
    ]


def _readable(services: Services, admin: str, view: View, stretch: Sequence[Turn]) -> list[Turn]:
    """Where restricted pages can be read, even a question may repeat them."""
    reads_direct = services.config.privacy.admins_read_direct_messages

    def may_read(turn: Turn) -> bool:
        if turn.private and (turn.shared or turn.user == admin):
            return True
        return (reads_direct or not turn.private) and view.audience.sources >= {*turn.needs}

    return [turn for turn in stretch if may_read(turn)]


def _answer(turn: Turn, admin: str, view: View) -> Answer:
    answer = reread(turn, view)
    if turn.private and turn.shared and turn.user != admin:
        # Its author shared one question. The trace also holds their memories and earlier ones.
        answer.trace = [step.model_copy(update={"detail": ""}) for step in answer.trace]
    return answer
