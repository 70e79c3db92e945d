"""Asking a question, and giving feedback on an answer."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from adapters.web.callers import User
from adapters.web.dependencies import ApprovalsDep, DirectDep, FeedbackDep, ViewsDep
from adapters.web.errors import documented
from adapters.web.fields import Name, Text
from adapters.web.streaming import stream_answer
from agent.answer import Answer
from bot.answering.wordings import Wording
from bot.messaging.messages import Address
from bot.messaging.refusals import RefusedError

router = APIRouter(prefix="/api", tags=["Chat"])


class ChatRequest(BaseModel):
    message: str = Field(min_length=1, examples=["What is the hotel allowance in Berlin?"])
    session_id: str | None = Field(default=None, description="Leave out to start a session.")


class Vote(BaseModel):
    helpful: bool


class Correction(BaseModel):
    text: Text


class Shared(BaseModel):
    question: str
    follows: list[str] = Field(description="The questions before it, if it is a follow-up.")


@router.post("/chat", responses=documented(429))
async def chat(body: ChatRequest, caller: User, direct: DirectDep) -> Answer:
    """Answer from the wiki, or say that it is not sure or does not know."""
    return await direct.ask(caller.user, body.message, body.session_id)


@router.post(
    "/chat/stream",
    response_class=StreamingResponse,
    responses={**documented(429), 200: {"content": {"text/event-stream": {}}}},
)
async def chat_stream(
    body: ChatRequest,
    caller: User,
    direct: DirectDep,
    request: Request,
    nodes: Annotated[bool, Query(description="Add the text so far as a tree.")] = False,
) -> Response:
    """The same as server-sent events. They are `progress`, `token` and `sources`, and at the
    end either `done`, which holds the answer, or `error`."""
    asking = await direct.admit(caller.user, body.message, body.session_id)
    return stream_answer(request, direct, asking, nodes=nodes)


@router.put("/answers/{id}/vote", status_code=204)
async def vote(id: Name, body: Vote, caller: User, feedback: FeedbackDep) -> None:
    """Mark an answer as helpful or not. A second vote replaces the first."""
    await feedback.vote(caller.user, id, helpful=body.helpful)


@router.get("/answers/{id}/share")
async def what_is_shared(id: Name, caller: User, feedback: FeedbackDep) -> Shared:
    """What the editors would read of the caller's conversation, after sharing or a correction."""
    turn = await feedback.readable_turn(caller.user, id)
    if turn.user != caller.user:
        raise RefusedError("gone")
    asked = Wording.of(turn)
    return Shared(question=asked.text, follows=list(asked.follows))


@router.post("/answers/{id}/share", status_code=204)
async def share(id: Name, caller: User, feedback: FeedbackDep) -> None:
    """Let the editors read this question, so that it is listed as a gap."""
    await feedback.share(caller.user, id)


@router.post("/answers/{id}/correction", status_code=204)
async def propose_correction(
    id: Name,
    body: Correction,
    caller: User,
    feedback: FeedbackDep,
    approvals: ApprovalsDep,
    views: ViewsDep,
) -> None:
    """Propose a better answer for an editor to approve, in place of the caller's earlier one.
    Editors then see the question too."""
    turn = await feedback.readable_turn(caller.user, id)
    view = await views.of(Address.model_validate(turn.address))
    await approvals.propose(turn, view, text=body.text, author=caller.user)
