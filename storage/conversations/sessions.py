"""Starting, finding and ending chat sessions."""

import time
from uuid import uuid4

from sqlmodel import col, select, update

from storage.conversations.tables import ChatSession
from storage.database import Database
from storage.locks import lock_for_transaction


def start(
    database: Database, platform: str, *, owner: str | None, key: str | None = None
) -> ChatSession:
    """Create a session, or return the one that has `key`."""
    with database.write() as session:
        if key:
            lock_for_transaction(session, f"session {key}")
            if found := session.exec(select(ChatSession).where(ChatSession.key == key)).first():
                return found
        now = time.time()
        row = ChatSession(
            id=uuid4().hex, platform=platform, key=key, owner=owner, created_at=now, updated_at=now
        )
        session.add(row)
        return row


def find(database: Database, key: str) -> ChatSession | None:
    with database.read() as session:
        return session.exec(select(ChatSession).where(ChatSession.key == key)).first()


def owned(database: Database, owner: str, platform: str, session_id: str) -> ChatSession | None:
    with database.read() as session:
        row = session.get(ChatSession, session_id)
        return row if row and (row.owner, row.platform) == (owner, platform) else None


def of_owner(database: Database, owner: str, platform: str, limit: int = 200) -> list[ChatSession]:
    mine = select(ChatSession).where(ChatSession.owner == owner, ChatSession.platform == platform)
    with database.read() as session:
        return list(session.exec(mine.order_by(col(ChatSession.updated_at).desc()).limit(limit)))


def listen_to(database: Database, session_id: str, user: str | None) -> None:
    with database.write() as session:
        this = update(ChatSession).where(col(ChatSession.id) == session_id)
        session.exec(this.values(listening_to=user))


def note_asking(database: Database, session_id: str, question: str) -> None:
    now = time.time()
    with database.write() as session:
        this = update(ChatSession).where(col(ChatSession.id) == session_id)
        session.exec(this.values(asking=question, asking_since=now, updated_at=now))


def note_failure(database: Database, session_id: str) -> None:
    with database.write() as session:
        this = update(ChatSession).where(col(ChatSession.id) == session_id)
        session.exec(this.values(asking_since=None))


def end(database: Database, key: str, owner: str) -> None:
    """Detach a thread's session and all of a user's private ones, so that new ones start."""
    with database.write() as session:
        these = (col(ChatSession.key) == key) | (col(ChatSession.owner) == owner)
        session.exec(update(ChatSession).where(these).values(key=None))
