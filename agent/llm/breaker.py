"""A circuit breaker: pauses requests to a failing endpoint, so it cannot delay every question."""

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
        self.last_error = ""

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._paused_until - self._clock()) if self._pause else 0.0

    def allows_request(self, probe_seconds: float) -> bool:
        """After a pause, one request is allowed as a probe. Others are refused while it runs."""
        if not self._pause:
            return True
        if self._clock() < self._paused_until:
            return False
        self._paused_until = self._clock() + probe_seconds
        return True

    def succeeded(self) -> None:
        self._failures = 0
        self._pause = 0.0

    def failed(self, error: str, *, waited: float, retry_after: float = 0.0) -> None:
        """Pause after two quick failures in a row, or one that was slow or set Retry-After."""
        self._failures += 1
        self.last_error = error
        if self._failures > 1 or waited or retry_after:
            pause = max(FIRST_PAUSE_SECONDS, 2 * self._pause, waited, retry_after)
            self._pause = min(pause, LONGEST_PAUSE_SECONDS)
            self._paused_until = self._clock() + self._pause
