"""Answers that an admin stands behind."""

from typing import Any

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel


class Approval(SQLModel, table=True):
    id: str = Field(primary_key=True)
    turn_id: str  # where it came from
    state: str = Field(index=True)  # unsent (still private to its author), proposed or approved
    question: str
    text: str  # Markdown
    sources: list[dict[str, Any]] = Field(sa_type=JSON)
    # The source, path and content hash of each page that it rests on.
    rests_on: list[list[str]] = Field(sa_type=JSON)
    # The restricted sources that its conversation could see. People's own words may repeat them.
    needs: list[str] = Field(sa_type=JSON)
    author: str | None  # None for the bot's own answer
    approved_by: str | None = None
    approved_at: float | None = None
    created_at: float
