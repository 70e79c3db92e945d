"""Approved and proposed answers."""

from sqlmodel import col, delete, select

from storage.curation.tables import Approval
from storage.database import Database


def save(database: Database, approval: Approval) -> None:
    with database.write() as session:
        session.merge(approval)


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
