"""Which parser reads which file."""

import posixpath

from rag.pages import Page
from rag.parsing.markdown import parse_markdown
from rag.parsing.sites import MARKDOWN_SUFFIXES, Site
from rag.sources.base import SkipPageError
from rag.sources.settings import FileLimits
from rag.text_files import EncodingError, decode


def suffix_of(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def refusal(path: str, size: int, limits: FileLimits) -> str | None:
    if suffix_of(path) not in MARKDOWN_SUFFIXES:
        return "its type is not supported"
    return "it is too large" if size > limits.text_page_bytes else None


def parse_file(data: bytes, *, path: str, site: Site, modified_at: float | None) -> Page:
    try:
        return parse_markdown(decode(data), path=path, site=site, modified_at=modified_at)
    except EncodingError as error:
        raise SkipPageError(str(error)) from error
