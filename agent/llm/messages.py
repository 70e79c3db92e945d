"""Requests, replies and errors, and estimating their size in tokens. Quick to import."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

from storage.errors import WikiBotError

if TYPE_CHECKING:
    from langchain_core.messages import AIMessage, BaseMessage

Message: TypeAlias = "BaseMessage | dict[str, str]"
"""A LangChain message, or a dict of `role` and `content`."""


class ModelUnavailable(WikiBotError):
    """The model gave no usable reply."""

    def __init__(self, message: str, *, tokens: int = 0, is_down: bool = True) -> None:
        super().__init__(message)
        self.tokens = tokens  # used by the failed request
        self.is_down = is_down  # false if the endpoint works but sent an empty reply


class ToolsRefused(ModelUnavailable):
    """The endpoint would not take a request with tools. One without may still work."""


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # JSON, as the model wrote it


@dataclass(frozen=True)
class Reply:
    text: str  # without reasoning
    tokens: int  # of the prompt and the reply
    cut_short: bool = False
    tool_calls: tuple[ToolCall, ...] = ()
    # The reply as the next request of a tool loop must repeat it, reasoning included.
    message: "AIMessage | None" = field(default=None, repr=False)
    was_filtered: bool = False  # it is the provider's content filter that cut it short


def count_tokens(text: str) -> int:
    """An estimate that errs high, since each model has a tokenizer of its own."""
    dense = len(re.findall(r"[^A-Za-z\s]", text))  # digits, punctuation and other scripts
    wide = len(re.findall(r"[^\x00-\u07ff]", text))  # three or more bytes in UTF-8, such as CJK
    return math.ceil((len(text) - dense) / 3.8 + dense * 0.9 + wide * 0.5)


def count_prompt(messages: Sequence[Message], tools: Sequence[dict[str, Any]] = ()) -> int:
    total = count_tokens(json.dumps(tools, ensure_ascii=False)) if tools else 0
    return total + sum(5 + _count_message(message) for message in messages)


def _count_message(message: Message) -> int:
    if isinstance(message, dict):
        return count_tokens(message["content"])
    from langchain_core.messages import AIMessage

    total = count_tokens(message.text + message.additional_kwargs.get("reasoning_content", ""))
    if isinstance(message, AIMessage):
        arguments = [json.dumps(call["args"], ensure_ascii=False) for call in message.tool_calls]
        arguments += [call["args"] or "" for call in message.invalid_tool_calls]
        total += sum(15 + count_tokens(each) for each in arguments)
    return total


def clip(text: str, tokens: int) -> str:
    """The start of the text, cut to at most this many tokens."""
    while (size := count_tokens(text)) > max(tokens, 0):
        text = text[: max(0, min(len(text) - 1, len(text) * tokens // size))]
    return text
