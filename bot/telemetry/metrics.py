"""Prometheus metrics. Every label comes from a fixed list, never from a page or a person."""

import asyncio
import time

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from bot.admin import overview
from bot.app import Bot
from storage.admin import controls
from storage.conversations.tables import Turn
from storage.errors import StorageError
from storage.index import reads
from storage.queues import leases
from storage.queues.tables import Inbox, Outbox

_SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2.5, 5, 10, 30, 60)
_STATUSES = ("answered", "abstained", "blocked", "smalltalk")


class Metrics:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot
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
        self._ready = gauge("ready", "1 if search answers.")
        self._database = gauge("database_up", "1 if the database answers.")
        self._paused = gauge("paused", "1 while an admin has paused the bot.")
        self._platforms = gauge("platform_up", "1 if this replica is connected.", "platform")
        self._queues = gauge("queue_depth", "Messages that wait.", "queue")
        self._complete = gauge("index_complete", "1 if every page is read and embedded.")
        self._age = gauge("index_age_seconds", "Since the stalest source was last read well.")
        self._version = gauge("index_version", "The number of the version that serves.")
        self._pages = gauge("index_pages", "Pages in the version that serves.")
        self._chunks = gauge("index_chunks", "Chunks in the version that serves.")
        # A series that begins at 1 shows no increase, and so its first question would be lost.
        for platform in ("web", *bot.services.platforms):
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

    async def render(self) -> bytes:
        services = self._bot.services
        for name, platform in services.platforms.items():
            self._platforms.labels(name).set(platform.connected)
        self._queues.labels("api").set(services.waiting)
        try:
            await asyncio.to_thread(self._read_database)
        except StorageError:
            reachable = ready = complete = False
        else:
            reachable, (ready, complete) = True, await self._bot.readiness()
        self._database.set(reachable)
        self._ready.set(ready)
        self._complete.set(complete)
        return generate_latest(self._registry)

    def _read_database(self) -> None:
        services = self._bot.services
        database = services.database
        self._queues.labels("inbox").set(leases.depth(database, Inbox))
        self._queues.labels("outbox").set(leases.depth(database, Outbox))
        self._paused.set(controls.flag(database, "paused"))
        if version := reads.state(database).version:
            self._version.set(version.id)
            self._pages.set(version.pages)
            self._chunks.set(version.chunks)
            receipts = overview.stored_receipts(database)
            read_at = overview.last_read(receipts)
            # A source that no kept receipt shows in good health is at least as old as they are.
            unknown = receipts[-1].started_at if receipts else version.created_at
            times = [read_at.get(source.name, unknown) for source in services.config.sources]
            self._age.set(max(0, time.time() - min(times, default=unknown)))
