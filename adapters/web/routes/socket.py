"""The streamed chat over a WebSocket."""

import asyncio
import time
from contextlib import suppress

from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from pydantic_core import to_json

from adapters.web.callers import Caller, caller_of
from adapters.web.dependencies import ConfigDep, DirectDep, TokensDep
from adapters.web.errors import HttpError, explain, language_of, too_large
from adapters.web.routes.chat import ChatRequest
from adapters.web.streaming import AnswerEvents
from bot.answering.direct import DirectQuestions

router = APIRouter()

_PATH = "/ws/chat"
_BEARER = "bearer"  # a browser cannot set a header, so it offers this subprotocol, then its token


@router.websocket(_PATH)
async def chat(socket: WebSocket, config: ConfigDep, tokens: TokensDep, direct: DirectDep) -> None:
    offered, header = socket.scope["subprotocols"], socket.headers.get("authorization")
    if _BEARER in offered[:-1]:
        header = f"Bearer {offered[offered.index(_BEARER) + 1]}"
    await caller_of(socket, header, config, tokens)
    await socket.accept(_BEARER if _BEARER in offered else None)
    with suppress(WebSocketDisconnect):
        while (frame := await socket.receive())["type"] == "websocket.receive":
            started, failure = time.perf_counter(), None
            try:
                # Again for each message, since a token can be revoked while the socket is open.
                caller = await caller_of(socket, header, config, tokens)
                body = frame.get("bytes") or (frame.get("text") or "").encode()
                request = _parse(body, config.current.limits.request_bytes)
                failure = await _answer(socket, direct, caller, request)
            except WebSocketDisconnect:
                raise
            except Exception as error:
                failure = explain(error, language_of(socket))
                await _send(socket, "error", failure.problem)
            outcome = failure.status if failure else 200
            metrics = socket.app.state.metrics
            metrics.count_request(_PATH, "GET", outcome, time.perf_counter() - started)
            if outcome == 401:
                return await socket.close(status.WS_1008_POLICY_VIOLATION)


def _parse(body: bytes, limit: int) -> ChatRequest:
    if len(body) > limit:
        raise too_large(limit)
    try:
        return ChatRequest.model_validate_json(body)
    except ValidationError as error:
        if not all(each["loc"] for each in error.errors()):
            raise HttpError(422, "invalid", "Send a JSON object with a `message`.") from None
        problems = [{**each, "loc": ("body", *each["loc"])} for each in error.errors()]
        raise RequestValidationError(problems) from None


async def _answer(
    socket: WebSocket, direct: DirectQuestions, caller: Caller, request: ChatRequest
) -> HttpError | None:
    asking = await direct.admit(caller.user, request.message, request.session_id)
    events = AnswerEvents(direct, asking, caller.language, nodes=False)
    try:
        async for event, data in events:
            await _send(socket, event, data)
    finally:
        await asyncio.wait([events.working])
    return events.failure


async def _send(socket: WebSocket, event: str, data: object) -> None:
    await socket.send_text(to_json({"event": event, "data": data}).decode())
