"""The config's size and time limits for files and archives."""

from pydantic import Field

from rag.settings import Settings


class FileLimits(Settings):
    text_page_bytes: int = Field(default=10 * 2**20, gt=0)
    file_bytes: int = Field(default=100 * 2**20, gt=0)
    file_seconds: float = Field(default=120, gt=0, le=86_400)
    ocr_pages: int = Field(default=100, ge=0)
    archive_bytes: int = Field(default=2 * 2**30, gt=0)
    archive_depth: int = Field(default=3, gt=0)
