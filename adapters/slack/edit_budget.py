"""Slack allows about 50 edits a minute for the whole workspace, so all answers share them."""

import time
from collections import deque

_INTERIM_EDITS_PER_MINUTE = 35  # the rest is left for finishing and retracting answers


class EditBudget:
    def __init__(self) -> None:
        self._edits: deque[float] = deque(maxlen=_INTERIM_EDITS_PER_MINUTE)
        self._throttled_until = 0.0

    def has_room(self) -> bool:
        now = time.monotonic()
        used_up = len(self._edits) == self._edits.maxlen and now - self._edits[0] < 60
        return not used_up and now >= self._throttled_until

    def spend(self) -> None:
        self._edits.append(time.monotonic())

    def throttle(self, seconds: float) -> None:
        self._throttled_until = time.monotonic() + seconds
