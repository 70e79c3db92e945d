"""Counting and timing requests."""

import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bot.telemetry.metrics import Metrics

_METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS")


class Measuring:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), None

        async def send_tracked(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, send_tracked)
        finally:
            if status:
                # Labels come from fixed sets, since a caller can send any path or method.
                self._metrics.count_request(
                    getattr(scope.get("route"), "path", "other"),
                    scope["method"] if scope["method"] in _METHODS else "other",
                    scope.get("outcome", status),
                    time.perf_counter() - started,
                )
