"""Finding broken links and orphan pages."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from rapidfuzz import fuzz, process

from agent.curator.lint.findings import Document, Finding, Place
from rag.pages.links import LinkResolver
from rag.pages.page import Link

_FRONT_PAGE = re.compile(r"(?:^|/)(?:index|readme|home|main[ _]page|summary|_\w+)(?:\.\w+)?$", re.I)
_DOWNLOADS = (".pdf", ".docx", ".csv")  # may well exist without being indexed
_LEAST_LINKED = 0.2  # below this share, readers find pages by a menu and an orphan means nothing


def link_findings(documents: Sequence[Document]) -> Iterator[Finding]:
    sources = defaultdict(list)
    for document in documents:
        sources[document.source].append(document)
    for pages in sources.values():
        yield from _in_source(pages)


def _in_source(documents: Sequence[Document]) -> Iterator[Finding]:
    resolver = LinkResolver(document.info for document in documents)
    # A site makes its own front page, and often a page for each folder.
    folders = {
        str(folder) for each in documents for folder in PurePosixPath(each.info.path).parents
    }
    folders.add("index")
    linked: set[str] = set()
    broken: dict[str, dict[str, Place]] = defaultdict(dict)
    for document in documents:
        here = document.info.path
        for link in document.info.links:
            if path := resolver.resolve(link) or _below_page(link, here, resolver):
                linked.update({path} - {here})
            elif link.target not in folders and not link.target.lower().endswith(_DOWNLOADS):
                broken[link.target].setdefault(here, _place_of(link, document))
    routes = {document.info.path: _route(document.info.path) for document in documents}
    for target, places in broken.items():
        suggestion = _suggest(_route(target), routes)
        yield Finding(
            kind="broken_link",
            places=tuple(places.values()),
            facts={"target": target, **({"suggestion": suggestion} if suggestion else {})},
            weight=0.9 - 0.3 / len(places) + (0.1 if suggestion else 0),
        )
    if (share := len(linked) / len(documents)) >= _LEAST_LINKED:
        for document in documents:
            if document.info.path not in linked and not _FRONT_PAGE.search(document.info.path):
                yield Finding(kind="orphan", places=(document.place(),), weight=0.4 * share)


def _below_page(link: Link, page: str, resolver: LinkResolver) -> str | None:
    """A site that serves tools/chat.md as tools/chat/ reads `rules/` as tools/chat/rules."""
    if posixpath.splitext(link.target)[1]:
        return None
    written = posixpath.relpath(f"/{link.target}", f"/{posixpath.dirname(page)}")
    target = posixpath.normpath(posixpath.join(posixpath.splitext(page)[0], written))
    return resolver.resolve(Link(target=target, text=link.text))


def _route(path: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?:/(?:index|readme))?(?:\.\w+)?$", "", path.lower()))


def _suggest(target: Sequence[str], routes: Mapping[str, Sequence[str]]) -> str | None:
    """The one page whose path ends much as the link does, as after a move or a typo."""
    endings = {path: " ".join(route[-len(target) :]) for path, route in routes.items()}
    found = process.extract(" ".join(target), endings, scorer=fuzz.ratio, score_cutoff=88, limit=2)
    return found[0][2] if len(found) == 1 or (found and found[0][1] > found[1][1]) else None


def _place_of(link: Link, document: Document) -> Place:
    chunks = [chunk for chunk in document.chunks if link.text and link.text in chunk.text]
    marked = [chunk for chunk in chunks if f"[{link.text}](" in chunk.markdown]
    return document.place(next(iter(marked or chunks), None), link.text)
