"""What lets a caller of the API act as a user."""

from sqlmodel import Field, SQLModel


class Token(SQLModel, table=True):
    id: str = Field(primary_key=True)  # no secret: it names the token in lists
    digest: str = Field(unique=True)  # SHA-256 of the secret, which is never stored
    user: str = Field(index=True)
    kind: str  # api, link (to be exchanged once) or console (what a link is exchanged for)
    admin: bool = False  # handed out on the server's own terminal, so it needs no `admins` entry
    created_at: float
    expires_at: float | None = None
