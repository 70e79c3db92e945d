"""Sessions, their turns, votes on the answers, and users' memories."""

from typing import Any

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel

# Of a turn whose question was looked up in the wiki: not small talk, and not blocked.
ANSWER_STATUSES = ("answered", "unsure", "abstained")

# Keys that `Turn.answer` may have beside the answer's own fields.
OFFERS_FACT = "offers_fact"  # the statement that the bot offered to remember
OFFERS_PERSON = "offers_person"  # it offered to pass the turn's query on to the helpers
CALLS_HELPERS = "calls_helpers"  # the reply mentions them
IS_SILENT = "is_silent"  # a help channel's question that got no reply
STANDS_ALONE = "stands_alone"  # it is no follow-up, although `query` has earlier questions
SUBQUESTIONS = "subquestions"  # of a message with several, each with `lines` and `is_open`
IS_RETRY = "is_retry"  # a second try at an answer that the asker rejected


class ChatSession(SQLModel, table=True):
    __tablename__ = "session"

    id: str = Field(primary_key=True)
    platform: str
    # Finds the session of a thread. None for the API's sessions and after `/wiki new`.
    key: str | None = Field(unique=True)
    owner: str | None = Field(index=True)  # None for a thread that several people can read
    title: str = ""
    # The user whose next message in the thread is a follow-up, even without a mention.
    listening_to: str | None = None
    asking: str = ""  # a question from the API or the console that has no turn yet
    asking_since: float | None = None  # None if answering it failed
    created_at: float
    updated_at: float


class Turn(SQLModel, table=True):
    id: str = Field(primary_key=True)  # of the answer
    session_id: str = Field(index=True)
    platform: str
    conversation: str
    address: dict[str, Any] = Field(sa_type=JSON)
    user: str = Field(index=True)
    private: bool
    shared: bool = False  # its author lets the editors read this private question
    notice: bool = False  # a notice that the bot sent after the wiki changed
    # It is no gap: a notice has replaced it, its tool call waits for an admin, or it is a retry.
    superseded: bool = False
    language: str
    question: str
    query: str
    answer: dict[str, Any] = Field(sa_type=JSON)
    consulted: list[list[str]] = Field(sa_type=JSON)  # the pages named in its trace
    # The restricted sources that its conversation could see. Even a question may repeat them.
    needs: list[str] = Field(default_factory=list, sa_type=JSON)
    status: str
    tokens: int
    latency_ms: float
    created_at: float = Field(index=True)


class Citation(SQLModel, table=True):
    turn_id: str = Field(primary_key=True)
    source: str = Field(primary_key=True)
    path: str = Field(primary_key=True, index=True)


class Feedback(SQLModel, table=True):
    turn_id: str = Field(primary_key=True)
    user: str = Field(primary_key=True)
    helpful: bool
    created_at: float


class StoredMemory(SQLModel, table=True):
    __tablename__ = "memory"

    user: str = Field(primary_key=True)
    kind: str = Field(primary_key=True)  # fact or exchange
    topic: str = Field(primary_key=True)  # a hash; a newer memory replaces the one on its topic
    text: str
    noted_at: float = Field(index=True)
