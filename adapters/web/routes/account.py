"""Signing in, and what the bot keeps about the caller."""

import asyncio

from fastapi import APIRouter
from pydantic import BaseModel, Field

from adapters.web.callers import User, unauthorized
from adapters.web.dependencies import AccessDep, ConfigDep, FeedbackDep, MemoryDep, TokensDep
from adapters.web.errors import HttpError
from adapters.web.fields import Name, Text
from bot.messaging.refusals import RefusedError
from rag.safety.screening import is_injection

router = APIRouter(prefix="/api", tags=["Account"])


class Me(BaseModel):
    user: str
    admin: bool
    editor: bool = Field(description="May work on gaps, answers and drafts, as admins may.")
    signed_in: bool = Field(description="False for a local caller without a token.")
    writes_answers: bool = Field(description="A language model is configured.")
    retention_days: float = Field(description="0 means for ever.")
    admins_read_direct_messages: bool


class Link(BaseModel):
    code: Name = Field(description="The last part of a sign-in link.")


class SignedIn(BaseModel):
    token: str
    user: str
    expires_at: float | None


class Memory(BaseModel):
    facts: list[str]
    questions: list[str] = Field(description="Earlier questions that may help with later ones.")


class Fact(BaseModel):
    fact: Text


class KeptFact(BaseModel, from_attributes=True):
    id: str
    text: str


class KeptFacts(BaseModel):
    facts: list[KeptFact]


class Displaced(BaseModel):
    displaced: list[str] = Field(description="An older fact on its topic, or the oldest of all.")


@router.get("/me")
async def who_am_i(caller: User, config: ConfigDep, access: AccessDep) -> Me:
    """The caller's identity and permissions."""
    settings = config.current
    return Me(
        user=caller.user,
        admin=await caller.is_admin(access),
        editor=await caller.is_editor(access),
        signed_in=caller.token is not None,
        writes_answers=bool(settings.llm.model),
        retention_days=settings.privacy.retention_days,
        admins_read_direct_messages=settings.privacy.admins_read_direct_messages,
    )


@router.delete("/me", status_code=204)
async def erase_me(caller: User, feedback: FeedbackDep) -> None:
    """Erase the caller's memory, sessions, questions and votes, as `/wiki forget` does."""
    await feedback.forget(caller.user)


@router.post("/login")
async def sign_in(body: Link, tokens: TokensDep) -> SignedIn:
    """Exchange a sign-in link, once, for a token that lasts 12 hours."""
    redeemed = await asyncio.to_thread(tokens.redeem, body.code)
    if redeemed is None:
        detail = "That link has been used or has expired. `/wiki login` in chat gives a new one."
        raise HttpError(401, "spent_link", detail, {"WWW-Authenticate": "Bearer"})
    secret, token = redeemed
    return SignedIn(token=secret, user=token.user, expires_at=token.expires_at)


@router.post("/logout", status_code=204)
async def sign_out(caller: User, tokens: TokensDep) -> None:
    """End a sign-in that came from a link. A token from `wikibot token` stays valid."""
    if caller.token and caller.token.kind == "console":
        await asyncio.to_thread(tokens.revoke, caller.token.id)


@router.get("/memory")
async def read_memory(caller: User, memory: MemoryDep) -> Memory:
    """What the bot remembers of the caller, newest first."""
    return Memory(
        facts=await asyncio.to_thread(memory.facts, caller.user),
        questions=await asyncio.to_thread(memory.exchanges, caller.user),
    )


@router.post("/memory", status_code=204)
async def remember(body: Fact, caller: User, memory: MemoryDep) -> None:
    """Remember a fact about the caller, for private answers only."""
    await add_fact(body, caller, memory)


@router.delete("/memory", status_code=204)
async def erase_memory(caller: User, memory: MemoryDep) -> None:
    """Erase the caller's memory. Sessions stay."""
    await asyncio.to_thread(memory.forget, caller.user)


@router.get("/memory/facts")
async def list_facts(caller: User, memory: MemoryDep) -> KeptFacts:
    """The caller's facts with their ids, newest first."""
    facts = await asyncio.to_thread(memory.listed, caller.user)
    return KeptFacts(facts=[KeptFact.model_validate(each) for each in facts])


@router.post("/memory/facts")
async def add_fact(body: Fact, caller: User, memory: MemoryDep) -> Displaced:
    """Remember a fact, and say which facts are forgotten for it."""
    if caller.token is None:
        raise unauthorized("Nothing is remembered of a caller without a token.")
    if await asyncio.to_thread(is_injection, body.fact):  # it would reach the model later
        raise RefusedError("refused", message="blocked")
    return Displaced(displaced=await asyncio.to_thread(memory.remember, caller.user, body.fact))


@router.delete("/memory/facts/{id}", status_code=204)
async def delete_fact(id: Name, caller: User, memory: MemoryDep) -> None:
    """Forget one fact."""
    if await asyncio.to_thread(memory.forget_fact, caller.user, id) is None:
        raise RefusedError("gone", message="memory.gone")
