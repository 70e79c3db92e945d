"""Deleting users' data, on request and when the retention period ends."""

import time

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, delete, exists, select, update

from storage.admin.tables import AdminAction, ToolRequest
from storage.conversations.tables import ChatSession, Citation, Feedback, Turn
from storage.curation.tables import Approval
from storage.database import Database
from storage.queues.tables import Inbox, Outbox, Posted

_DAY = 86_400


def erase_session(database: Database, session_id: str) -> None:
    with database.write() as session:
        _erase_turns(session, col(Turn.session_id) == session_id)
        session.exec(delete(ChatSession).where(col(ChatSession.id) == session_id))


def erase_user(database: Database, user: str) -> None:
    """Inbox rows stay, since they hold no text and the rate limit counts them."""
    with database.write() as session:
        asked_in = select(Turn.session_id).where(Turn.user == user)
        threads = update(ChatSession).where(col(ChatSession.id).in_(asked_in))
        session.exec(threads.values(title="", listening_to=None))
        _erase_turns(session, col(Turn.user) == user)
        _erase_replies(session, col(Outbox.user) == user)
        session.exec(delete(ChatSession).where(col(ChatSession.owner) == user))
        session.exec(delete(Feedback).where(col(Feedback.user) == user))
        session.exec(delete(ToolRequest).where(col(ToolRequest.user) == user))
        proposed = (col(Approval.author) == user) & (col(Approval.state) != "approved")
        session.exec(delete(Approval).where(proposed))


def erase_older(database: Database, before: float) -> None:
    with database.write() as session:
        _erase_turns(session, col(Turn.created_at) < before)
        _erase_replies(session, col(Outbox.created_at) < before)
        in_use = exists().where(col(Turn.session_id) == ChatSession.id)
        session.exec(delete(ChatSession).where(col(ChatSession.updated_at) < before, ~in_use))
        # The title is the first question, which has expired.
        old_sessions = update(ChatSession).where(col(ChatSession.created_at) < before)
        session.exec(old_sessions.values(title=""))
        counted = col(Inbox.created_at) < min(before, time.time() - _DAY)
        session.exec(delete(Inbox).where(counted, ~col(Inbox.pending)))
        session.exec(delete(ToolRequest).where(col(ToolRequest.created_at) < before))
        proposed = delete(Approval).where(col(Approval.state) != "approved")
        session.exec(proposed.where(col(Approval.created_at) < before))
        old = col(AdminAction.created_at) < min(before, time.time() - 365 * _DAY)
        session.exec(delete(AdminAction).where(old))


def _erase_turns(session: Session, which: ColumnElement[bool]) -> None:
    ids = select(Turn.id).where(which)
    session.exec(delete(Citation).where(col(Citation.turn_id).in_(ids)))
    session.exec(delete(Feedback).where(col(Feedback.turn_id).in_(ids)))
    session.exec(delete(Turn).where(which))


def _erase_replies(session: Session, which: ColumnElement[bool]) -> None:
    which = which & ~col(Outbox.pending)
    session.exec(delete(Posted).where(col(Posted.outbox_id).in_(select(Outbox.id).where(which))))
    session.exec(delete(Outbox).where(which))
