"""Leaving a dead endpoint alone for a while, so that it does not delay every question."""

import time
from collections.abc import Callable

FIRST_PAUSE_SECONDS = 5.0
LONGEST_PAUSE_SECONDS = 60.0


class Breaker:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._failures = 0
        self._pause = 0.0
        self._paused_until = 0.0
        self.cause = ""

    def admits(self, probe_seconds: float) -> bool:
        """After a pause one call tries the endpoint, and the others stay away meanwhile."""
        if not self._pause:
            return True
        if self._clock() < self._paused_until:
            return False
        self._paused_until = self._clock() + probe_seconds
        return True

    def succeeded(self) -> None:
        self._failures = 0
        self._pause = 0.0

    def failed(self, cause: str, *, waited: float, retry_after: float = 0.0) -> None:
        """A quick failure may be a blip, so it takes two. One that made the asker wait does not."""
        self._failures += 1
        self.cause = cause
        if self._failures > 1 or waited or retry_after:
            pause = max(FIRST_PAUSE_SECONDS, 2 * self._pause, waited, retry_after)
            self._pause = min(pause, LONGEST_PAUSE_SECONDS)
            self._paused_until = self._clock() + self._pause
