"""Admin: what people ask, and how the bot does."""

from datetime import timedelta, timezone
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from adapters.web.callers import Admin, AdminView
from adapters.web.dependencies import AuditDep, OversightDep, ToolCallsDep
from adapters.web.fields import Name
from adapters.web.rendering import Nodes, render_answer
from adapters.web.spreadsheet import CsvResponse, spreadsheet, timestamp
from agent.answer import Status
from bot.admin.oversight import Asked, WaitingCall
from bot.admin.statistics import Figures, Usage
from bot.messaging.refusals import RefusedError

router = APIRouter(prefix="/api/admin", tags=["Admin: activity"])

_MOST_EXPORTED = 5000

Days = Annotated[int, Query(ge=1, le=366)]
Offset = Annotated[int, Query(ge=-840, le=840, description="Minutes east of UTC, where days end.")]


class RenderedAsked(Asked):
    nodes: Nodes


class Questions(BaseModel):
    questions: list[RenderedAsked]
    withheld: int = Field(description="How many in this batch the caller may not read.")
    next: float | None = Field(description="Pass as `before` for older ones.")


class WaitingCalls(BaseModel):
    calls: list[WaitingCall]


@router.get("/usage")
async def usage(
    caller: Admin, oversight: OversightDep, days: Days = 14, utc_offset: Offset = 0
) -> Usage:
    """Questions, answer rate, feedback, latency and tokens, by day."""
    zone = timezone(timedelta(minutes=utc_offset))
    return await oversight.usage(days, zone)


@router.get("/usage.csv", response_class=CsvResponse)
async def usage_csv(
    caller: Admin, oversight: OversightDep, days: Days = 14, utc_offset: Offset = 0
) -> Response:
    """The same as a spreadsheet."""
    by_day = (await usage(caller, oversight, days, utc_offset)).days
    rows = ([day, *dict(figures).values()] for day, figures in by_day.items())
    return spreadsheet("usage", ["day", *Figures.model_fields], rows)


@router.get("/questions")
async def questions(
    caller: Admin,
    view: AdminView,
    oversight: OversightDep,
    status: Status | None = None,
    before: Annotated[float | None, Query(allow_inf_nan=False)] = None,
) -> Questions:
    """Recent questions with their traces, newest first. Direct messages are withheld unless
    their author shared them or `privacy.admins_read_direct_messages` is on."""
    found = await oversight.recent(caller.user, view, status=status, before=before)
    shown = [RenderedAsked(**dict(q), nodes=render_answer(q.answer)) for q in found.questions]
    return Questions(questions=shown, withheld=found.withheld, next=found.next)


@router.get("/questions.csv", response_class=CsvResponse)
async def questions_csv(
    caller: Admin,
    view: AdminView,
    oversight: OversightDep,
    audit: AuditDep,
    status: Status | None = None,
) -> Response:
    """The latest 5,000 as a spreadsheet."""
    found = await oversight.recent(caller.user, view, status=status, limit=_MOST_EXPORTED)
    await audit.record(caller.user, "export questions")
    plain = ["platform", "channel", "user", "question", "latency_ms", "helpful", "not_helpful"]
    rows = (
        [
            timestamp(each.created_at),
            *(getattr(each, name) for name in plain),
            each.answer.status,
            each.answer.answer,
            "\n".join(f"{source.source}/{source.path}" for source in each.answer.sources),
        ]
        for each in found.questions
    )
    return spreadsheet("questions", ["time", *plain, "status", "answer", "pages"], rows)


@router.get("/calls")
async def waiting_calls(view: AdminView, oversight: OversightDep) -> WaitingCalls:
    """Calls to writing tools that wait for an admin."""
    return WaitingCalls(calls=await oversight.waiting_calls(view))


@router.post("/calls/{id}/allow", status_code=204)
async def allow_waiting_call(
    id: Name,
    caller: Admin,
    view: AdminView,
    oversight: OversightDep,
    tool_calls: ToolCallsDep,
    audit: AuditDep,
) -> None:
    """Make the call, and answer the question that waited for it."""
    if not any(call.turn_id == id for call in await oversight.waiting_calls(view)):
        raise RefusedError("gone")
    await audit.record(caller.user, "allow", id)
    await tool_calls.allow(id)
