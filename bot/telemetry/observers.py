"""Reporting each finished turn to the log, the metrics and the traces."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from storage.conversations.tables import Turn

logger = logging.getLogger(__name__)


class TurnObservers:
    def __init__(self) -> None:
        self._observers: list[Callable[[Turn], None]] = []

    @contextmanager
    def subscribed(self, observer: Callable[[Turn], None]) -> Iterator[None]:
        self._observers.append(observer)
        try:
            yield
        finally:
            self._observers.remove(observer)

    def announce(self, turn: Turn) -> None:
        logger.info("Question on %s: %s in %.0f ms", turn.platform, turn.status, turn.latency_ms)
        for observer in self._observers:
            observer(turn)
