"""Prometheus metrics. Every label comes from a fixed list, never from a page or a person."""

from collections.abc import Collection

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from storage.conversations.tables import Turn

_SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2.5, 5, 10, 30, 60)
_STATUSES = ("answered", "unsure", "abstained", "blocked", "smalltalk")


class Metrics:
    def __init__(self, platforms: Collection[str]) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, text: str, *labels: str) -> Counter:
            return Counter(name, text, labels, "wikibot", registry=registry)

        def gauge(name: str, text: str, *labels: str) -> Gauge:
            return Gauge(name, text, labels, "wikibot", registry=registry)

        def histogram(name: str, text: str, *labels: str) -> Histogram:
            return Histogram(name, text, labels, "wikibot", registry=registry, buckets=_SECONDS)

        self._questions = counter("questions", "Questions taken.", "platform", "status")
        self._tokens = counter("llm_tokens", "Language model tokens spent on answers.")
        self._requests = counter("http_requests", "HTTP requests.", "route", "method", "status")
        self._question_seconds = histogram("question_seconds", "From a question to its answer.")
        self._step_seconds = histogram("step_seconds", "One step of an answer.", "step")
        self._request_seconds = histogram("http_request_seconds", "An HTTP request.", "route")
        # The gauges are set before each scrape, by bot/app/gauges.py.
        self.ready = gauge("ready", "1 if search answers.")
        self.database_up = gauge("database_up", "1 if the database answers.")
        self.paused = gauge("paused", "1 while an admin has paused the bot.")
        self.platforms = gauge("platform_up", "1 if this replica is connected.", "platform")
        self.queues = gauge("queue_depth", "Messages that wait.", "queue")
        self.complete = gauge("index_complete", "1 if every page is read and embedded.")
        self.age = gauge("index_age_seconds", "Since the stalest source was read without error.")
        self.version = gauge("index_version", "The number of the version that serves.")
        self.pages = gauge("index_pages", "Pages in the version that serves.")
        self.chunks = gauge("index_chunks", "Chunks in the version that serves.")
        # A series that begins at 1 shows no increase, and so its first question would be lost.
        for platform in ("web", *platforms):
            for status in _STATUSES:
                self._questions.labels(platform, status)

    def count_turn(self, turn: Turn) -> None:
        self._questions.labels(turn.platform, turn.status).inc()
        self._tokens.inc(turn.tokens)
        self._question_seconds.observe(turn.latency_ms / 1000)
        for step in turn.answer["trace"]:
            self._step_seconds.labels(step["step"]).observe(step["latency_ms"] / 1000)

    def count_request(self, route: str, method: str, status: int, seconds: float) -> None:
        self._requests.labels(route, method, status).inc()
        self._request_seconds.labels(route).observe(seconds)

    def render(self) -> bytes:
        return generate_latest(self._registry)
