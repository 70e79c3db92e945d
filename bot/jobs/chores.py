"""Repeating a background job, and the job that deletes old data."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from agent.conversation.memory import Memory
from bot.config.loading import LiveConfig
from storage.admin import erasure
from storage.database import Database
from storage.errors import WikiBotError

logger = logging.getLogger(__name__)


async def repeat(work: Callable[[], Awaitable[object]], seconds: float) -> None:
    """Run `work` again, `seconds` after it returns or fails, until cancelled."""
    while True:
        try:
            await work()
        except WikiBotError as error:
            logger.warning("%s", error)
        except Exception:
            logger.exception("A background job failed, and will run again")
        if (task := asyncio.current_task()) and task.cancelling():
            raise asyncio.CancelledError  # an error during cleanup replaced the cancellation
        await asyncio.sleep(seconds)


async def expire(config: LiveConfig, database: Database, memory: Memory) -> None:
    from agent.curator.enrichment import forget_unused

    await database.call(forget_unused)
    if days := config.current.privacy.retention_days:
        before = time.time() - days * 86_400
        await database.call(erasure.erase_older, before)
        await asyncio.to_thread(memory.expire, before)
