"""OpenTelemetry: a trace for each question, with timings and no text."""

import os

from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.id_generator import RandomIdGenerator
from opentelemetry.trace import set_span_in_context

from bot.telemetry.tracing import trace_id
from storage.conversations.tables import Turn


class _QuestionIds(RandomIdGenerator):
    """Uses the answer's id as the trace id, so one id finds the answer, its logs and its trace."""

    def generate_trace_id(self) -> int:
        name = trace_id.get()
        return int(name, 16) if name else super().generate_trace_id()


class SpanExport:
    """The provider is private, since libraries put what people asked into the global one."""

    def __init__(self) -> None:
        resource = Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME", "wikibot")})
        self._provider = TracerProvider(
            resource=resource, id_generator=_QuestionIds(), shutdown_on_exit=False
        )
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        self._tracer = self._provider.get_tracer("wikibot")

    def export(self, turn: Turn) -> None:
        end = int(turn.created_at * 1e9)
        attributes = {
            "wikibot.platform": turn.platform,
            "wikibot.status": turn.status,
            "wikibot.mode": turn.answer["mode"],
            "wikibot.confidence": turn.answer["confidence"],
            "wikibot.tokens": turn.tokens,
        }
        start = end - int(turn.latency_ms * 1e6)
        root = self._tracer.start_span(
            "question", Context(), attributes=attributes, start_time=start
        )
        # Steps record only how long they took. They run in sequence, at the end of the turn.
        spans = [(step["step"], int(step["latency_ms"] * 1e6)) for step in turn.answer["trace"]]
        moment = max(start, end - sum(length for _, length in spans))
        for name, length in spans:
            span = self._tracer.start_span(name, set_span_in_context(root), start_time=moment)
            moment += length
            span.end(moment)
        root.end(max(end, moment))

    def close(self) -> None:
        """Blocking. Flushes the pending spans."""
        self._provider.shutdown()
