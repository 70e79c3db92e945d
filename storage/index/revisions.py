"""Writing pages, chunks and vectors. None of it is visible until a version lists it."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from sqlmodel import col, delete, exists, select, update

from storage.database import Database, batched
from storage.index.tables import (
    Revision,
    RevisionPicture,
    StoredChunk,
    StoredPicture,
    Vector,
    Version,
    VersionPage,
)
from storage.index.versions import note_changes


class Known(NamedTuple):
    id: str
    digest: str
    source: str
    path: str
    stamp: str
    withdrawn: bool


def known(database: Database) -> list[Known]:
    columns = [Revision.metadata.tables["revision"].c[name] for name in Known._fields]
    with database.read() as session:
        return [Known(*row) for row in session.connection().execute(select(*columns))]


def save(database: Database, pages: Sequence[tuple[Revision, list[tuple[str, str]]]]) -> None:
    """Store revisions with the text hash and content of each chunk. One that is there already
    only gets its new stamp."""
    if not pages:
        return
    chunks = [
        {"revision_id": revision.id, "position": position, "text_hash": text_hash, "content": text}
        for revision, contents in pages
        for position, (text_hash, text) in enumerate(contents)
    ]
    insert = database.insert(Revision)
    upsert = insert.on_conflict_do_update(
        index_elements=["id"], set_={"stamp": insert.excluded.stamp}
    )
    with database.write() as session:
        connection = session.connection()
        connection.execute(upsert, [revision.model_dump() for revision, _ in pages])
        if chunks:
            connection.execute(database.insert(StoredChunk).on_conflict_do_nothing(), chunks)


def save_pictures(database: Database, revision_id: str, rows: Collection[StoredPicture]) -> None:
    """Before the revision itself, so that one which is stored never lacks them."""
    if not rows:
        return
    insert = database.insert(StoredPicture)
    upsert = insert.on_conflict_do_update(
        index_elements=["id"], set_={"text": insert.excluded.text}
    )
    uses = [{"revision_id": revision_id, "picture_id": row.id} for row in rows]
    with database.write() as session:
        session.connection().execute(upsert, [row.model_dump() for row in rows])
        session.connection().execute(
            database.insert(RevisionPicture).on_conflict_do_nothing(), uses
        )


def withdraw(database: Database, source: str, paths: Collection[str]) -> None:
    if not paths:
        return
    with database.write() as session:
        note_changes(database, session, [(source, path) for path in paths])
        for batch in batched(paths):
            these = update(Revision).where(col(Revision.source) == source)
            session.exec(these.where(col(Revision.path).in_(batch)).values(withdrawn=True))


def lacking_vectors(database: Database, model: str) -> dict[str, set[str]]:
    """The text hashes without a vector, by revision."""
    embedded = exists().where(
        col(Vector.model) == model, col(Vector.text_hash) == StoredChunk.text_hash
    )
    missing: dict[str, set[str]] = {}
    with database.read() as session:
        query = select(StoredChunk.revision_id, StoredChunk.text_hash).where(~embedded)
        for revision_id, text_hash in session.exec(query):
            missing.setdefault(revision_id, set()).add(text_hash)
    return missing


def save_vectors(database: Database, model: str, vectors: Iterable[tuple[str, bytes]]) -> None:
    rows = [{"model": model, "text_hash": text_hash, "data": data} for text_hash, data in vectors]
    with database.write() as session:
        session.connection().execute(database.insert(Vector).on_conflict_do_nothing(), rows)


def collect_garbage(database: Database) -> None:
    """Delete what no version lists. That includes the work of an interrupted run."""
    listed = exists().where(col(VersionPage.revision_id) == Revision.id)
    owned = exists().where(col(Revision.id) == StoredChunk.revision_id)
    has_page = exists().where(col(Revision.id) == RevisionPicture.revision_id)
    shown = exists().where(col(RevisionPicture.picture_id) == StoredPicture.id)
    used = exists().where(col(StoredChunk.text_hash) == Vector.text_hash)
    in_use = exists().where(col(Version.embedding_model) == Vector.model)
    with database.write() as session:
        session.exec(delete(Revision).where(~listed))
        session.exec(delete(StoredChunk).where(~owned))
        session.exec(delete(RevisionPicture).where(~has_page))
        session.exec(delete(StoredPicture).where(~shown))
        session.exec(delete(Vector).where(~used | ~in_use))
