"""Adding up the chunks of a streamed reply."""

import json
from dataclasses import dataclass, field
from typing import Any

from agent.llm.messages import Message, Reply, ToolCall, count_tokens
from agent.llm.reasoning import without_reasoning


@dataclass
class Stream:
    prompt_tokens: int
    content: str = ""
    reasoning: str = ""
    calls: list[dict[str, Any]] = field(default_factory=list)
    reported_tokens: int = 0
    cut_short: bool = False
    _by_index: dict[int, dict[str, Any]] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return without_reasoning(self.content)

    @property
    def size(self) -> int:
        arguments = sum(len(call["function"]["arguments"]) for call in self.calls)
        return len(self.content) + len(self.reasoning) + arguments

    @property
    def tokens(self) -> int:
        if self.reported_tokens or not self.size:
            return self.reported_tokens
        calls = json.dumps(self.calls) if self.calls else ""
        return self.prompt_tokens + count_tokens(self.content + self.reasoning + calls)

    def add(self, delta: dict[str, Any]) -> None:
        content = delta.get("content") or ""
        if isinstance(content, list):  # Mistral sends text and thinking as typed blocks
            content = "".join(block["text"] for block in content if block.get("type") == "text")
        self.content += content
        self.reasoning += delta.get("reasoning_content") or ""
        for part in delta.get("tool_calls") or ():
            self._add_call(part)

    def reply(self) -> Reply:
        message: Message = {"role": "assistant", "content": self.text}
        if self.calls:
            message["tool_calls"] = self.calls
            if self.reasoning:
                message["reasoning_content"] = self.reasoning
        calls = tuple(ToolCall(call["id"], **call["function"]) for call in self.calls)
        return Reply(self.text.strip(), self.tokens, self.cut_short, calls, message)

    def _add_call(self, part: dict[str, Any]) -> None:
        # Gemini gives every call the same index, or none, so a new id also starts a call.
        index = part.get("index") or 0
        call = self._by_index.get(index)
        if call is None or (part.get("id") and part["id"] != call["id"]):
            call = self._by_index[index] = {
                "id": part.get("id") or f"call{len(self.calls):05}",
                "type": "function",
                "function": {"name": "", "arguments": ""},
            }
            self.calls.append(call)
        function = part.get("function") or {}
        arguments = function.get("arguments") or ""
        call["function"]["name"] = function.get("name") or call["function"]["name"]
        call["function"]["arguments"] += (
            arguments if isinstance(arguments, str) else json.dumps(arguments)
        )
        if part.get("extra_content"):
            call["extra_content"] = part["extra_content"]
