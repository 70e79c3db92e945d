"""Reading the index."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from sqlmodel import bindparam, col, exists, select

from storage.database import Database, batched
from storage.index.tables import (
    AddedPage,
    HiddenPage,
    Revision,
    StoredChunk,
    Vector,
    Version,
    VersionPage,
)


@dataclass(frozen=True)
class IndexState:
    """Read once per question: the active version, and the pages that no version may show."""

    version: Version | None
    hidden: frozenset[tuple[str, str]]  # source and path
    withdrawn: frozenset[str]  # revision ids


@dataclass(frozen=True)
class LoadedRevision:
    id: str
    source: str
    info: str
    chunks: list[tuple[str, str]]  # text hash and content, in order


# Built once: every question runs these, and building them takes longer than running them.
_ACTIVE = select(Version).where(col(Version.active))
_HIDDEN = select(HiddenPage.source, HiddenPage.path)
_IN_VERSION = exists().where(
    col(VersionPage.revision_id) == Revision.id, col(VersionPage.version_id) == bindparam("version")
)
# Covers every version, since the previous one may still answer while the active one loads.
_WITHDRAWN = select(Revision.id, Revision.source, Revision.path, _IN_VERSION).where(
    col(Revision.withdrawn)
)


def state(database: Database) -> IndexState:
    with database.read() as session:
        version, connection = session.exec(_ACTIVE).first(), session.connection()
        hidden = {(source, path) for source, path in connection.execute(_HIDDEN)}
        withdrawn = connection.execute(_WITHDRAWN, {"version": version and version.id}).all()
        if gone := hidden | {(source, path) for _, source, path, active in withdrawn if active}:
            added = session.exec(select(AddedPage.source, AddedPage.path, AddedPage.rests_on))
            for source, path, rests_on in added:
                if any(tuple(page) in gone for page in rests_on):
                    hidden.add((source, path))
        return IndexState(version, frozenset(hidden), frozenset(row[0] for row in withdrawn))


def revision_ids(database: Database, version_id: int) -> list[str]:
    with database.read() as session:
        query = select(VersionPage.revision_id).where(VersionPage.version_id == version_id)
        return sorted(session.exec(query))


def load_revisions(database: Database, ids: Collection[str]) -> Iterator[LoadedRevision]:
    with database.read() as session:
        for batch in batched(ids):
            chunks = defaultdict(list)
            for revision_id, text_hash, content in session.exec(
                select(StoredChunk.revision_id, StoredChunk.text_hash, StoredChunk.content)
                .where(col(StoredChunk.revision_id).in_(batch))
                .order_by(col(StoredChunk.revision_id), col(StoredChunk.position))
            ):
                chunks[revision_id].append((text_hash, content))
            query = select(Revision.id, Revision.source, Revision.info)
            for revision_id, source, info in session.exec(query.where(col(Revision.id).in_(batch))):
                yield LoadedRevision(revision_id, source, info, chunks[revision_id])


def load_page(database: Database, revision_id: str) -> str | None:
    with database.read() as session:
        return session.exec(select(Revision.page).where(Revision.id == revision_id)).first()


def load_vectors(
    database: Database, model: str, text_hashes: Collection[str]
) -> Iterator[tuple[str, bytes]]:
    with database.read() as session:
        query = select(Vector.text_hash, Vector.data).where(Vector.model == model)
        for batch in batched(text_hashes):
            yield from session.exec(query.where(col(Vector.text_hash).in_(batch)))
