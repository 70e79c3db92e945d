"""The nodes that check a model's draft and have it repaired."""

import asyncio

from agent.answer import Answer
from agent.evidence.passage import TOOL
from agent.llm.messages import ModelUnavailable, Reply
from agent.nodes.fallback import give_up
from agent.nodes.state import State, Update
from agent.nodes.writer import Writer
from agent.review.draft import Draft
from agent.review.reviewer import Verdict
from agent.writing import prompts

_LOCAL_TOOLS = (f"{TOOL}calculator", f"{TOOL}clock")


async def check_draft(state: State) -> Update:
    """Review each sentence. After the one repair, drop those that still fail."""
    draft = state.draft
    assert draft
    if not draft.was_repaired:
        await asyncio.to_thread(draft.review)
        await stream_reviewed_text(state, draft)
    detail = "\n".join(map(_describe_verdict, draft.verdicts))
    if draft.declines and not draft.shown.text and not draft.was_repaired:
        return {"detail": "The model found no answer in the passages", "branch": "no_answer"}
    if draft.faults and not draft.was_repaired:
        return {"detail": detail, "branch": "faults"}
    await asyncio.to_thread(draft.finish)
    await stream_reviewed_text(state, draft)
    if draft.shown.text:
        return {
            "answer": _answer(draft),
            "warnings": _warnings(draft),
            "detail": detail,
            "branch": "passed",
        }
    if draft.is_off_topic:
        detail += "\nWhat passed does not answer the question"
    branch = give_up(state)
    return {
        "answer": Answer(status="abstained", review="failed"),
        "warnings": ["model_unchecked"] if branch == "can_quote" else [],
        "detail": detail or "No sentence",
        "branch": branch,
    }


async def repair(writer: Writer, state: State) -> Update:
    """Send the failed sentences back to the model, with the reasons."""
    draft = state.draft
    assert draft
    request = prompts.repair_request(draft.faults, writer.model.prompt_tokens // 4)
    prompt = await writer.prompt(state, after=request)
    try:
        reply = await writer.model.complete(prompt.messages)
    except ModelUnavailable as error:
        reply, detail = Reply("", error.tokens), str(error)
    else:
        detail = f"Sentences sent back to the model: {len(draft.faults)}"
    await asyncio.to_thread(draft.repair, reply.text, cut_short=reply.cut_short)
    return {"tokens": reply.tokens, "detail": detail}


async def stream_reviewed_text(state: State, draft: Draft) -> None:
    """Send the listener the text that has passed review since the last call."""
    if (text := draft.unsent()) and state.listener:
        await state.listener("token", text)


def _answer(draft: Draft) -> Answer:
    was_changed = draft.was_repaired or any(v.moved or v.fault for v in draft.verdicts)
    return Answer(
        answer=draft.shown.text,
        status="answered",
        mode="generated",
        confidence=draft.confidence,
        review="repaired" if was_changed else "passed",
        sources=draft.shown.sources,
    )


def _warnings(draft: Draft) -> list[str]:
    warnings = []
    if any(s.source.startswith(TOOL) and s.source not in _LOCAL_TOOLS for s in draft.shown.sources):
        warnings.append("outside_wiki")
    # A dropped sentence only loses a detail, but a procedure with a step missing can do harm.
    has_steps = any(v.claim.bullet or v.claim.kind == "code" for v in draft.verdicts)
    if has_steps and (draft.faults or draft.is_cut_short):
        warnings.append("steps_dropped")
    return warnings


def _describe_verdict(verdict: Verdict) -> str:
    """The asker can read the trace, so it leaves out the text of a failed sentence."""
    if verdict.fault:
        return f"Stopped a {verdict.claim.kind}: {verdict.fault.partition(': ')[0]}"
    titles = ", ".join(dict.fromkeys(unit.passage.source.title for unit in verdict.support))
    outcome = "Moved to" if verdict.moved else "Supported by"
    return f"{outcome} {titles or 'itself'}: {' '.join(verdict.content.text.split())[:120]}"
