"""Flags, hidden pages, the log of admin actions, and tool calls that wait for an admin."""

import time

from sqlmodel import col, delete, select

from storage.admin.tables import AdminAction, Flag, ToolRequest
from storage.database import Database
from storage.index.tables import HiddenPage


def flag(database: Database, name: str) -> float:
    with database.read() as session:
        return session.exec(select(Flag.value).where(Flag.name == name)).first() or 0


def set_flag(database: Database, name: str, value: float) -> None:
    insert = database.insert(Flag).values(name=name, value=value)
    with database.write() as session:
        session.exec(insert.on_conflict_do_update(index_elements=["name"], set_={"value": value}))


def add_to_flag(database: Database, name: str, amount: float) -> None:
    insert = database.insert(Flag).values(name=name, value=amount)
    with database.write() as session:
        session.exec(
            insert.on_conflict_do_update(
                index_elements=["name"], set_={"value": Flag.value + amount}
            )
        )


def hide(database: Database, source: str, path: str) -> None:
    with database.write() as session:
        insert = database.insert(HiddenPage).values(source=source, path=path)
        session.exec(insert.on_conflict_do_nothing())


def unhide(database: Database, source: str, path: str) -> None:
    with database.write() as session:
        these = delete(HiddenPage).where(col(HiddenPage.source) == source)
        session.exec(these.where(col(HiddenPage.path) == path))


def hidden(database: Database) -> list[tuple[str, str]]:
    with database.read() as session:
        return sorted((row.source, row.path) for row in session.exec(select(HiddenPage)))


def log_action(database: Database, user: str, action: str, detail: str) -> None:
    with database.write() as session:
        session.add(AdminAction(user=user, action=action, detail=detail, created_at=time.time()))


def actions(database: Database, limit: int) -> list[AdminAction]:
    with database.read() as session:
        newest = select(AdminAction).order_by(col(AdminAction.id).desc())
        return list(session.exec(newest.limit(limit)))


def request_call(database: Database, request: ToolRequest) -> None:
    with database.write() as session:
        session.add(request)


def waiting_call(database: Database, turn_id: str) -> ToolRequest | None:
    with database.read() as session:
        return session.get(ToolRequest, turn_id)


def take_call(database: Database, turn_id: str) -> ToolRequest | None:
    """Return a request and delete it, so that one approval never makes two calls."""
    with database.write() as session:
        request = session.get(ToolRequest, turn_id, with_for_update=True)
        if request:
            session.delete(request)
        return request
