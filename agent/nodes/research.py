"""The nodes that run tools: the model's tool loop, and calls that an admin has approved."""

import json

from langchain_core.messages import ToolMessage

from agent.answer import Answer
from agent.llm.messages import ToolCall, clip, count_prompt
from agent.nodes.quoted import describe_quotes
from agent.nodes.state import State, Update
from agent.nodes.writer import Writer
from agent.writing.research import MOST_CALLS
from agent.writing.selection import MOST_READ


async def research(writer: Writer, state: State) -> Update:
    """Run the tool calls of the model's last reply."""
    progress, reply = state.research, state.research.request
    assert reply and reply.message
    tools = await writer.tools(state)
    progress.steps += 1
    progress.transcript.append(reply.message)
    longest, calls = writer.model.prompt_tokens // 10, min(len(reply.tool_calls), MOST_CALLS)
    # The calls and their results take their place in the next prompt from the passages.
    room = progress.room - count_prompt([reply.message]) - calls * (longest + 10)
    lines = []
    for position, call in enumerate(reply.tool_calls):
        result = "Error: too many calls at once."
        if position < MOST_CALLS:
            share = min(room, MOST_READ) // calls
            result = await progress.call(call, tools, state.question, state.view, room=share)
            lines.append(_describe_call(call, result))
        progress.transcript.append(ToolMessage(clip(result, longest), tool_call_id=call.id))
    # After a call that needs approval, nothing more happens until an admin decides.
    return {"detail": "\n".join(lines), "branch": "no_answer" if progress.pending_call else "ready"}


async def run_approved_calls(writer: Writer, state: State) -> Update:
    """Run exactly the calls that an admin saw, without asking the model again."""
    tools = await writer.tools(state)
    lines = []
    for key in state.question.approved_calls:
        call = ToolCall("approved", *json.loads(key))
        result = await state.research.call(
            call, tools, state.question, state.view, is_approved=True
        )
        lines.append(f"Approved: {_describe_call(call, result)}")
    state.research.tool_failed |= not state.research.passages
    return {"detail": "\n".join(lines), "branch": "ran" if state.research.passages else "failed"}


async def show_results(state: State) -> Update:
    """Answer with what the approved calls returned, unchanged."""
    sources = [
        passage.source.model_copy(update={"n": n, "snippet": passage.markdown})
        for n, passage in enumerate(state.research.passages.values(), 1)
    ]
    text = "\n\n".join(f"{source.snippet} [{source.n}]" for source in sources)
    return {
        "answer": Answer(answer=text, status="answered", confidence=1.0, sources=sources),
        "warnings": ["outside_wiki"],
        "detail": describe_quotes(sources),
    }


def _describe_call(call: ToolCall, result: str) -> str:
    return f"{call.name[:64]}({call.arguments[:200]}): {' '.join(result.split())[:300]}"
