"""The chat model. Importing this takes a second or two, so do it only when one is configured."""

import asyncio
import logging
import os
import re
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any, cast
from urllib.parse import urlsplit

import httpx2
from langchain_core.messages import AIMessageChunk, BaseMessage, ToolMessage, convert_to_messages
from langchain_openai import ChatOpenAI
from pydantic import SecretStr
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt

from agent.llm.breaker import Breaker
from agent.llm.failure import RequestFailure
from agent.llm.http_client import CompatibleClient, carry_provider_fields
from agent.llm.messages import Message, ModelUnavailable, Reply, ToolsRefused, count_prompt
from agent.llm.presets import choose_preset
from agent.llm.stream import StreamedReply
from agent.settings import LlmSettings
from rag.safety.masking import mask_secrets
from storage.errors import ConfigError

logger = logging.getLogger(__name__)

TextListener = Callable[[str], Awaitable[None]]
"""Called with all the text so far. The text can shrink, if its start turns out to be reasoning."""

_ATTEMPTS = 3
_FIRST_BACKOFF_SECONDS = 0.25
_MAX_WAIT_SECONDS = 2.0  # a slower failure, or a longer Retry-After, is not retried
_WHOLE_REPLY_TIMEOUTS = 6  # a whole reply may take this many times llm.timeout_seconds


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
        self._http = CompatibleClient()
        self._chat = ChatOpenAI(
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
        if not self.breaker.allows_request(self._timeout):
            raise ModelUnavailable(f"Not trying again yet. {self.breaker.last_error}")
        retrying = AsyncRetrying(
            retry=retry_if_exception(_is_worth_retrying),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=_backoff,
            reraise=True,
        )
        try:
            reply: Reply = await retrying(
                self._attempt, convert_to_messages(messages), tools, max_tokens, on_text
            )
        except RequestFailure as failure:
            raise self._give_up(failure) from None
        self.breaker.succeeded()
        if not reply.text and not (tools and reply.tool_calls):
            advice = "Raise llm.answer_tokens." if reply.cut_short else "Check llm.base_url."
            message = f"{self.name} at {self.host} sent no answer. {advice}"
            logger.warning("%s", message)
            raise ModelUnavailable(message, tokens=reply.tokens, is_down=False)
        return reply

    async def close(self) -> None:
        await self._http.aclose()

    async def _attempt(
        self,
        messages: Sequence[BaseMessage],
        tools: Sequence[dict[str, Any]],
        max_tokens: int | None,
        on_text: TextListener | None,
    ) -> Reply:
        """Send the request, and send it again at once if a refusal shows how to change it."""
        while True:
            reply = StreamedReply(count_prompt(messages, tools))
            try:
                with carry_provider_fields(messages, reply.provider_fields):
                    await self._read(self._request(messages, tools, max_tokens), reply, on_text)
                return reply.finish()
            except RequestFailure as failure:
                if self._adapt(failure):
                    continue
                if tools:
                    self._raise_if_tools_refused(failure, messages)
                raise

    def _request(
        self,
        messages: Sequence[BaseMessage],
        tools: Sequence[dict[str, Any]],
        max_tokens: int | None,
    ) -> AsyncGenerator[AIMessageChunk]:
        chat = self._chat.bind_tools(tools) if tools else self._chat
        # The limit goes in `extra_body`, since ChatOpenAI renames its own `max_tokens` to
        # `max_completion_tokens`, which not every provider takes.
        limit = {self.preset.limit_field: max_tokens or self.answer_tokens}
        chunks = chat.astream(
            messages,
            stream_usage=self.preset.stream_usage,
            extra_body={**limit, **self.preset.extra_body},
        )
        return cast(AsyncGenerator[AIMessageChunk], chunks)

    async def _read(
        self,
        chunks: AsyncGenerator[AIMessageChunk],
        reply: StreamedReply,
        on_text: TextListener | None,
    ) -> None:
        started = time.monotonic()
        deadline = started + self._timeout * _WHOLE_REPLY_TIMEOUTS
        async with aclosing(chunks):
            while True:
                try:
                    # The socket's timeout is not enough: a server's keep-alive lines reset it.
                    async with asyncio.timeout(min(self._timeout, deadline - time.monotonic())):
                        chunk = await anext(chunks, None)
                    if chunk is None:
                        return
                    reply.add(chunk)
                except Exception as error:  # a malformed reply can raise anything
                    raise RequestFailure(error, time.monotonic() - started, reply) from error
                if reply.is_too_long:
                    return
                if on_text and chunk.text:
                    await on_text(reply.text)

    def _adapt(self, failure: RequestFailure) -> bool:
        """Drop or rename a field that the endpoint refused. True if the preset changed."""
        if not failure.is_refusal:
            return False
        body = failure.body.lower()
        if self.preset.stream_usage and "stream_options" in body:
            self.preset = replace(self.preset, stream_usage=False)
            return True
        wants_new_name = "max_completion_tokens" in body and "max_tokens" in body
        if wants_new_name and self.preset.limit_field == "max_tokens":
            self.preset = replace(self.preset, limit_field="max_completion_tokens")
            return True
        return False

    def _raise_if_tools_refused(
        self, failure: RequestFailure, messages: Sequence[BaseMessage]
    ) -> None:
        mentions_tools = bool(re.search("tool|function", failure.body.lower()))
        # llama.cpp reports that it has no tool support with a 500.
        if failure.is_refusal or (failure.status in (404, 500, 501) and mentions_tools):
            # After a tool result, the endpoint has already shown that it supports tools.
            if mentions_tools and not any(isinstance(each, ToolMessage) for each in messages):
                self.takes_tools = False
            self.breaker.succeeded()
            raise ToolsRefused(f"{self.name} refused a request with tools.") from None

    def _give_up(self, failure: RequestFailure) -> ModelUnavailable:
        """Log the failure and count it in the circuit breaker."""
        body = failure.body.replace(self._key, "[key]") if self._key else failure.body
        message = f"{self.name} at {self.host} {failure.explain(mask_secrets(body)[:200])}"
        if failure.is_refusal:
            self.breaker.succeeded()  # the endpoint is up, and may accept the next request
        else:
            was_slow = failure.timed_out or failure.seconds > _MAX_WAIT_SECONDS
            self.breaker.failed(
                message,
                waited=failure.seconds if was_slow else 0,
                retry_after=failure.retry_after if failure.retry_after > _MAX_WAIT_SECONDS else 0,
            )
        logger.warning("%s", message)
        return ModelUnavailable(message, tokens=failure.partial.tokens)


def _is_worth_retrying(error: BaseException) -> bool:
    """Not once part of a reply has arrived, since the asker may have seen it."""
    return (
        isinstance(error, RequestFailure)
        and error.is_transient
        and not error.partial.output
        and max(error.seconds, error.retry_after) <= _MAX_WAIT_SECONDS
    )


def _backoff(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    retry_after = error.retry_after if isinstance(error, RequestFailure) else 0.0
    return max(retry_after, _FIRST_BACKOFF_SECONDS * 2.0 ** (state.attempt_number - 1))
