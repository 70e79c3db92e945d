"""The one graph behind overviews, gap pages and skills.

gather -> write -> check -> wait -+-> accepted or rejected
  ^         ^--------+ once       |
  +------------ revise -----------+
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command, interrupt

from agent.curator.drafting import checking, checkpoints, gathering, prompts
from agent.curator.drafting.draft import Draft
from agent.evidence.passage import Passage
from agent.llm.messages import ModelUnavailable
from agent.review.by_model import check_with_model
from agent.review.reviewer import Reviewer
from rag.library import View

if TYPE_CHECKING:
    from agent.llm.model import ChatModel


class Decision(TypedDict):
    action: Literal["accept", "reject", "revise"]
    user: str
    note: str


class _State(TypedDict):
    draft: dict[str, Any]  # plain data, so that a checkpoint outlives changes to the classes


@dataclass
class RunContext:
    """The resources of one run. They are not checkpointed, so a revision reads the wiki again,
    as its own admin may see it."""

    model: "ChatModel"
    reviewer: Reviewer
    view: View
    tokens: int = 0
    passages: dict[int, Passage] = field(default_factory=dict)
    text: str = ""
    attempts: int = 0
    progress: Callable[[str], None] = lambda step: None


_Runtime = Runtime[RunContext]


async def start(draft: Draft, context: RunContext) -> tuple[Draft, bytes]:
    """Run until a person is needed. Returns the draft and the checkpoint to resume from.
    Raises ModelUnavailable."""
    return await _run(InMemorySaver(), _state(draft), context)


async def resume(
    checkpoint: bytes, decision: Decision, context: RunContext | None
) -> tuple[Draft, bytes]:
    """Only a revision needs a context."""
    return await _run(checkpoints.restore(checkpoint), Command(resume=decision), context)


async def _run(saver: InMemorySaver, given: Any, context: Any) -> tuple[Draft, bytes]:
    graph = StateGraph(_State, context_schema=RunContext)
    graph.add_node("gather", _gather)
    graph.add_node("write", _write)
    graph.add_node("check", _check, destinations=("write", "wait"))
    graph.add_node("wait", _wait, destinations=("gather", END))
    graph.add_edge(START, "gather")
    graph.add_edge("gather", "write")
    graph.add_edge("write", "check")
    state = await graph.compile(saver).ainvoke(given, checkpoints.THREAD, context=context)
    return Draft.model_validate(state["draft"]), checkpoints.dump(saver)


def _state(draft: Draft) -> _State:
    return {"draft": draft.model_dump(mode="json")}


async def _gather(state: _State, runtime: _Runtime) -> None:
    draft, context = Draft.model_validate(state["draft"]), runtime.context
    context.progress("gather")
    budget = prompts.passage_budget(context.model.prompt_tokens)
    context.passages = await asyncio.to_thread(gathering.gather, draft, context.view, budget)


async def _write(state: _State, runtime: _Runtime) -> None:
    draft, context = Draft.model_validate(state["draft"]), runtime.context
    faults = draft.problems if context.attempts else []
    context.attempts += 1
    context.progress("repair" if faults else "write")
    if not context.passages:
        return
    messages = prompts.draft_prompt(draft, context.passages, context.model.prompt_tokens, faults)
    try:
        reply = await context.model.complete(messages)
    except ModelUnavailable as error:
        context.tokens += error.tokens
        if not faults:
            raise
        context.text = ""  # a failed repair leaves what had passed
    else:
        context.tokens += reply.tokens
        context.text = reply.text.rpartition("\n")[0] if reply.cut_short else reply.text


async def _check(state: _State, runtime: _Runtime) -> Command[str]:
    draft, context = Draft.model_validate(state["draft"]), runtime.context
    context.progress("check")
    text, passages = context.text, context.passages
    verdicts = await asyncio.to_thread(checking.review, draft, text, passages, context.reviewer)
    verdicts, tokens = await check_with_model(context.model, verdicts)
    context.tokens += tokens
    checked = await asyncio.to_thread(checking.check, draft, text, verdicts, passages, context.view)
    if context.attempts == 1:
        return Command(update=_state(checked), goto="write" if checked.problems else "wait")
    # Some models send only the corrected sentences, where the whole was asked for.
    is_worse = len(checked.body) < len(draft.body) / 2 or draft.is_complete > checked.is_complete
    return Command(update=_state(draft if is_worse else checked), goto="wait")


def _wait(state: _State) -> Command[str]:
    draft = Draft.model_validate(state["draft"])
    decision: Decision = interrupt(draft.id)
    if decision["action"] == "revise":
        draft.notes.append(decision["note"])
        return Command(update=_state(draft), goto="gather")
    draft.state = "accepted" if decision["action"] == "accept" else "rejected"
    draft.decided_by = decision["user"]
    return Command(update=_state(draft), goto=END)
