"""Best-effort platform calls, such as adding a reaction."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any, TypeVar

from adapters.network import describe

logger = logging.getLogger(__name__)

Result = TypeVar("Result")


class OptionalCalls:
    """Runs calls with a timeout and logs their failures, so that they cannot block an answer."""

    def __init__(self, platform: str) -> None:
        self._platform = platform
        self._tasks: set[asyncio.Task[Any]] = set()
        self._reported: set[str] = set()

    async def attempt(
        self, purpose: str, call: Coroutine[Any, Any, Result], seconds: float = 3
    ) -> Result | None:
        try:
            async with asyncio.timeout(seconds):
                return await call
        except Exception as error:
            # A missing permission fails on every question; warn about it only once.
            level = logging.DEBUG if purpose in self._reported else logging.WARNING
            self._reported.add(purpose)
            logger.log(level, "%s: could not %s (%s)", self._platform, purpose, describe(error))
            return None

    def start(
        self, purpose: str, call: Coroutine[Any, Any, Any], seconds: float = 10
    ) -> asyncio.Task[Any]:
        task = asyncio.create_task(self.attempt(purpose, call, seconds))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: call.close())  # in case it was cancelled before it ran
        return task

    async def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
