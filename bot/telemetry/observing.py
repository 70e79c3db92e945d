"""Connecting metrics and traces to a bot."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from bot.app import Bot
from bot.telemetry.metrics import Metrics

_ENDPOINT_VARIABLES = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")


@asynccontextmanager
async def observing(bot: Bot) -> AsyncIterator[Metrics]:
    metrics = Metrics(bot)
    observers = [metrics.count_turn]
    async with AsyncExitStack() as stack:
        wanted = os.environ.get("OTEL_TRACES_EXPORTER") != "none"
        if wanted and any(map(os.environ.get, _ENDPOINT_VARIABLES)):
            from bot.telemetry.spans import SpanExport

            spans = SpanExport()
            stack.push_async_callback(asyncio.to_thread, spans.close)
            observers.append(spans.export)
        for observer in observers:
            bot.services.observers.append(observer)
            stack.callback(bot.services.observers.remove, observer)
        yield metrics
