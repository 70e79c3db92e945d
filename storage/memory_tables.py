"""What the bot remembers of each user."""

from sqlmodel import Field, SQLModel


class StoredMemory(SQLModel, table=True):
    __tablename__ = "memory"

    user: str = Field(primary_key=True)
    kind: str = Field(primary_key=True)  # fact or exchange
    topic: str = Field(primary_key=True)  # a hash; a newer memory replaces the one on its topic
    text: str
    noted_at: float = Field(index=True)
