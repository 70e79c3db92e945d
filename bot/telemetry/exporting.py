"""Sending finished turns to the metrics, and to OpenTelemetry if it is configured."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from bot.telemetry.metrics import Metrics
from bot.telemetry.observers import TurnObservers

_ENDPOINT_VARIABLES = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")


@asynccontextmanager
async def exporting(observers: TurnObservers, metrics: Metrics) -> AsyncIterator[None]:
    async with AsyncExitStack() as stack:
        stack.enter_context(observers.subscribed(metrics.count_turn))
        wanted = os.environ.get("OTEL_TRACES_EXPORTER") != "none"
        if wanted and any(map(os.environ.get, _ENDPOINT_VARIABLES)):
            from bot.telemetry.spans import SpanExport

            spans = SpanExport()
            stack.push_async_callback(asyncio.to_thread, spans.close)
            stack.enter_context(observers.subscribed(spans.export))
        yield
