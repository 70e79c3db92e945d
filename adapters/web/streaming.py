"""One answer as server-sent events."""

import asyncio
from collections.abc import AsyncIterator

from fastapi import Request
from pydantic_core import to_json
from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.background import BackgroundTask

from adapters.web.errors import explain, language_of
from adapters.web.rendering import render, render_answer
from bot.answering.asking import Asking
from bot.answering.direct import DirectQuestions

_KEEP_ALIVE_SECONDS = 10
_NEWLINE = "\n"  # clients split events at "\n\n", and the library's default is "\r\n"
_ANY_MARK = range(1, 100)  # the sources come last, and streamed text has passed review


def stream_answer(
    request: Request, direct: DirectQuestions, asking: Asking, *, nodes: bool
) -> EventSourceResponse:
    events: asyncio.Queue[ServerSentEvent | None] = asyncio.Queue()
    streamed = ""

    def send(event: str, **data: object) -> None:
        events.put_nowait(ServerSentEvent(to_json(data).decode(), event=event, sep=_NEWLINE))

    async def listen(kind: str, text: str) -> None:
        nonlocal streamed
        if kind == "progress":
            send("progress", step=text, session_id=asking.session_id)
        elif text:
            streamed += text
            send("token", text=text, **({"nodes": render(streamed, _ANY_MARK)} if nodes else {}))

    async def work() -> None:
        try:
            await listen("progress", "guard")
            answer = await direct.answer(asking, listen)
            if answer.answer.startswith(streamed):
                await listen("token", answer.answer[len(streamed) :])
            send("sources", sources=answer.sources)
            send("done", **dict(answer), **({"nodes": render_answer(answer)} if nodes else {}))
        except Exception as error:
            failure = explain(error, language_of(request))
            request.scope["outcome"] = failure.status  # for the metrics: 200 has been sent
            send("error", **dict(failure.problem))
        finally:
            events.put_nowait(None)

    async def body() -> AsyncIterator[ServerSentEvent]:
        while event := await events.get():
            yield event

    # The question has been charged, so it is answered and stored even if the caller leaves.
    working = asyncio.create_task(work())
    return EventSourceResponse(
        body(),
        ping=_KEEP_ALIVE_SECONDS,
        sep=_NEWLINE,
        background=BackgroundTask(asyncio.wait, [working]),
    )
