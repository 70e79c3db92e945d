"""What admins decided, and counters that replicas share."""

from typing import Any

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel


class Flag(SQLModel, table=True):
    name: str = Field(primary_key=True)
    value: float


class AdminAction(SQLModel, table=True):
    __tablename__ = "admin_action"

    id: int | None = Field(default=None, primary_key=True)
    user: str
    action: str
    detail: str
    created_at: float


class ToolRequest(SQLModel, table=True):
    """A call to a writing tool that waits for an admin."""

    __tablename__ = "tool_request"

    turn_id: str = Field(primary_key=True)
    user: str
    call: dict[str, Any] = Field(sa_type=JSON)
    created_at: float
