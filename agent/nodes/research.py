"""The nodes that run tools: the model's tool loop, and calls that an admin has approved."""

import json

from langchain_core.messages import ToolMessage

from agent.answer import Answer
from agent.llm.messages import ModelUnavailable, ToolCall, ToolsRefused, clip, count_prompt
from agent.nodes.fallback import model_unavailable
from agent.nodes.quoted import describe_quotes
from agent.nodes.state import Branch, State, Update
from agent.nodes.writer import Writer
from agent.tools.tool import Tool
from agent.writing import prompts
from agent.writing.research import MOST_CALLS, MOST_STEPS, Research


async def research(writer: Writer, state: State) -> Update:
    """One turn of the tool loop: the model calls tools, or answers."""
    model, transcript = writer.model, state.research.transcript
    tools = await _available_tools(writer, state)
    state.research.steps += 1
    declarations = [tool.declaration for tool in tools.values()]
    budget = model.prompt_tokens - count_prompt([], declarations)
    if count_prompt(transcript) > budget - model.prompt_tokens // 2:
        return {"detail": "The context has no room for more research", "branch": "ready"}
    prompt = await writer.prompt(state, prompts.MAY_RESEARCH, transcript, budget)
    try:
        # Not streamed to the asker, because text that comes before a tool call is not an answer.
        reply = await model.complete(prompt.messages, tools=declarations)
    except ToolsRefused as error:
        return {"detail": str(error), "branch": "ready"}
    except ModelUnavailable as error:
        return model_unavailable(state, error)
    if not reply.tool_calls:
        return writer.submit_draft(writer.new_draft(state, prompt), reply)
    assert reply.message
    transcript.append(reply.message)
    lines = []
    for position, call in enumerate(reply.tool_calls):
        result = "Error: too many calls at once."
        if position < MOST_CALLS:
            result = await state.research.call(call, tools, state.question, state.view)
            lines.append(_describe_call(call, result))
        content = clip(result, model.prompt_tokens // 10)
        transcript.append(ToolMessage(content, tool_call_id=call.id))
    branch = _after_calls(state.research)
    return {"tokens": reply.tokens, "detail": "\n".join(lines), "branch": branch}


async def run_approved_calls(writer: Writer, state: State) -> Update:
    """Run exactly the calls that an admin saw, without asking the model again."""
    tools = await _available_tools(writer, state)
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


async def _available_tools(writer: Writer, state: State) -> dict[str, Tool]:
    tools, all_servers_answered = await writer.toolbox.tools()
    state.research.tool_failed |= not all_servers_answered
    return tools


def _after_calls(progress: Research) -> Branch:
    if progress.pending_call:  # nothing more happens until an admin decides
        return "no_answer"
    return "needs_tools" if progress.steps < MOST_STEPS and not progress.is_stuck else "ready"


def _describe_call(call: ToolCall, result: str) -> str:
    return f"{call.name[:64]}({call.arguments[:200]}): {' '.join(result.split())[:300]}"
