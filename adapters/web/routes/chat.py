"""Asking, and saying what one thinks of an answer."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from adapters.web.callers import User
from adapters.web.errors import documented
from adapters.web.fields import Name, Text
from adapters.web.streaming import stream_answer
from agent.answer import Answer
from bot.answering import approved, direct, feedback

router = APIRouter(prefix="/api", tags=["Chat"])


class ChatRequest(BaseModel):
    message: str = Field(min_length=1, examples=["What is the hotel allowance in Berlin?"])
    session_id: str | None = Field(default=None, description="Leave out to start a session.")


class Vote(BaseModel):
    helpful: bool


class Correction(BaseModel):
    text: Text


@router.post("/chat", responses=documented(429))
async def chat(body: ChatRequest, caller: User) -> Answer:
    """Answer from the wiki, or say that it does not know."""
    return await direct.ask(caller.services, caller.user, body.message, body.session_id)


@router.post(
    "/chat/stream",
    response_class=StreamingResponse,
    responses={**documented(429), 200: {"content": {"text/event-stream": {}}}},
)
async def chat_stream(
    body: ChatRequest,
    caller: User,
    request: Request,
    nodes: Annotated[bool, Query(description="Add the text so far as a tree.")] = False,
) -> StreamingResponse:
    """The same as server-sent events. They are `progress`, `token` and `sources`, and at the
    end either `done`, which holds the answer, or `error`."""
    services = caller.services
    asking = await direct.admit_question(services, caller.user, body.message, body.session_id)
    return stream_answer(request, services, asking, nodes=nodes)


@router.put("/answers/{id}/vote", status_code=204)
async def vote(id: Name, body: Vote, caller: User) -> None:
    """Mark an answer as helpful or not. A second vote replaces the first."""
    await feedback.vote(caller.services, caller.user, id, helpful=body.helpful)


@router.post("/answers/{id}/share", status_code=204)
async def share(id: Name, caller: User) -> None:
    """Let the editors read this question, so that it is listed as a gap."""
    await feedback.share(caller.services, caller.user, id)


@router.post("/answers/{id}/correction", status_code=204)
async def propose_correction(id: Name, body: Correction, caller: User) -> None:
    """Propose a better answer for an admin to approve. Admins then see the question too."""
    turn = await feedback.readable_turn(caller.services, caller.user, id)
    await approved.propose(caller.services, turn, text=body.text, author=caller.user)
