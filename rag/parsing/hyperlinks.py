"""Resolves the links in a page to URLs and to other pages of the same source."""

import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, unquote, urljoin

from rag.parsing.sites import MARKDOWN_SUFFIXES, Site

_MAX_URL_LENGTH = 2000
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")
_PAGE_SUFFIXES = (
    *("", *MARKDOWN_SUFFIXES, ".html", ".htm", ".txt", ".rst", ".adoc", ".csv"),
    *(".pdf", ".docx", ".xlsx", ".pptx"),
)


class Destination(NamedTuple):
    url: str | None = None
    target: str | None = None  # for a page of the same source, its path or title


LinkResolver = Callable[[str], Destination]


def web_url(href: str, base: str | None = None) -> str | None:
    """An absolute http(s) or mailto URL that is safe inside a Markdown link, or None."""
    with suppress(ValueError):
        url = href if _SCHEME.match(href) and href[0] != "/" else urljoin(base or "", href)
        if len(url) <= _MAX_URL_LENGTH and re.match(r"https?://[^/]|mailto:.", url, re.IGNORECASE):
            return quote(url, safe="%/:?#@!$&'+,;=~")
    return None


def with_anchor(url: str | None, anchor: str) -> str | None:
    if not url or not anchor:
        return url
    # Sites that route by fragment, such as Docsify, take the heading as a parameter.
    return url + ("?id=" if "#" in url else "#") + quote(anchor, safe="+:/,@=", errors="replace")


def file_link_resolver(path: str, url: str | None, site: Site) -> LinkResolver:
    """A resolver for the links in the file at `path`, whose own URL is `url`."""
    home = site.url.rstrip("/") + "/" if site.url else None

    def resolve_link(href: str) -> Destination:
        if home and href.startswith(home):
            return Destination(web_url(href), unquote(re.split("[?#]", href[len(home) :])[0]))
        if _SCHEME.match(href) or href.startswith(("#", "?")):
            return Destination(web_url(href, url))
        location, _, fragment = href.partition("#")
        location = unquote(location.partition("?")[0]).replace("\\", "/")
        target = posixpath.normpath(posixpath.join("/", posixpath.dirname(path), location))
        target = target.lstrip("/") or "index"
        extension = posixpath.splitext(target)[1].lower()
        by_path = site.is_git_wiki or site.style == "gitbook"
        if home and (extension or location.startswith("/") or by_path):
            address = with_anchor(
                site.page_url(_site_relative_path(home, location, target)), unquote(fragment)
            )
        else:
            address = href
        # A dot in a name, as in "release-1.2", is not a file extension.
        is_page = extension in _PAGE_SUFFIXES or not re.fullmatch(r"\.[a-z]\w{1,3}", extension)
        return Destination(web_url(address or "", url), target if is_page else None)

    return resolve_link


def _site_relative_path(home: str, location: str, target: str) -> str:
    """A link from the root may or may not repeat the folder that the site is served under."""
    if not location.startswith("/"):
        return target
    return location.removeprefix("/" + home.split("/", 3)[-1]).lstrip("/")
