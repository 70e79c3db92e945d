"""Reading the stored copies of pictures. They are saved and deleted with their revisions."""

from sqlmodel import select

from storage.database import Database
from storage.index.tables import RevisionPicture, StoredPicture


def load(database: Database, revision_id: str, picture_id: str) -> bytes | None:
    """None unless that revision shows it."""
    query = select(StoredPicture.data).where(
        StoredPicture.id == picture_id,
        RevisionPicture.picture_id == StoredPicture.id,
        RevisionPicture.revision_id == revision_id,
    )
    with database.read() as session:
        return session.exec(query).first()


def text(database: Database, picture_id: str) -> str | None:
    with database.read() as session:
        return session.exec(
            select(StoredPicture.text).where(StoredPicture.id == picture_id)
        ).first()
