"""Finding the pictures that a page shows, among its source's own files or on its own site."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import unquote

import httpx

from rag.parsing.formats import suffix_of
from rag.parsing.hyperlinks import web_url
from rag.parsing.pictures import MAX_PICTURE_BYTES, PICTURE_SUFFIXES
from rag.parsing.sites import Site
from rag.sources.base import Entry, SourceError
from rag.sources.http import Http, same_origin
from rag.sources.selection import Patterns, is_ignored

# GitBook and Azure DevOps keep pictures in hidden folders.
_ASSET_FOLDER = re.compile(r"(?<![^/])\.(?=gitbook/assets/|attachments/)")


def is_allowed_picture(path: str, patterns: Patterns) -> bool:
    """`include` selects pages, so only `exclude` applies."""
    is_left_out = is_ignored(_ASSET_FOLDER.sub("", path)) or patterns.excludes(path)
    return suffix_of(path) in PICTURE_SUFFIXES and not is_left_out


def find_picture_file(
    page: str, src: str, site: Site, stamp_of: Callable[[str], str | None], listed: Iterable[str]
) -> Entry | None:
    """`stamp_of` gives None for a path that is missing or not allowed."""
    for path in _candidates(page, src, site, listed):
        if stamp := stamp_of(path):
            return Entry(path, stamp)
    return None


def _candidates(page: str, src: str, site: Site, listed: Iterable[str]) -> Iterator[str]:
    if site.url and src.startswith(site.url):
        src = "/" + src.removeprefix(site.url).lstrip("/")
    if re.match(r"[A-Za-z][\w+.-]*:|//", src):
        return
    name = unquote(re.split("[?#]", src)[0]).replace("\\", "/")
    roots = ["", site.content_folder, "static", "public"]
    # Some generators serve a page as a folder, and its HTML counts from there.
    folders = [posixpath.dirname(page), posixpath.splitext(page)[0], *roots[: site.is_git_wiki]]
    for folder in roots if name.startswith("/") else folders:
        path = posixpath.normpath(posixpath.join(folder, name.lstrip("/")))
        if not path.startswith("../") and "\0" not in path:
            yield path
    if site.style == "obsidian":  # it finds a picture by its name alone
        yield from (path for path in listed if f"/{path}".endswith(f"/{name}"))


def find_on_site(page_url: str, src: str) -> Entry | None:
    """Only on the page's own site, so that a page cannot make the bot call other hosts."""
    url = web_url(src, page_url)
    try:
        is_own = url and same_origin(httpx.URL(url), httpx.URL(page_url))
    except httpx.InvalidURL:
        return None
    return Entry(url, "") if url and is_own and suffix_of(url) != ".svg" else None


def download_picture(http: Http, url: str) -> bytes:
    reply = http.request_once(url, None, limit=MAX_PICTURE_BYTES, method="GET", redirects=False)
    if reply.status != 200:
        raise SourceError(f"{url} answers HTTP {reply.status}.")
    return reply.content
