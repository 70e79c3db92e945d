"""Admin: trying the bot on a channel's questions, and taking the channel live."""

from typing import Annotated, Literal, Self

from fastapi import APIRouter, Response
from pydantic import Base64Bytes, BaseModel, Field, model_validator

from adapters.web.callers import Admin, AdminView
from adapters.web.dependencies import (
    AuditDep,
    ConfigDep,
    IntakeDep,
    PilotChannelsDep,
    PilotResultsDep,
)
from adapters.web.errors import documented
from adapters.web.fields import Name
from adapters.web.rendering import Nodes, render_answer
from bot.answering.limits import check_text
from bot.messaging.refusals import RefusedError
from bot.pilot.channels import Channel
from bot.pilot.curve import LOWEST_THRESHOLD, Point
from bot.pilot.intake import MOST_AT_ONCE
from bot.pilot.question_files import question_file, questions_in
from bot.pilot.results import Mark, Results, Tried
from rag.text.decoding import decode

router = APIRouter(prefix="/api/admin/pilot", tags=["Admin: pilot"], responses=documented(409))


class PilotChannelList(BaseModel):
    channels: list[Channel]


class RenderedTried(Tried):
    nodes: Nodes


class Pilot(Results):
    channel: Channel
    questions: list[RenderedTried]  # type: ignore[assignment]


class Replay(BaseModel):
    days: Annotated[float, Field(gt=0, le=366)] = 30


class Pasted(BaseModel):
    text: str = Field(default="", description="A question on each line, or a question file.")
    file: Base64Bytes | None = Field(default=None, description="In place of `text`, in Base64.")


class Queued(BaseModel):
    added: int = Field(description="Without those that the pilot has already.")


class Marking(BaseModel):
    mark: Mark | None


class Curve(BaseModel):
    curve: list[Point]


class ModeChange(BaseModel):
    mode: Literal["shadow", "help", "mention"]
    threshold: Annotated[float, Field(ge=LOWEST_THRESHOLD, le=1)] | None = None

    @model_validator(mode="after")
    def _help_has_a_threshold(self) -> Self:
        if self.mode == "help" and self.threshold is None:
            raise ValueError("mode help needs a threshold")
        return self


class QuestionFile(Response):
    media_type = "application/jsonl"


@router.get("")
async def pilot_channels(caller: Admin, channels: PilotChannelsDep) -> PilotChannelList:
    """The channels that the bot is in, that the config names or that have a pilot."""
    return PilotChannelList(channels=await channels.listed())


@router.get("/{channel}")
async def pilot(
    channel: Name, view: AdminView, channels: PilotChannelsDep, results: PilotResultsDep
) -> Pilot:
    """Each question with what the bot would have said, and what each threshold would do."""
    about, found = await channels.get(channel), await results.of(channel, view)
    questions = [
        RenderedTried(**dict(each), nodes=render_answer(each.answer) if each.answer else [])
        for each in found.questions
    ]
    return Pilot.model_validate(dict(found) | {"questions": questions, "channel": about})


@router.post("/{channel}/replay")
async def replay_history(
    channel: Name,
    body: Replay,
    caller: Admin,
    view: AdminView,
    channels: PilotChannelsDep,
    intake: IntakeDep,
    audit: AuditDep,
) -> Queued:
    """Try a Slack or Discord channel's latest messages, 500 at most. Nothing is posted."""
    await channels.check(channel, view, to_ask=True)
    await audit.record(caller.user, "replay", channel)
    return Queued(added=await intake.replay(channel, body.days))


@router.post("/{channel}/questions")
async def add_pilot_questions(
    channel: Name,
    body: Pasted,
    caller: Admin,
    view: AdminView,
    config: ConfigDep,
    channels: PilotChannelsDep,
    intake: IntakeDep,
) -> Queued:
    """Try up to 500 questions as if they were asked in the channel."""
    await channels.check(channel, view, to_ask=True)
    questions = questions_in(decode(body.file) if body.file else body.text, "The question file")
    if not 0 < len(questions) <= MOST_AT_ONCE:
        raise RefusedError("question_count", count=len(questions), most=MOST_AT_ONCE)
    for question in questions:
        check_text(config.current.limits, question)
    return Queued(added=await intake.paste(channel, caller.user, questions))


@router.put("/{channel}/questions/{id}")
async def mark_pilot_question(
    channel: Name, id: Name, body: Marking, view: AdminView, results: PilotResultsDep
) -> Curve:
    """Mark an answer `right` or `wrong`, or its question `uncovered` by the wiki."""
    await results.mark(channel, id, body.mark, view)
    return Curve(curve=(await results.of(channel, view)).curve)


@router.get("/{channel}/questions.jsonl", response_class=QuestionFile)
async def pilot_question_file(
    channel: Name, caller: Admin, view: AdminView, results: PilotResultsDep, audit: AuditDep
) -> Response:
    """The marked questions, for `wikibot eval` and `reindex.questions`."""
    await audit.record(caller.user, "export pilot", channel)
    return QuestionFile(question_file((await results.of(channel, view)).questions))


@router.post("/{channel}/again", status_code=204)
async def ask_pilot_again(
    channel: Name, view: AdminView, channels: PilotChannelsDep, results: PilotResultsDep
) -> None:
    """Work every answer out again. One that changes loses its mark."""
    await channels.check(channel, view, to_ask=True)
    await results.ask_again(channel)


@router.delete("/{channel}/questions", status_code=204)
async def clear_pilot(
    channel: Name,
    caller: Admin,
    view: AdminView,
    channels: PilotChannelsDep,
    results: PilotResultsDep,
    audit: AuditDep,
) -> None:
    """Erase the channel's questions, replies and marks."""
    await channels.check(channel, view)
    await audit.record(caller.user, "clear pilot", channel)
    await results.clear(channel)


@router.put("/{channel}/mode")
async def set_channel_mode(
    channel: Name,
    body: ModeChange,
    caller: Admin,
    view: AdminView,
    channels: PilotChannelsDep,
    audit: AuditDep,
) -> Channel:
    """Take the channel into or out of shadow, or live. 409 if the config file says otherwise."""
    await channels.check(channel, view)
    await channels.set_mode(caller.user, channel, body.mode, body.threshold)
    await audit.record(caller.user, "mode", f"{channel} {body.mode} {body.threshold or ''}".strip())
    return await channels.get(channel)
