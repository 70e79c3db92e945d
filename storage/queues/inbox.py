"""Incoming messages: duplicates, rate limits and the hand-over to the outbox."""

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlmodel import col, select, update

from storage.conversations import turns
from storage.conversations.tables import Turn
from storage.database import Database
from storage.locks import lock_for_transaction
from storage.queues import outbox
from storage.queues.tables import Inbox, Outbox, Posted


class Limited(NamedTuple):
    until: float
    told: bool  # the user has been told of this limit already


def record(database: Database, row: Inbox, replies: Sequence[Outbox] = ()) -> int | None:
    """Store a message, with any replies that need no work. Returns None for a duplicate."""
    insert = database.insert(Inbox).values(row.model_dump(exclude={"id"}))
    with database.write() as session:
        statement = insert.on_conflict_do_nothing().returning(col(Inbox.id))
        number: int | None = session.connection().scalar(statement)
        for reply in replies if number else ():
            outbox.put(session, reply)
        return number


def charge(database: Database, number: int, limits: Mapping[int, int]) -> Limited | None:
    """Count a message against its sender, unless that breaks one of `limits`, which gives the
    most messages for each span of seconds."""
    with database.write() as session:
        row = session.get_one(Inbox, number)
        if row.charged:
            return None
        lock_for_transaction(session, f"charge {row.user}")
        until = 0.0
        for seconds, most in limits.items():
            query = (
                select(Inbox.created_at)
                .where(Inbox.user == row.user, col(Inbox.charged))
                .where(Inbox.created_at > row.created_at - seconds)
                .order_by(col(Inbox.created_at).desc())
            )
            if most and (oldest := session.exec(query.offset(most - 1)).first()):
                until = max(until, oldest + seconds)
        if not until:
            row.charged = True
            return None
        told = select(Inbox.id).where(
            Inbox.user == row.user, Inbox.limited_until > row.created_at, Inbox.id != row.id
        )
        limited = Limited(until, session.exec(told).first() is not None)
        if not limited.told:
            row.limited_until = until
        return limited


def finish(
    database: Database, row: Inbox, replies: Sequence[Outbox], turn: Turn | None = None
) -> None:
    """Close a message and queue its replies in one transaction, so that a crash loses neither.
    Does nothing if another replica has finished it meanwhile."""
    with database.write() as session:
        waiting = update(Inbox).where(col(Inbox.id) == row.id, col(Inbox.pending))
        if not session.exec(waiting.values(pending=False, holder=None, incoming={})).rowcount:
            return
        if turn:
            turns.put(session, turn)
        for reply in replies:
            outbox.put(session, reply)


def conversation_of(database: Database, platform: str, channel: str, message_id: str) -> str | None:
    received = select(Inbox.conversation).where(
        Inbox.platform == platform, Inbox.channel == channel, Inbox.message_id == message_id
    )
    posted = (
        select(Outbox.conversation)
        .join(Posted, col(Posted.outbox_id) == Outbox.id)
        .where(Outbox.platform == platform, Outbox.channel == channel)
        .where(Posted.message_id == message_id)
    )
    with database.read() as session:
        return session.exec(received).first() or session.exec(posted).first()


def knows(database: Database, platform: str, conversation: str) -> bool:
    """Tell whether someone has addressed the bot in a conversation in the last 30 days."""
    query = select(Inbox.id).where(
        Inbox.platform == platform,
        Inbox.conversation == conversation,
        Inbox.created_at > time.time() - 30 * 86_400,
    )
    with database.read() as session:
        return session.exec(query.limit(1)).first() is not None
