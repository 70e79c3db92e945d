"""Approved and proposed answers."""

from collections.abc import Callable

from sqlmodel import col, delete, select

from storage.conversations.tables import Turn
from storage.curation.tables import Approval
from storage.database import Database
from storage.locks import lock_for_transaction


def propose(database: Database, proposal: Approval) -> Approval:
    """Store it in place of its author's earlier proposal for that turn. The id changes with the
    text, so that nobody approves words that they have not read."""
    earlier = select(Approval).where(
        Approval.turn_id == proposal.turn_id,
        col(Approval.author).is_not_distinct_from(proposal.author),
        col(Approval.state).in_(["unsent", proposal.state]),
        Approval.id != proposal.id,
    )
    with database.write() as session:
        lock_for_transaction(session, "approvals")
        for each in session.exec(earlier).all():
            if (each.state, each.text) == (proposal.state, proposal.text):
                session.exec(delete(Approval).where(col(Approval.id) == proposal.id))
                return each
            session.delete(each)
        return session.merge(proposal)


def approve(
    database: Database, approval: Approval, remaining: Callable[[Approval], list[str]]
) -> None:
    """Store it, and leave each other approved answer its `remaining` wordings, or delete it."""
    others = select(Approval).where(Approval.state == "approved", Approval.id != approval.id)
    with database.write() as session:
        lock_for_transaction(session, "approvals")
        for other in session.exec(others).all():
            if wordings := remaining(other):
                other.question, *other.wordings = wordings
            else:
                session.delete(other)
        session.merge(approval)


def of_session(database: Database, session_id: str, author: str) -> list[Approval]:
    """Oldest first."""
    query = select(Approval).join(Turn, col(Turn.id) == Approval.turn_id)
    query = query.where(Turn.session_id == session_id, Approval.author == author)
    with database.read() as session:
        return list(session.exec(query.order_by(col(Approval.created_at))))


def get(database: Database, approval_id: str) -> Approval | None:
    with database.read() as session:
        return session.get(Approval, approval_id)


def in_state(database: Database, *states: str) -> list[Approval]:
    query = select(Approval).where(col(Approval.state).in_(states))
    with database.read() as session:
        return list(session.exec(query.order_by(col(Approval.created_at).desc())))


def remove(database: Database, approval_id: str) -> None:
    with database.write() as session:
        session.exec(delete(Approval).where(col(Approval.id) == approval_id))
