"""Asking."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from adapters.web.callers import User
from adapters.web.errors import documented
from agent.answer import Answer
from bot import direct

router = APIRouter(tags=["Chat"], responses=documented(429))


class ChatRequest(BaseModel):
    message: str = Field(min_length=1, examples=["What is the hotel allowance in Berlin?"])
    session_id: str | None = Field(default=None, description="Leave out to start a session.")


@router.post("/chat")
async def chat(body: ChatRequest, caller: User) -> Answer:
    """Answer from the wiki, or say that it does not know."""
    return await direct.ask(caller.services, caller.user, body.message, body.session_id)
