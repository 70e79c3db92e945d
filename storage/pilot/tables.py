"""A pilot's questions, and colleagues' replies to them."""

from typing import Any

from sqlalchemy import JSON, UniqueConstraint
from sqlmodel import Field, SQLModel


class Trial(SQLModel, table=True):
    """A question that the bot answers for the admins alone."""

    __table_args__ = (UniqueConstraint("channel", "message_id"),)

    id: str = Field(primary_key=True)
    channel: str  # as the config names it
    message_id: str  # for a pasted question, a hash of its text
    conversation: str
    user: str = Field(index=True)
    name: str = ""  # the asker's, if the platform tells it
    origin: str  # shadow, history or pasted
    question: str
    # The restricted sources that the channel could see. Its messages may repeat them.
    needs: list[str] = Field(sa_type=JSON)
    waiting: bool = Field(default=True, index=True)
    unread_thread: bool = False  # it has replies on the platform that are still to be read
    turn: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)  # empty if there is no reply
    basis: str = ""  # a hash of what the answer depends on; empty until it has been tried
    mark: str | None = None
    created_at: float = Field(index=True)  # when it was asked


class TrialReply(SQLModel, table=True):
    __tablename__ = "trial_reply"

    trial_id: str = Field(primary_key=True)
    message_id: str = Field(primary_key=True)
    user: str = Field(index=True)
    name: str
    text: str
    created_at: float
