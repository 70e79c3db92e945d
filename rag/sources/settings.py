"""How a source is configured."""

from typing import Literal

from pydantic import Field

from rag.settings import ConfigPath, Settings


class VisibleTo(Settings):
    channels: list[str] = Field(default_factory=list)
    users: list[str] = Field(default_factory=list)


class SourceSettings(Settings):
    name: str = Field(pattern=r"^[\w][\w .-]*$", max_length=64)
    type: Literal["folder", "git", "confluence", "mediawiki", "notion", "web"] = "folder"
    path: ConfigPath | None = None
    url: str | None = None
    visible_to: VisibleTo | None = None
    poll_minutes: float | None = Field(default=None, gt=0)


class FileLimits(Settings):
    text_page_bytes: int = Field(default=10 * 2**20, gt=0)
    file_bytes: int = Field(default=100 * 2**20, gt=0)
    archive_bytes: int = Field(default=2 * 2**30, gt=0)
    archive_depth: int = Field(default=3, gt=0)
