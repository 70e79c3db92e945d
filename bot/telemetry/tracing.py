"""The id that ties a question's log lines to its answer."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from uuid import uuid4

trace_id: ContextVar[str | None] = ContextVar("trace_id", default=None)


@contextmanager
def traced() -> Iterator[str]:
    name = uuid4().hex
    token = trace_id.set(name)
    try:
        yield name
    finally:
        trace_id.reset(token)
