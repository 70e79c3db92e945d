"""Index versions, and the receipts of the runs that made them."""

import time
from collections.abc import Collection
from typing import Any

from sqlmodel import Session, col, delete, func, select, tuple_, update

from storage.database import Database, batched
from storage.index.tables import IndexRun, PageChange, Revision, StoredChunk, Version, VersionPage

_RECEIPTS_KEPT = 200


def create(
    database: Database, revision_ids: Collection[str], *, language: str, model: str | None
) -> Version:
    """Store a candidate, which has no trigger until it is activated."""
    with database.write() as session:
        number = (session.exec(select(func.max(Version.id))).one() or 0) + 1
        if rows := [{"version_id": number, "revision_id": each} for each in revision_ids]:
            session.connection().execute(database.insert(VersionPage), rows)
        chunks = session.exec(
            select(func.count())
            .select_from(StoredChunk)
            .join(VersionPage, col(VersionPage.revision_id) == StoredChunk.revision_id)
            .where(VersionPage.version_id == number)
        ).one()
        version = Version(
            id=number,
            created_at=time.time(),
            trigger="",
            language=language,
            embedding_model=model,
            pages=len(revision_ids),
            chunks=chunks,
        )
        session.add(version)
        return version


def activate(
    database: Database,
    number: int,
    trigger: str,
    *,
    restored: Collection[str] = (),
    reparsed: Collection[tuple[str, str]] = (),
) -> None:
    """Switch to a version. `restored` are withdrawn revisions that their source offers again.
    `reparsed` are pages that differ only because of a new parser, which is no news to anyone."""
    with database.write() as session:
        old = session.exec(select(Version.id).where(col(Version.active))).first()
        if old != number:
            differing = _pages(session, old) ^ _pages(session, number)
            changed = {(source, path) for _, source, path in differing} - set(reparsed)
            note_changes(database, session, changed)
        # An earlier edit would have old quotes compared with the new parser's text too.
        for some in batched(reparsed, 200):
            pages = tuple_(col(PageChange.source), col(PageChange.path))
            session.exec(delete(PageChange).where(pages.in_(some)))
        session.exec(update(Version).values(active=col(Version.id) == number))
        session.exec(update(Version).where(col(Version.id) == number).values(trigger=trigger))
        for batch in batched(restored):
            these = update(Revision).where(col(Revision.id).in_(batch))
            session.exec(these.values(withdrawn=False))


def _pages(session: Session, number: int | None) -> set[tuple[str, str, str]]:
    query = select(Revision.id, Revision.source, Revision.path)
    query = query.join(VersionPage, col(VersionPage.revision_id) == Revision.id)
    return set(session.exec(query.where(VersionPage.version_id == number)))


def note_changes(database: Database, session: Session, pages: Collection[tuple[str, str]]) -> None:
    now = time.time()
    upsert = database.insert(PageChange)
    upsert = upsert.on_conflict_do_update(
        index_elements=["source", "path"], set_={"changed_at": now}
    )
    if rows := [{"source": source, "path": path, "changed_at": now} for source, path in pages]:
        session.connection().execute(upsert, rows)


def changes(database: Database, since: float) -> dict[tuple[str, str], float]:
    with database.read() as session:
        rows = session.exec(select(PageChange).where(PageChange.changed_at > since))
        return {(row.source, row.path): row.changed_at for row in rows}


def kept(database: Database) -> list[Version]:
    """Every version that has served, newest first."""
    with database.read() as session:
        query = select(Version).where(Version.trigger != "").order_by(col(Version.id).desc())
        return list(session.exec(query))


def discard(database: Database, number: int) -> None:
    """Drop a candidate that never served."""
    with database.write() as session:
        session.exec(delete(VersionPage).where(col(VersionPage.version_id) == number))
        session.exec(delete(Version).where(col(Version.id) == number))


def keep_only(database: Database, numbers: Collection[int]) -> None:
    with database.write() as session:
        # The newest row stays, so that a number is never reused.
        numbers = [*numbers, session.exec(select(func.max(Version.id))).one()]
        session.exec(delete(VersionPage).where(col(VersionPage.version_id).not_in(numbers)))
        session.exec(delete(Version).where(col(Version.id).not_in(numbers)))


def save_receipt(database: Database, receipt: dict[str, Any]) -> None:
    with database.write() as session:
        run = IndexRun(finished_at=time.time(), receipt=receipt)
        session.add(run)
        session.flush()
        session.exec(delete(IndexRun).where(col(IndexRun.id) <= (run.id or 0) - _RECEIPTS_KEPT))


def receipts(database: Database, limit: int = _RECEIPTS_KEPT) -> list[dict[str, Any]]:
    with database.read() as session:
        query = select(IndexRun).order_by(col(IndexRun.id).desc()).limit(limit)
        return [run.receipt for run in session.exec(query)]
