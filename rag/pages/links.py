"""Resolving a link to a page."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from rag.pages.page import Link, PageInfo

_PAGE_SUFFIX = re.compile(r"\.(?:mdx?|markdown|mdown|mkd|html?|rst|txt)$")
_INDEX = re.compile(r"(?:^|/)(?:index|readme)$")


class LinkResolver:
    """Resolves links among the pages of one source, as leniently as wikis do."""

    def __init__(self, pages: Iterable[PageInfo]) -> None:
        self._paths: set[str] = set()
        self._routes: dict[str, str] = {}
        self._names: dict[str, str] = {}
        self._endings: dict[str, list[str]] = defaultdict(list)
        ordered = sorted(pages, key=lambda page: (page.path.count("/"), page.path))
        for page in ordered:
            self._paths.add(page.path)
            route = _key(page.path)
            self._routes.setdefault(route, page.path)
            self._names.setdefault(_key(page.title), page.path)
            parts = route.split("/")
            for start in range(1, len(parts)):
                self._endings["/".join(parts[start:])].append(page.path)
        for page in ordered:
            for alias in page.aliases:
                self._names.setdefault(_key(alias), page.path)

    def resolve(self, link: Link) -> str | None:
        """The path of the page, by path, then the end of a path, then title or alias."""
        if link.target in self._paths:
            return link.target
        key = _key(link.target)
        if key in self._routes:
            return self._routes[key]
        if key in self._endings:
            return self._endings[key][0]
        if key in self._names:
            return self._names[key]
        # Sites that serve "a/b.md" as "a/b/" count "../" from one level further down, and flat
        # wikis ignore folders. Such a link names no file type, and only one page can be meant.
        if _PAGE_SUFFIX.search(link.target.lower()):
            return None
        name = posixpath.basename(key)
        candidates = {*self._endings.get(name, ()), *filter(None, [self._routes.get(name)])}
        return candidates.pop() if len(candidates) == 1 else None


def _key(name: str) -> str:
    name = _PAGE_SUFFIX.sub("", unicodedata.normalize("NFC", name).casefold().strip("/ "))
    return re.sub(r"[\s_+-]+", " ", _INDEX.sub("", name))
