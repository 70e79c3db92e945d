"""Leasing the rows of the inbox and the outbox."""

import time
from collections.abc import Collection
from typing import TypeVar

from sqlalchemy.orm import aliased
from sqlmodel import col, exists, func, select, update

from storage.database import Database
from storage.queues.tables import Queued

Row = TypeVar("Row", bound=Queued)

LEASE_SECONDS = 10
# A row that keeps failing stops blocking its conversation.
_ATTEMPTS_IN_ORDER = 5


def claim(
    database: Database,
    table: type[Row],
    holder: str,
    platforms: Collection[str],
    limit: int,
    only: int | None = None,
) -> list[Row]:
    """Lease the first waiting row of up to `limit` conversations, or row `only` out of order."""
    now = time.time()
    earlier = aliased(table)
    behind = exists().where(
        col(earlier.pending),
        col(earlier.platform) == table.platform,
        col(earlier.conversation) == table.conversation,
        col(earlier.id) < table.id,
        col(earlier.attempts) <= _ATTEMPTS_IN_ORDER,
    )
    query = (
        select(table)
        .where(col(table.pending), table.free_at <= now, col(table.id) == only if only else ~behind)
        .where(col(table.platform).in_(platforms))
        .order_by(col(table.id))
        .limit(limit)
    )
    with database.read() as session:
        if session.exec(query).first() is None:
            return []
    with database.write() as session:
        rows = list(session.exec(query.with_for_update(skip_locked=True, of=table)))
        for row in rows:
            row.holder, row.free_at, row.attempts = holder, now + LEASE_SECONDS, row.attempts + 1
        return rows


def renew(database: Database, table: type[Row], holder: str, ids: Collection[int]) -> None:
    with database.write() as session:
        mine = update(table).where(col(table.id).in_(ids), col(table.holder) == holder)
        session.exec(mine.values(free_at=time.time() + LEASE_SECONDS))


def postpone(database: Database, row: Queued, seconds: float) -> None:
    table = type(row)
    with database.write() as session:
        mine = update(table).where(col(table.id) == row.id, col(table.holder) == row.holder)
        session.exec(mine.values(holder=None, free_at=time.time() + seconds))


def depth(database: Database, table: type[Row]) -> int:
    with database.read() as session:
        return session.exec(select(func.count()).where(col(table.pending))).one()
