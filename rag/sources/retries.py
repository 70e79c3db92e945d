"""Trying again when a wiki is briefly down."""

import time
from collections.abc import Callable
from typing import TypeVar

from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception,
    stop_after_attempt,
    wait_exponential,
)

from rag.sources.base import SourceError

Result = TypeVar("Result")

_ATTEMPTS = 5
_BACKOFF = wait_exponential(multiplier=0.5)
_LONGEST_WAIT = 120


class TemporaryError(SourceError):
    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


def with_retries(attempt: Callable[[], Result]) -> Result:
    """Wait twice as long each time, or as long as the server asks if that is bearable."""
    return Retrying(
        retry=retry_if_exception(
            lambda error: isinstance(error, TemporaryError) and error.retry_after <= _LONGEST_WAIT
        ),
        stop=stop_after_attempt(_ATTEMPTS),
        wait=_wait,
        sleep=pause,
        reraise=True,
    )(attempt)


def pause(seconds: float) -> None:
    time.sleep(seconds)


def _wait(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = error.retry_after if isinstance(error, TemporaryError) else 0
    return max(asked, _BACKOFF(state))
