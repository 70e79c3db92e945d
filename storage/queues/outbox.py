"""Outgoing replies, and the platform messages that show them."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlmodel import Session, col, delete, select, update

from storage.conversations import turns
from storage.conversations.tables import Turn
from storage.database import Database
from storage.locks import lock_for_transaction
from storage.queues.tables import Outbox, Posted


def put(session: Session, row: Outbox) -> Outbox:
    """Add a reply, or complete the one with its key that was being streamed."""
    lock_for_transaction(session, f"outbox {row.key}")
    stored = session.exec(select(Outbox).where(Outbox.key == row.key)).first()
    if stored is None:
        session.add(row)
        return row
    if not stored.reply:
        stored.reply, stored.turn_id, stored.pending = row.reply, row.turn_id, row.pending
    return stored


def add(database: Database, row: Outbox) -> Outbox:
    with database.write() as session:
        return put(session, row)


def add_notice(database: Database, about: str, notice: Turn | None, rows: Sequence[Outbox]) -> bool:
    """Queue a notice that supersedes the turn `about`, unless one has already."""
    with database.write() as session:
        open_turn = update(Turn).where(col(Turn.id) == about, ~col(Turn.superseded))
        if not session.exec(open_turn.values(superseded=True)).rowcount:
            return False
        if notice:
            turns.put(session, notice)
        for row in rows:
            put(session, row)
        return True


def replace(database: Database, turn_ids: Collection[str], reply: dict[str, Any]) -> int:
    """Queue edits of the replies that show these answers. Returns how many can be edited."""
    with database.write() as session:
        editable = select(Posted.outbox_id).where(col(Posted.message_id).is_not(None))
        these = update(Outbox).where(col(Outbox.turn_id).in_(turn_ids))
        these = these.where(col(Outbox.pending) | col(Outbox.id).in_(editable))
        edition = col(Outbox.edition) + 1
        changed = these.values(reply=reply, turn_id=None, pending=True, attempts=0, edition=edition)
        return session.exec(changed).rowcount


def finish(database: Database, row: Outbox, error: str | None = None) -> None:
    """Close a reply. If it was replaced meanwhile, it stays pending."""
    with database.write() as session:
        this = update(Outbox).where(col(Outbox.id) == row.id)
        session.exec(this.values(holder=None, free_at=0, error=error))
        # Its text is not needed again, and may be private, as a sign-in link is.
        current = this.where(col(Outbox.edition) == row.edition)
        session.exec(current.values(pending=False, reply={"markdown": ""}))


def posted(database: Database, outbox_id: int) -> list[str | None]:
    with database.read() as session:
        query = select(Posted.message_id).where(Posted.outbox_id == outbox_id)
        return list(session.exec(query.order_by(col(Posted.position))))


def note_posted(database: Database, outbox_id: int, position: int, message_id: str | None) -> None:
    with database.write() as session:
        session.merge(Posted(outbox_id=outbox_id, position=position, message_id=message_id))


def drop_posted(database: Database, outbox_id: int, start: int) -> None:
    with database.write() as session:
        parts = delete(Posted).where(col(Posted.outbox_id) == outbox_id)
        session.exec(parts.where(col(Posted.position) >= start))
