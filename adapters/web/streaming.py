"""One answer as server-sent events."""

import asyncio
from collections.abc import AsyncIterator

from fastapi import Request
from fastapi.responses import StreamingResponse
from pydantic_core import to_json
from starlette.background import BackgroundTask

from adapters.web.errors import explain, language_of
from adapters.web.rendering import render, render_answer
from bot.answering import direct
from bot.answering.questions import Asking
from bot.services import Services

_KEEP_ALIVE_SECONDS = 10
_ANY_MARK = range(1, 100)  # the sources come last, and streamed text has passed review


def stream_answer(
    request: Request, services: Services, asking: Asking, *, nodes: bool
) -> StreamingResponse:
    events: asyncio.Queue[bytes | None] = asyncio.Queue()
    streamed = ""

    def send(event: str, **data: object) -> None:
        events.put_nowait(b"event: %b\ndata: %b\n\n" % (event.encode(), to_json(data)))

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
            answer = await direct.answer(services, asking, listen)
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

    async def body() -> AsyncIterator[bytes]:
        while True:
            try:
                event = await asyncio.wait_for(events.get(), _KEEP_ALIVE_SECONDS)
            except TimeoutError:
                event = b": working\n\n"
            if event is None:
                return
            yield event

    # It has been charged for, so it is finished and stored even if the caller leaves.
    working = asyncio.create_task(work())
    return StreamingResponse(
        body(),
        media_type="text/event-stream",
        headers={"X-Accel-Buffering": "no"},
        background=BackgroundTask(asyncio.wait, [working]),
    )
