"""What goes to a model and what comes back, free of any client library."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from storage.errors import WikiBotError

Message = dict[str, Any]
"""In the chat completions format: `role`, `content` and, around tools, more."""


class ModelUnavailable(WikiBotError):
    """The model gave no usable reply."""

    def __init__(self, message: str, *, tokens: int = 0, is_down: bool = True) -> None:
        super().__init__(message)
        self.tokens = tokens  # spent all the same
        self.is_down = is_down  # false if it answered, with nothing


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
    # The reply as the next request must repeat it, reasoning and signatures included.
    message: Message = field(default_factory=dict, repr=False)


def count_tokens(text: str) -> int:
    """An estimate that errs high, since each model has a tokenizer of its own."""
    short = len(re.findall(r"[^A-Za-z\s]", text))  # digits, punctuation and other scripts
    wide = len(re.findall(r"[^\x00-\u07ff]", text))
    return math.ceil((len(text) - short) / 3.8 + short * 0.9 + wide * 0.5)


def count_prompt(messages: Sequence[Message], tools: Sequence[dict[str, Any]] = ()) -> int:
    total = count_tokens(json.dumps(tools, ensure_ascii=False)) if tools else 0
    for message in messages:
        total += 5 + count_tokens(message["content"] + message.get("reasoning_content", ""))
        for call in message.get("tool_calls", ()):
            total += 15 + count_tokens(call["function"]["arguments"])
    return total


def clip(text: str, tokens: int) -> str:
    """The start of the text that fits."""
    while (size := count_tokens(text)) > max(tokens, 0):
        text = text[: max(0, min(len(text) - 1, len(text) * tokens // size))]
    return text
