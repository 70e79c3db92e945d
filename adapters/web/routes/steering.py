"""Admin: mending a bad answer without editing the wiki."""

import asyncio

from fastapi import APIRouter
from pydantic import BaseModel, Field

from adapters.web.callers import Admin, AdminView
from adapters.web.dependencies import AuditDep, DirectDep, SessionsDep, SteeringDep
from adapters.web.fields import Name, Text, TextOrBlank
from adapters.web.rendering import Nodes, render_answer
from agent.answer import Answer
from bot.admin.steering import Direction, Pinnable, SteeringList, WordingKey, pinnable
from bot.answering.sessions import SCRIPT
from bot.answering.wordings import may_stand_alone
from bot.messaging.refusals import RefusedError

router = APIRouter(prefix="/api/admin/steering", tags=["Admin: steering"])


class NewPin(BaseModel):
    question: Name
    source: Name
    path: Name
    section: TextOrBlank = Field(description="As in a source.")
    occurrence: int = Field(default=0, ge=0, description="If several have these headings.")
    follow_up: bool = Field(default=False, description="The question is worded as after another.")


class NewFavour(BaseModel):
    direction: Direction
    source: Name
    path: TextOrBlank = Field(
        description="A page, a folder with its final slash, or empty for all."
    )


class NewSynonyms(BaseModel):
    phrases: list[Name] = Field(max_length=20)


class NewWording(BaseModel):
    key: WordingKey
    text: TextOrBlank


class PinnableSections(BaseModel):
    sections: list[Pinnable]


class TrialQuestion(BaseModel):
    question: Text


class TrialAnswer(BaseModel):
    answer: Answer
    nodes: Nodes


@router.get("")
async def list_steering(view: AdminView, steering: SteeringDep) -> SteeringList:
    """All that steers answers, from the config file and from the console."""
    return await asyncio.to_thread(steering.listing, view)


@router.get("/sections")
async def pinnable_sections(source: Name, path: Name, view: AdminView) -> PinnableSections:
    """The sections of a page that can be pinned."""
    return PinnableSections(sections=await asyncio.to_thread(pinnable, view, source, path))


@router.put("/pins", status_code=204)
async def pin_section(
    body: NewPin, caller: Admin, view: AdminView, steering: SteeringDep, audit: AuditDep
) -> None:
    """Make a section the answer to a question, and to its rewordings."""
    # Such a pin would answer everyone who used these words, whatever they meant.
    if body.follow_up and not may_stand_alone(body.question):
        raise RefusedError("refused", message="refused.pin_follow_up")
    page = (body.source, body.path)
    await steering.pin(caller.user, view, body.question, page, body.section, body.occurrence)
    await audit.record(caller.user, "pin", "/".join(page))


@router.put("/favours", status_code=204)
async def favour_pages(
    body: NewFavour, caller: Admin, view: AdminView, steering: SteeringDep, audit: AuditDep
) -> None:
    """Prefer or demote a page, a folder or a source."""
    await steering.favour(caller.user, view, body.direction, body.source, body.path)
    await audit.record(caller.user, body.direction, f"{body.source}/{body.path}")


@router.put("/synonyms", status_code=204)
async def add_synonyms(
    body: NewSynonyms, caller: Admin, steering: SteeringDep, audit: AuditDep
) -> None:
    """Add a group to `search.synonyms`. `DELETE /api/admin/settings` removes it."""
    await steering.add_synonyms(caller.user, body.phrases)
    await audit.record(caller.user, "add synonyms", ", ".join(body.phrases))


@router.put("/wording", status_code=204)
async def set_wording(
    body: NewWording, caller: Admin, steering: SteeringDep, audit: AuditDep
) -> None:
    """A blank text removes the setting."""
    await steering.set_wording(caller.user, body.key, body.text)
    await audit.record(caller.user, "set wording", body.key)


@router.delete("", status_code=204)
async def remove_steering(
    key: Name, item: Name, caller: Admin, view: AdminView, steering: SteeringDep, audit: AuditDep
) -> None:
    """Remove a pin or a favour, by the `key` and `item` that the list gives."""
    named = await steering.remove(view, key, item)
    await audit.record(caller.user, "remove setting", f"{key} {named}")


@router.post("/trial")
async def try_question(
    body: TrialQuestion, caller: Admin, direct: DirectDep, sessions: SessionsDep
) -> TrialAnswer:
    """What the bot now says to the caller. Nothing is kept, so it adds no gap."""
    asking = await direct.admit(caller.user, body.question, None, scripted=True, charged=False)
    try:
        answer = await direct.answer(asking)
    finally:
        await sessions.delete(caller.user, asking.session_id, SCRIPT)
    return TrialAnswer(answer=answer, nodes=render_answer(answer))
