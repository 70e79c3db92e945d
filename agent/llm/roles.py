"""Arranging messages for a chat template that is strict about their roles."""

from collections.abc import Sequence
from typing import Literal

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    merge_message_runs,
)

Roles = Literal["any", "alternating", "no_system"]
"""`alternating` is one system message, then user and assistant in turn. `no_system` is the same
with the instructions at the top of the first user message."""


def arrange(messages: Sequence[BaseMessage], roles: Roles) -> list[BaseMessage]:
    if roles == "any":
        return list(messages)
    opening = SystemMessage if roles == "alternating" else HumanMessage
    arranged: list[BaseMessage] = [
        opening(each.text) for each in messages if isinstance(each, SystemMessage)
    ]
    for message in messages:
        last = arranged[-1] if arranged else None
        if isinstance(message, AIMessage) and isinstance(last, SystemMessage | None):
            arranged.append(HumanMessage("Go on."))
        elif isinstance(message, HumanMessage) and isinstance(last, ToolMessage):
            arranged.append(AIMessage("Noted."))  # a tool's result does not end its turn
        if not isinstance(message, SystemMessage):
            arranged.append(message)
    merged: list[BaseMessage] = merge_message_runs(arranged, chunk_separator="\n\n")
    return merged
