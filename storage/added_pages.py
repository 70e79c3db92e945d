"""Pages that live only in the database."""

import time
from collections.abc import Collection

from sqlmodel import col, delete, select

from storage.database import Database
from storage.index_tables import AddedPage

ADDED = "added"


def source_name(sources: Collection[str]) -> str:
    """Name the source of a page after those it was written from, as in `added+hr+legal`.
    An audience sees it only if it sees them all."""
    parts = {part for source in sources for part in source.split("+")} - {ADDED}
    return "+".join([ADDED, *sorted(parts)])


def add(
    database: Database,
    path: str,
    page: str,
    *,
    added_by: str,
    rests_on: Collection[tuple[str, str]] = (),
) -> None:
    """Store a page, given as JSON, in place of any at that path. The next run indexes it."""
    row = AddedPage(
        source=source_name([source for source, _ in rests_on]),
        path=path,
        page=page,
        rests_on=[list(each) for each in rests_on],
        added_by=added_by,
        added_at=time.time(),
    )
    with database.write() as session:
        session.exec(delete(AddedPage).where(col(AddedPage.path) == path))
        session.add(row)


def everything(database: Database) -> list[AddedPage]:
    with database.read() as session:
        return list(session.exec(select(AddedPage)))


def sources(database: Database) -> list[str]:
    with database.read() as session:
        return list(session.exec(select(AddedPage.source).distinct()))
