"""The HTTP client given to ChatOpenAI. It handles the provider quirks that ChatOpenAI cannot.

ChatOpenAI supports OpenAI's own format only. It drops other fields in both directions, reads a
plain JSON reply as an empty stream, and relies on each tool call having an index of its own.
"""

import json
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import httpx2
import openai
from langchain_core.messages import BaseMessage

_EVENT_STREAM = {"content-type": "text/event-stream"}


@dataclass
class ProviderFields:
    """What one reply held that ChatOpenAI drops. DeepSeek and Gemini refuse the next request of
    a tool loop unless it repeats these, so they are kept in the message's `additional_kwargs`."""

    reasoning_content: str = ""  # DeepSeek's
    extra_content: dict[str, Any] = field(default_factory=dict)  # Gemini's, by tool call id
    reasoning: str = ""  # Ollama's and vLLM's, which is not sent back


# ChatOpenAI passes nothing of ours to its HTTP client, and concurrent requests share the client.
_exchange: ContextVar[tuple[Sequence[BaseMessage], ProviderFields]] = ContextVar("exchange")


@contextmanager
def carry_provider_fields(messages: Sequence[BaseMessage], reply: ProviderFields) -> Iterator[None]:
    """Around one request: send the fields that `messages` hold, and collect the reply's."""
    token = _exchange.set((messages, reply))
    try:
        yield
    finally:
        _exchange.reset(token)


class CompatibleClient(openai.DefaultAsyncHttpxClient):
    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        messages, fields = _exchange.get()
        response = await super().send(_with_provider_fields(request, messages), **options)
        if not response.is_success:
            return response
        stream = _StandardStream(response, fields)
        return httpx2.Response(200, headers=_EVENT_STREAM, stream=stream, request=request)


def _with_provider_fields(
    request: httpx2.Request, messages: Sequence[BaseMessage]
) -> httpx2.Request:
    body = json.loads(request.content)
    for sent, message in zip(body["messages"], messages, strict=True):
        if reasoning := message.additional_kwargs.get("reasoning_content"):
            sent["reasoning_content"] = reasoning
        for call in sent.get("tool_calls", ()):
            if extra := message.additional_kwargs.get("extra_content", {}).get(call["id"]):
                call["extra_content"] = extra
    headers = {name: value for name, value in request.headers.items() if name != "content-length"}
    return httpx2.Request(
        request.method, request.url, headers=headers, json=body, extensions=request.extensions
    )


class _StandardStream(httpx2.AsyncByteStream):
    """A provider's reply, rewritten as the events that OpenAI would have sent."""

    def __init__(self, response: httpx2.Response, fields: ProviderFields) -> None:
        self._response = response
        self._fields = fields
        self._id_by_index: dict[int, str] = {}
        self._named_calls: set[str] = set()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        if completion := await _whole_reply(self._response):
            yield self._event(completion)
            return
        self._response.headers.update(_EVENT_STREAM)  # EventSource rejects any other label
        async for event in httpx2.EventSource(self._response):
            if event.data.startswith("[DONE]"):
                yield b"data: [DONE]\n\n"
            elif event.data:
                yield self._event(json.loads(event.data))

    async def aclose(self) -> None:
        await self._response.aclose()

    def _event(self, chunk: dict[str, Any]) -> bytes:
        for choice in chunk.get("choices") or ():
            self._standardise_delta(choice.get("delta") or {})
        return f"data: {json.dumps(chunk)}\n\n".encode()

    def _standardise_delta(self, delta: dict[str, Any]) -> None:
        self._fields.reasoning_content += delta.get("reasoning_content") or ""
        if isinstance(thought := delta.get("reasoning"), str):
            self._fields.reasoning += thought
        if isinstance(blocks := delta.get("content"), list):  # Mistral's text and thinking blocks
            delta["content"] = "".join(b["text"] for b in blocks if b.get("type") == "text")
        for part in delta.get("tool_calls") or ():
            self._standardise_call(part)

    def _standardise_call(self, part: dict[str, Any]) -> None:
        # LangChain joins the parts that agree in index and id. Gemini gives every call the same
        # index, or none, so a part without an id gets that of the latest call at its index.
        index = part["index"] = part.get("index") or 0
        call_id = part.get("id") or self._id_by_index.get(index) or f"call{index:05}"
        part["id"] = self._id_by_index[index] = call_id
        function = part["function"] = part.get("function") or {}
        if call_id in self._named_calls:
            function["name"] = None  # LangChain would append a repeated name to the first
        elif function.get("name"):
            self._named_calls.add(call_id)
        if not isinstance(function.get("arguments"), str | None):
            function["arguments"] = json.dumps(function["arguments"])
        if part.get("extra_content"):
            self._fields.extra_content[call_id] = part["extra_content"]


async def _whole_reply(response: httpx2.Response) -> dict[str, Any] | None:
    """The reply as one chunk, if the server ignored `stream` and sent a JSON object."""
    is_json = "json" in response.headers.get("content-type", "")
    if not is_json or not (await response.aread()).lstrip().startswith(b"{"):
        return None
    completion: dict[str, Any] = response.json()
    choice = completion["choices"][0]
    choice["delta"] = choice.pop("message")
    choice["finish_reason"] = choice.get("finish_reason") or "stop"
    return completion
