"""The caller's own sessions."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from adapters.web.callers import User
from adapters.web.dependencies import SessionsDep
from adapters.web.fields import Name
from adapters.web.rendering import Nodes, render_answer
from agent.answer import Answer

router = APIRouter(prefix="/api/sessions", tags=["Sessions"])


class Session(BaseModel, from_attributes=True):
    id: str
    title: str = Field(description="The start of its first question.")
    created_at: float
    updated_at: float


class Sessions(BaseModel):
    sessions: list[Session]


class Exchange(BaseModel):
    question: str
    answer: Answer
    nodes: Nodes = Field(description="The answer's Markdown as a tree.")
    created_at: float
    helpful: bool | None = Field(description="The caller's vote.")
    shared: bool = Field(description="The editors may read it.")
    notice: bool = Field(description="The bot sent it after the wiki changed.")


class SessionWithTurns(Session):
    turns: list[Exchange]


@router.get("")
async def list_sessions(caller: User, sessions: SessionsDep) -> Sessions:
    """The latest 200, most recently used first."""
    rows = await sessions.of_user(caller.user)
    return Sessions(sessions=[Session.model_validate(row) for row in rows])


@router.post("", status_code=201)
async def create_session(caller: User, sessions: SessionsDep) -> Session:
    """Start an empty session. Asking without a `session_id` starts one too."""
    row = await sessions.start(caller.user)
    return Session.model_validate(row)


@router.get("/{id}")
async def read_session(id: Name, caller: User, sessions: SessionsDep) -> SessionWithTurns:
    """The latest 200 turns. An answer is withdrawn if the caller can no longer see its pages."""
    session = Session.model_validate(await sessions.get(caller.user, id))
    votes = await sessions.votes(caller.user, id)
    exchanges = [
        Exchange(
            question=turn.question,
            answer=answer,
            nodes=render_answer(answer),
            created_at=turn.created_at,
            helpful=votes.get(turn.id),
            shared=turn.shared,
            notice=turn.notice,
        )
        for turn, answer in await sessions.read(caller.user, id)
    ]
    return SessionWithTurns(**dict(session), turns=exchanges)


@router.delete("/{id}", status_code=204)
async def delete_session(id: Name, caller: User, sessions: SessionsDep) -> None:
    """Erase a session with its questions, answers and votes."""
    await sessions.delete(caller.user, id)
