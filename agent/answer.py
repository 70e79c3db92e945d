"""The one answer type that every adapter receives."""

from typing import Literal
from uuid import uuid4

from pydantic import BaseModel, Field

from rag.pages.page import Status as PageStatus

Status = Literal["answered", "unsure", "abstained", "blocked", "smalltalk"]


class SourcePicture(BaseModel):
    id: str = Field(description="For `/api/picture`. Empty if it can only be linked.")
    caption: str
    url: str | None


class Source(BaseModel):
    """A place in the wiki, with the words that matter there."""

    source: str
    path: str
    title: str
    section: str
    url: str | None
    snippet: str
    score: float
    n: int | None = Field(default=None, description="The number of its mark in an answer.")
    modified_at: float | None = Field(default=None, description="Seconds since the epoch.")
    status: PageStatus | None = Field(default=None, description="If the page says so of itself.")
    omitted: int = Field(default=0, description="Items, rows or lines that were cut from a quote.")
    pictures: list[SourcePicture] = Field(default=[], description="Those of its section.")


class Step(BaseModel):
    step: str
    detail: str
    latency_ms: float


class Answer(BaseModel):
    id: str = Field(default_factory=lambda: uuid4().hex)
    session_id: str | None = None
    answer: str = Field(default="", description="Markdown with [n] marks.")
    status: Status
    mode: Literal["quoted", "generated", "approved"] = "quoted"
    partial: bool = Field(default=False, description="It leaves part of the message open.")
    confidence: float = 0.0
    review: Literal["passed", "repaired", "failed"] | None = None
    sources: list[Source] = []
    related: list[Source] = Field(default=[], description="The nearest pages when it abstains.")
    warnings: list[str] = []
    tokens: int = 0
    trace: list[Step] = []
