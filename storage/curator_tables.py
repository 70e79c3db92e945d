"""What a language model has written for the curator."""

from typing import Any

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel


class SectionNotes(SQLModel, table=True):
    """Keyed by content alone, so it can be read only by someone who has the section's text."""

    __tablename__ = "section_notes"

    digest: str = Field(primary_key=True)
    model: str
    notes: dict[str, Any] = Field(sa_type=JSON)  # empty if that model's reply was no use


class StoredDraft(SQLModel, table=True):
    __tablename__ = "draft"

    id: str = Field(primary_key=True)
    revision: int  # raised by every change, so that two admins cannot both decide
    state: str = Field(index=True)
    draft: dict[str, Any] = Field(sa_type=JSON)
    checkpoint: bytes  # of the workflow, where it waits for a person
    updated_at: float
