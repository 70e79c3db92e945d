"""What the console's admin pages count and list. Scripts' questions and notices are left out."""

from collections import Counter
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement
from sqlmodel import col, select
from sqlmodel.sql.expression import Select

from storage.admin.tables import ErasedTurn, ErasedVote, ToolRequest
from storage.conversations.tables import Feedback, Turn
from storage.database import Database, batched


class Measured(NamedTuple):
    created_at: float
    status: str
    latency_ms: float
    tokens: int


def measured(database: Database, since: float) -> list[Measured]:
    query = select(Turn.created_at, Turn.status, Turn.latency_ms, Turn.tokens)
    erased = select(
        ErasedTurn.created_at, ErasedTurn.status, ErasedTurn.latency_ms, ErasedTurn.tokens
    )
    with database.read() as session:
        rows = [
            *session.exec(query.where(by_people(), Turn.created_at >= since)),
            *session.exec(erased.where(ErasedTurn.created_at >= since)),
        ]
        return [Measured(*row) for row in rows]


def votes(database: Database, since: float) -> list[tuple[float, bool]]:
    query = select(Feedback.created_at, Feedback.helpful).where(Feedback.created_at >= since)
    erased = select(ErasedVote.created_at, ErasedVote.helpful).where(ErasedVote.created_at >= since)
    with database.read() as session:
        return [*session.exec(query), *session.exec(erased)]


def votes_on(database: Database, turn_ids: list[str]) -> list[tuple[str, bool]]:
    query = select(Feedback.turn_id, Feedback.helpful)
    with database.read() as session:
        return [
            row
            for batch in batched(turn_ids)
            for row in session.exec(query.where(col(Feedback.turn_id).in_(batch)))
        ]


def latest(database: Database, status: str | None, before: float | None, limit: int) -> list[Turn]:
    query = select(Turn).where(by_people())
    if status:
        query = query.where(Turn.status == status)
    if before is not None:
        query = query.where(Turn.created_at < before)
    with database.read() as session:
        return list(session.exec(query.order_by(col(Turn.created_at).desc()).limit(limit)))


def waiting_calls(database: Database) -> list[tuple[ToolRequest, Turn]]:
    query = select(ToolRequest, Turn).join(Turn, col(Turn.id) == ToolRequest.turn_id)
    with database.read() as session:
        return list(session.exec(query.order_by(col(ToolRequest.created_at))))


def by_people() -> ColumnElement[bool]:
    return (col(Turn.platform) != "script") & ~col(Turn.notice)


def by_channel(database: Database, since: float) -> Counter[tuple[str, str | bool]]:
    """For each channel, how many turns have each status, and how many votes are True or False."""
    channel = col(Turn.address)["channel"].as_string()
    shared = (by_people(), ~col(Turn.private))
    votes = select(Turn.platform, channel, Feedback.helpful).where(~col(Turn.private))
    queries: list[Select[str, Any, Any]] = [
        select(Turn.platform, channel, Turn.status).where(*shared, Turn.created_at >= since),
        votes.join(Feedback, col(Feedback.turn_id) == Turn.id).where(Feedback.created_at >= since),
        select(ErasedTurn.platform, ErasedTurn.channel, ErasedTurn.status).where(
            ErasedTurn.created_at >= since
        ),
        select(ErasedVote.platform, ErasedVote.channel, ErasedVote.helpful).where(
            ErasedVote.created_at >= since
        ),
    ]
    with database.read() as session:
        return Counter(
            (f"{platform}:{name}", kind)
            for query in queries
            for platform, name, kind in session.exec(query)
            if name
        )
