"""Recording, answering, marking and erasing a pilot's questions."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, delete, func, select, update

from storage.database import Database
from storage.pilot.tables import Trial, TrialReply


def add(database: Database, trials: Iterable[Trial]) -> int:
    """Returns how many were new."""
    inserts = (database.insert(Trial).values(trial.model_dump()) for trial in trials)
    statements = (each.on_conflict_do_nothing().returning(col(Trial.id)) for each in inserts)
    with database.write() as session:
        return sum(session.connection().scalar(each) is not None for each in statements)


def replied_to(database: Database, channel: str, conversation: str, quoted: str) -> str | None:
    """The question that a message quotes, or that starts its conversation."""
    is_meant = (col(Trial.conversation) == conversation) | (col(Trial.message_id) == quoted)
    query = select(Trial.id).where(Trial.channel == channel, is_meant)
    with database.read() as session:
        return session.exec(query.order_by(col(Trial.created_at))).first()


def add_reply(database: Database, reply: TrialReply, needs: Collection[str]) -> None:
    with database.write() as session:
        if trial := session.get(Trial, reply.trial_id, with_for_update=True):
            trial.needs = sorted({*trial.needs, *needs})
            session.merge(reply)


def next_waiting(database: Database) -> Trial | None:
    query = select(Trial).where(col(Trial.waiting)).order_by(col(Trial.created_at).desc())
    with database.read() as session:
        return session.exec(query.limit(1)).first()


def change(database: Database, /, trial_id: str, **values: Any) -> None:
    with database.write() as session:
        session.exec(update(Trial).where(col(Trial.id) == trial_id).values(**values))


def answer(database: Database, trial_id: str, turn: dict[str, Any], basis: str) -> None:
    """A mark is for one reply, so it goes when the reply changes."""
    with database.write() as session:
        if trial := session.get(Trial, trial_id, with_for_update=True):
            before, after = (each.get("answer", {}).get("answer") for each in (trial.turn, turn))
            trial.mark = trial.mark if before == after else None
            trial.needs = sorted({*trial.needs, *turn.get("needs", ())})
            trial.turn, trial.basis, trial.waiting = turn, basis, False


def ask_again(database: Database, channel: str) -> None:
    with database.write() as session:
        session.exec(update(Trial).where(col(Trial.channel) == channel).values(waiting=True))


def get(database: Database, trial_id: str) -> Trial | None:
    with database.read() as session:
        return session.get(Trial, trial_id)


def of_channel(database: Database, channel: str, limit: int) -> list[Trial]:
    """Those that have been tried, newest first. The marked ones are the last to be cut off."""
    query = select(Trial).where(Trial.channel == channel, Trial.basis != "")
    query = query.order_by(col(Trial.mark).is_(None), col(Trial.created_at).desc())
    with database.read() as session:
        return sorted(session.exec(query.limit(limit)), key=lambda each: -each.created_at)


def replies_in(database: Database, channel: str) -> list[TrialReply]:
    query = select(TrialReply).join(Trial, col(Trial.id) == TrialReply.trial_id)
    query = query.where(Trial.channel == channel).order_by(col(TrialReply.created_at))
    with database.read() as session:
        return list(session.exec(query))


def counts(database: Database, *, waiting: bool = False) -> Counter[str]:
    """For each channel: the questions that have been tried, or else the messages that wait."""
    query = select(Trial.channel, func.count()).group_by(col(Trial.channel))
    query = query.where(Trial.waiting if waiting else Trial.basis != "")
    with database.read() as session:
        return Counter(dict(session.exec(query).all()))


def remove(database: Database, trial_id: str) -> None:
    with database.write() as session:
        erase(session, col(Trial.id) == trial_id)


def clear(database: Database, channel: str) -> None:
    with database.write() as session:
        erase(session, col(Trial.channel) == channel)


def erase(session: Session, which: ColumnElement[bool]) -> None:
    ids = select(Trial.id).where(which)
    session.exec(delete(TrialReply).where(col(TrialReply.trial_id).in_(ids)))
    session.exec(delete(Trial).where(which))
