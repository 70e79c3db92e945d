"""Reading the running bot's state into the metrics, before each scrape."""

import asyncio
import time

from bot.admin import overview
from bot.app.bot import Bot
from bot.config.settings import Config
from bot.telemetry.metrics import Metrics
from storage.admin import controls
from storage.database import Database
from storage.errors import StorageError
from storage.index import reads
from storage.queues import leases
from storage.queues.tables import Inbox, Outbox


async def update_gauges(metrics: Metrics, bot: Bot) -> None:
    services = bot.services
    for name, platform in services.platforms.items():
        metrics.platforms.labels(name).set(platform.connected)
    metrics.queues.labels("api").set(services.direct.waiting)
    try:
        await asyncio.to_thread(_read_database, metrics, services.database, services.config.current)
    except StorageError:
        reachable = ready = complete = False
    else:
        reachable, (ready, complete) = True, await bot.readiness()
    metrics.database_up.set(reachable)
    metrics.ready.set(ready)
    metrics.complete.set(complete)


def _read_database(metrics: Metrics, database: Database, config: Config) -> None:
    metrics.queues.labels("inbox").set(leases.depth(database, Inbox))
    metrics.queues.labels("outbox").set(leases.depth(database, Outbox))
    metrics.paused.set(controls.flag(database, "paused"))
    if version := reads.state(database).version:
        metrics.version.set(version.id)
        metrics.pages.set(version.pages)
        metrics.chunks.set(version.chunks)
        receipts = overview.stored_receipts(database)
        read_at = overview.last_read(receipts)
        # A source with no successful read in the kept receipts is at least as old as they are.
        unknown = receipts[-1].started_at if receipts else version.created_at
        times = [read_at.get(source.name, unknown) for source in config.sources]
        metrics.age.set(max(0, time.time() - min(times, default=unknown)))
