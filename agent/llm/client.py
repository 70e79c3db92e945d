"""langchain-openai, made to keep what some providers need and to bear what others send."""

import json
from typing import Any

import httpx2
import openai
from langchain_core.language_models import LanguageModelInput
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai import ChatOpenAI

DELTA = "delta"


class PortableChat(ChatOpenAI):
    """ChatOpenAI drops DeepSeek's `reasoning_content` and Gemini's `extra_content` both ways,
    and both providers refuse a tool loop without them."""

    def _get_request_payload(
        self, input_: LanguageModelInput, *, stop: list[str] | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        messages = kwargs.pop("verbatim_messages")
        return {**super()._get_request_payload(input_, stop=stop, **kwargs), "messages": messages}

    def _convert_chunk_to_generation_chunk(
        self,
        chunk: dict[str, Any],
        default_chunk_class: type,
        base_generation_info: dict[str, Any] | None,
    ) -> ChatGenerationChunk | None:
        generation = super()._convert_chunk_to_generation_chunk(
            chunk, default_chunk_class, base_generation_info
        )
        if generation and chunk.get("choices"):
            # As a string, because LangChain adds up the chunks and cannot add every type.
            generation.message.additional_kwargs[DELTA] = json.dumps(chunk["choices"][0]["delta"])
        return generation


class AlwaysStreaming(openai.DefaultAsyncHttpxClient):
    """Some servers ignore `stream` and send one JSON reply, which would read as an empty stream."""

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        response = await super().send(request, **options)
        if not response.is_success or "json" not in response.headers.get("content-type", ""):
            return response
        try:
            body = json.loads(await response.aread())
            choice = body["choices"][0]
            choice["delta"] = choice.pop("message")
            choice["finish_reason"] = choice.get("finish_reason") or "stop"
        except (ValueError, LookupError, TypeError, AttributeError):
            return response
        return httpx2.Response(
            200,
            headers={"content-type": "text/event-stream"},
            content=f"data: {json.dumps(body)}\n\ndata: [DONE]\n\n",
            request=request,
        )
