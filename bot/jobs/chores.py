"""What the leading replica does now and then."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from bot.services import Services
from storage.admin import erasure
from storage.errors import WikiBotError

logger = logging.getLogger(__name__)


async def repeat(work: Callable[[], Awaitable[object]], seconds: float) -> None:
    while True:
        try:
            await work()
        except WikiBotError as error:
            logger.warning("%s", error)
        except Exception:
            logger.exception("A background job failed, and will run again")
        await asyncio.sleep(seconds)


async def expire(services: Services) -> None:
    from agent.curator.enrichment import forget_unused

    await services.database.call(forget_unused)
    if days := services.config.privacy.retention_days:
        before = time.time() - days * 86_400
        await services.database.call(erasure.erase_older, before)
        await asyncio.to_thread(services.memory.expire, before)
