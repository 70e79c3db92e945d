"""Checking the configured model, for `wikibot doctor`."""

import time

from agent.llm.messages import ToolsRefused
from agent.settings import LlmSettings

_TOOL = {
    "type": "function",
    "function": {
        "name": "ping",
        "description": "Not needed here.",
        "parameters": {"type": "object", "properties": {"text": {"type": "string"}}},
    },
}


async def check_model(llm: LlmSettings) -> str:
    """A one-line report. If the model fails, raises a WikiBotError that says what to fix."""
    if not llm.model:
        return "No language model is configured, so answers are quoted."
    from agent.llm.model import ChatModel

    model = ChatModel(llm)
    messages = [
        {"role": "system", "content": "Reply with one word."},
        {"role": "user", "content": "Say: ready"},
    ]
    started = time.monotonic()
    try:
        try:
            await model.complete(messages, tools=[_TOOL])
            tools = "accepts tools"
        except ToolsRefused:
            await model.complete(messages)
            tools = "refuses tools, so it will answer without research"
    finally:
        await model.close()
    return (
        f"{model.name} at {model.host} answered in {time.monotonic() - started:.1f} s and {tools}. "
        f"Prompts are fitted to {model.preset.context_tokens} tokens."
    ) + "".join(f" It {reason}." for reason in model.adaptations)
