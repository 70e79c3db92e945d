"""The inbox and the outbox."""

from typing import Any

from sqlalchemy import JSON, Index, UniqueConstraint
from sqlmodel import Field, SQLModel


class Queued(SQLModel):
    """Work that is done in order within its conversation, by whichever replica leases it."""

    id: int = Field(default=None, primary_key=True)
    platform: str
    channel: str
    conversation: str
    user: str = Field(index=True)
    created_at: float = Field(index=True)
    pending: bool = True
    attempts: int = 0
    holder: str | None = None
    free_at: float = 0  # when the lease ends, or the next attempt is due


class Inbox(Queued, table=True):
    __table_args__ = (
        UniqueConstraint("platform", "channel", "message_id"),
        Index("ix_inbox_pending", "pending", "platform", "conversation"),
        Index("ix_inbox_conversation", "conversation"),
    )

    message_id: str
    incoming: dict[str, Any] = Field(sa_type=JSON)  # emptied once handled
    charged: bool = False
    limited_until: float = 0  # when the rate limit that the user was told of ends


class Outbox(Queued, table=True):
    __table_args__ = (Index("ix_outbox_pending", "pending", "platform", "conversation"),)

    key: str = Field(unique=True)  # an idempotency key, so that nothing is posted twice
    address: dict[str, Any] = Field(sa_type=JSON)
    reply: dict[str, Any] = Field(sa_type=JSON)
    turn_id: str | None = Field(default=None, index=True)  # the answer that it shows
    edition: int = 0  # incremented when the reply is replaced
    error: str | None = None


class Posted(SQLModel, table=True):
    """A message on a platform that shows one part of a reply."""

    outbox_id: int = Field(primary_key=True)
    position: int = Field(primary_key=True)
    message_id: str | None = Field(index=True)
