"""Keeping each platform connected, whatever happens to the others."""

import asyncio
import logging
from functools import partial
from typing import Any

from bot.jobs.leadership import while_leading
from bot.messaging.platform import Connections, Platform, Receiver
from rag.safety.masking import mask_secrets
from storage.database import Database
from storage.errors import ConfigError, WikiBotError

logger = logging.getLogger(__name__)

# Discord resets a token after 1,000 logins a day, so a lasting failure is retried slowly.
_LONGEST_WAIT = 300


async def keep_connected(
    database: Database, connections: Connections, platform: Platform[Any], receiver: Receiver
) -> None:
    wait, clock = 1, asyncio.get_running_loop().time
    while True:
        started = clock()
        try:
            if platform.name not in connections.opened:
                await platform.open()
                connections.opened.add(platform.name)
            connections.errors.pop(platform.name, None)
            listen = partial(platform.listen, receiver)
            if platform.exclusive:
                await while_leading(database, f"listen-{platform.name}", listen)
            else:
                await listen()
        except Exception as error:
            cause = str(error) if isinstance(error, WikiBotError) else repr(error)
            connections.errors[platform.name] = mask_secrets(cause)
            logger.error("%s is not connected. %s", platform.name.title(), mask_secrets(cause))
            if isinstance(error, ConfigError):
                wait = _LONGEST_WAIT
        if clock() - started > _LONGEST_WAIT:
            wait = 1
        await asyncio.sleep(wait)
        wait = min(wait * 2, _LONGEST_WAIT)
