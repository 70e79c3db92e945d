"""Admin: gaps in the wiki, and approved answers."""

import asyncio

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from adapters.web.callers import Admin, AdminView
from adapters.web.dependencies import ApprovedDep, AuditDep, GapsDep, OversightDep
from adapters.web.fields import Name, Text
from adapters.web.rendering import Nodes, render
from adapters.web.spreadsheet import CsvResponse, spreadsheet, timestamp
from agent.answer import Source
from bot.curation.gaps import Gap

router = APIRouter(prefix="/api/admin", tags=["Admin: knowledge"])


class Gaps(BaseModel):
    gaps: list[Gap]


class ApprovedAnswer(BaseModel):
    id: str
    state: str = Field(description="proposed, approved or suspended")
    question: str
    text: str
    nodes: Nodes
    sources: list[Source]
    author: str | None = Field(description="Null for the bot's own answer.")
    approved_by: str | None
    approved_at: float | None


class ApprovedAnswers(BaseModel):
    answers: list[ApprovedAnswer]


class NewApproval(BaseModel):
    answer_id: Name = Field(description="An answer's `id`, or a gap's `turn_id`.")
    text: Text | None = Field(default=None, description="Else the bot's own answer.")


@router.get("/gaps")
async def gaps(view: AdminView, finder: GapsDep) -> Gaps:
    """Unanswered, unsure and down-voted questions, grouped by meaning, most people first."""
    return Gaps(gaps=await finder.find(view))


@router.get("/gaps.csv", response_class=CsvResponse)
async def gaps_csv(view: AdminView, finder: GapsDep) -> Response:
    """The same as a spreadsheet."""
    plain = ["question", "people", "times", "voted_down"]
    rows = (
        [*(getattr(gap, n) for n in plain), timestamp(gap.last_asked_at), "\n".join(gap.variants)]
        for gap in await finder.find(view)
    )
    return spreadsheet("gaps", [*plain, "last_asked", "other_wordings"], rows)


@router.get("/approved")
async def approved_answers(view: AdminView, approved: ApprovedDep) -> ApprovedAnswers:
    """Approved answers, those suspended because a page changed, and users' proposals."""
    rows = await asyncio.to_thread(approved.listing, view)
    answers = [
        ApprovedAnswer.model_validate(
            {**dict(row), "state": state, "nodes": render(row.text, [s["n"] for s in row.sources])}
        )
        for row, state in rows
    ]
    return ApprovedAnswers(answers=answers)


@router.post("/approved", status_code=204)
async def approve_new(
    body: NewApproval,
    caller: Admin,
    view: AdminView,
    oversight: OversightDep,
    approved: ApprovedDep,
    audit: AuditDep,
) -> None:
    """Approve the bot's answer to a question, or a text in its place."""
    turn = await oversight.readable_turn(caller.user, view, body.answer_id)
    author = None if body.text is None else caller.user
    proposal = await approved.propose(turn, text=body.text, author=author)
    await approve(proposal.id, caller, view, approved, audit)


@router.post("/approved/{id}/approve", status_code=204)
async def approve(
    id: Name, caller: Admin, view: AdminView, approved: ApprovedDep, audit: AuditDep
) -> None:
    """Approve a proposal, or a suspended answer again."""
    await approved.approve(id, view, caller.user.removeprefix("web:"))
    await audit.record(caller.user, "approve", id)


@router.delete("/approved/{id}", status_code=204)
async def remove_approved(
    id: Name, caller: Admin, view: AdminView, approved: ApprovedDep, audit: AuditDep
) -> None:
    """Remove an approved answer, or reject a proposal."""
    await approved.remove(id, view)
    await audit.record(caller.user, "remove approved", id)
