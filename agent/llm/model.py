"""The chat model. Importing this takes a second or two, so do it only when one is configured."""

import asyncio
import json
import logging
import os
import re
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai
from pydantic import SecretStr

from agent.llm.breaker import Breaker
from agent.llm.client import DELTA, AlwaysStreaming, PortableChat
from agent.llm.messages import Message, ModelUnavailable, Reply, ToolsRefused, count_prompt
from agent.llm.presets import choose_preset
from agent.llm.stream import Stream
from agent.settings import LlmSettings
from rag.safety.masking import mask_secrets
from storage.errors import ConfigError

logger = logging.getLogger(__name__)

TextListener = Callable[[str], Awaitable[None]]
"""Hears all the text so far. It can shrink, when what came first turns out to be reasoning."""

_BACKOFF_SECONDS = (0.25, 0.5)
_LONGEST_RETRY_AFTER = 2.0
_WHOLE_REPLY_TIMEOUTS = 6  # a reply that keeps trickling ends after this many timeouts
_LONGEST_REPLY = 60_000  # characters, for a server that ignores the token limit


class ChatModel:
    def __init__(self, settings: LlmSettings) -> None:
        if not settings.model:
            raise ConfigError("No language model is configured. Set llm.model.")
        self.name = settings.model
        self.preset = choose_preset(settings)
        self.host = urlsplit(self.preset.base_url).netloc.rpartition("@")[2]
        self.answer_tokens = min(settings.answer_tokens, self.preset.context_tokens // 4)
        self.prompt_tokens = self.preset.context_tokens - self.answer_tokens
        self.takes_tools = True
        self.breaker = Breaker()
        self._timeout = settings.timeout_seconds
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        self._http = AlwaysStreaming()
        self._chat = PortableChat(
            model=self.name,
            base_url=self.preset.base_url,
            api_key=SecretStr(self._key or "none"),
            temperature=settings.temperature,
            timeout=httpx2.Timeout(self._timeout, connect=min(self._timeout, 5)),
            stream_chunk_timeout=None,
            max_retries=0,
            use_responses_api=False,
            http_async_client=self._http,
        )

    async def complete(
        self,
        messages: Sequence[Message],
        *,
        tools: Sequence[dict[str, Any]] = (),
        max_tokens: int | None = None,
        on_text: TextListener | None = None,
    ) -> Reply:
        """A reply with text or tool calls and no reasoning. Raises ModelUnavailable."""
        if self.preset.needs_key and not self._key:
            raise ModelUnavailable(f"{self.host} needs a key. Set OPENAI_API_KEY.")
        if not self.breaker.admits(self._timeout):
            raise ModelUnavailable(f"Not trying again yet. {self.breaker.cause}")
        pauses = iter(_BACKOFF_SECONDS)
        while True:
            stream = Stream(count_prompt(messages, tools))
            started = time.monotonic()
            try:
                await self._read(stream, messages, tools, max_tokens, on_text)
                break
            except _Failure as failure:
                if self._adapt(failure, messages, tools):
                    continue
                pause = next(pauses, None) if failure.is_passing and not stream.size else None
                waited = time.monotonic() - started
                if pause is None or max(waited, failure.retry_after) > _LONGEST_RETRY_AFTER:
                    raise self._give_up(failure, stream, waited) from None
                await asyncio.sleep(max(pause, failure.retry_after))
        self.breaker.succeeded()
        reply = stream.reply()
        if not reply.text and not (tools and reply.tool_calls):
            cure = "Raise llm.answer_tokens." if reply.cut_short else "Check llm.base_url."
            message = f"{self.name} at {self.host} sent no answer. {cure}"
            logger.warning("%s", message)
            raise ModelUnavailable(message, tokens=reply.tokens, is_down=False)
        return reply

    async def close(self) -> None:
        await self._http.aclose()

    async def _read(
        self,
        stream: Stream,
        messages: Sequence[Message],
        tools: Sequence[dict[str, Any]],
        max_tokens: int | None,
        on_text: TextListener | None,
    ) -> None:
        limit = {self.preset.limit_field: max_tokens or self.answer_tokens}
        options: dict[str, Any] = {
            "verbatim_messages": list(messages),
            "stream_usage": self.preset.stream_usage,
            "extra_body": {**limit, **self.preset.extra_body},
            **({"tools": list(tools)} if tools else {}),
        }
        chunks: Any = self._chat.astream("", **options)
        deadline = time.monotonic() + self._timeout * _WHOLE_REPLY_TIMEOUTS
        async with aclosing(chunks):
            while True:
                heard = len(stream.content)
                try:
                    # Not left to the socket, which a server's keep-alive lines would satisfy.
                    async with asyncio.timeout(min(self._timeout, deadline - time.monotonic())):
                        chunk = await anext(chunks, None)
                    if chunk is None:
                        return
                    _take(chunk, stream)
                except Exception as error:  # a reply of the wrong shape can raise anything
                    raise _Failure(error) from error
                if stream.size > _LONGEST_REPLY:
                    stream.cut_short = True
                    return
                if on_text and len(stream.content) > heard:
                    await on_text(stream.text)

    def _adapt(
        self, failure: "_Failure", messages: Sequence[Message], tools: Sequence[dict[str, Any]]
    ) -> bool:
        """Learn from a refusal. True if the request is worth sending again in its new form."""
        said = failure.said.lower()
        if failure.is_refusal and self.preset.stream_usage and "stream_options" in said:
            self.preset = replace(self.preset, stream_usage=False)
            return True
        wants_new_name = "max_completion_tokens" in said and "max_tokens" in said
        if failure.is_refusal and wants_new_name and self.preset.limit_field == "max_tokens":
            self.preset = replace(self.preset, limit_field="max_completion_tokens")
            return True
        # llama.cpp says that it has no tools with a 500.
        names_tools = bool(re.search("tool|function", said))
        if tools and (failure.is_refusal or (failure.status in (404, 500, 501) and names_tools)):
            if names_tools and not any(message["role"] == "tool" for message in messages):
                self.takes_tools = False
            self.breaker.succeeded()
            raise ToolsRefused(f"{self.name} refused a request with tools.") from None
        return False

    def _give_up(self, failure: "_Failure", stream: Stream, waited: float) -> ModelUnavailable:
        said = failure.said.replace(self._key, "[key]") if self._key else failure.said
        message = f"{self.name} at {self.host} {failure.explain(mask_secrets(said)[:200])}"
        if failure.is_refusal:
            self.breaker.succeeded()  # it is there, and may take the next question
        else:
            slow = failure.timed_out or waited > _LONGEST_RETRY_AFTER
            retry_after = failure.retry_after if failure.retry_after > _LONGEST_RETRY_AFTER else 0
            self.breaker.failed(message, waited=waited if slow else 0, retry_after=retry_after)
        logger.warning("%s", message)
        return ModelUnavailable(message, tokens=stream.tokens)


def _take(chunk: Any, stream: Stream) -> None:
    stream.add(json.loads(chunk.additional_kwargs.get(DELTA, "{}")))
    if chunk.usage_metadata:
        stream.reported_tokens = max(stream.reported_tokens, chunk.usage_metadata["total_tokens"])
    if chunk.response_metadata.get("finish_reason") in ("length", "content_filter"):
        stream.cut_short = True


class _Failure(Exception):
    """One failed request, whatever the client raised."""

    def __init__(self, error: Exception) -> None:
        self.status: int | None = getattr(error, "status_code", None)
        self.said = " ".join(str(getattr(error, "body", None) or "").split())
        self.timed_out = isinstance(
            error, TimeoutError | openai.APITimeoutError | httpx2.TimeoutException
        )
        self.unreachable = isinstance(error, openai.APIConnectionError | httpx2.TransportError)
        self.is_refusal = self.status in (400, 413, 422)
        busy = self.status in (408, 429) or (self.status or 0) >= 500
        self.is_passing = (busy or self.unreachable) and not self.timed_out
        response = error.response if isinstance(error, openai.APIStatusError) else None
        seconds = response.headers.get("retry-after", "") if response is not None else ""
        self.retry_after = float(seconds) if re.fullmatch(r"\d+(\.\d+)?", seconds) else 0.0

    def explain(self, said: str) -> str:
        if self.timed_out:
            return "did not answer in time. Check the server, or raise llm.timeout_seconds."
        if self.unreachable:
            return "cannot be reached. Check llm.base_url and that the server is running."
        if self.status in (401, 403):
            return f"refused the key (HTTP {self.status}). Check OPENAI_API_KEY."
        if self.status == 404:
            return f"was not found: {said} Check llm.model, and whether llm.base_url needs /v1."
        if self.status == 429:
            return "is over its rate limit or quota (HTTP 429). Check your plan."
        if self.is_refusal:
            return f"refused the request: {said} Check llm.provider and llm.context_tokens."
        if self.status:
            return f"failed with HTTP {self.status}. Check the server's log."
        return "sent something that is no chat completion. Check llm.base_url."
