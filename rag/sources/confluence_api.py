"""The REST APIs of Confluence Cloud and Data Center, behind one set of calls."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, quote, urlsplit

from rag.parsing.front_matter import parse_time
from rag.sources.base import SourceError
from rag.sources.http import Http

_MAX_REPLY_BYTES = 100 * 2**20
_MAX_EMPTY_BATCHES = 10


class NotVisibleError(SourceError):
    """It does not exist, or the account may not see it. Confluence does not say which."""


@dataclass(frozen=True)
class Content:
    """A page or an attachment, as it is listed."""

    id: str
    title: str
    status: str
    version: int
    modified_at: float | None
    link: str  # relative to the site's base URL
    # Ids and types, nearest first, or None if the reply does not say. Cloud lists only the parent.
    ancestors: tuple[tuple[str, str], ...] | None
    size: int
    download: str


def _content(item: dict[str, Any]) -> Content:
    version, links = item["version"], item.get("_links", {})
    ancestors = [(str(above["id"]), "page") for above in reversed(item.get("ancestors", []))]
    if item.get("parentId"):
        ancestors = [(str(item["parentId"]), item.get("parentType") or "page")]
    return Content(
        id=str(item["id"]),
        title=item["title"],
        status=item.get("status", "current"),
        version=version["number"],
        modified_at=parse_time(version.get("createdAt") or version.get("when") or ""),
        link=links.get("webui") or f"/pages/viewpage.action?pageId={item['id']}",
        ancestors=tuple(ancestors) if {"ancestors", "parentId"} & item.keys() else None,
        size=item.get("fileSize") or item.get("extensions", {}).get("fileSize") or 0,
        download=links.get("download", ""),
    )


class ConfluenceApi:
    def __init__(self, http: Http, base: str, *, is_cloud: bool) -> None:
        self._http = http
        self._base = base
        self._is_cloud = is_cloud

    def pages(self, space: str) -> Iterator[Content]:
        if self._is_cloud:
            spaces = self._get("/api/v2/spaces", keys=space)["results"]
            if not spaces:
                raise NotVisibleError(f"There is no space {space}.")
            # Ids never change, so an edit during the listing cannot move a page past the cursor.
            route = f"/api/v2/spaces/{spaces[0]['id']}/pages"
            return self._list(route, status="current", sort="id", limit=250)
        route = f"/rest/api/space/{quote(space, safe='')}/content/page"
        return self._list(route, expand="version,ancestors", limit=100)

    def attachments(self, page_id: str) -> Iterator[Content]:
        if self._is_cloud:
            return self._list(f"/api/v2/pages/{page_id}/attachments", status="current", limit=250)
        return self._list(
            f"/rest/api/content/{page_id}/child/attachment", expand="version", limit=100
        )

    def page(self, page_id: str) -> tuple[Content, str]:
        """The page as it is now, and its body in storage format."""
        if self._is_cloud:
            item = self._get(f"/api/v2/pages/{page_id}", **{"body-format": "storage"})
        else:
            item = self._get(f"/rest/api/content/{page_id}", expand="body.storage,version")
        return _content(item), item["body"]["storage"]["value"]

    def download(self, page_id: str, attachment: Content, limit: int) -> bytes:
        route = attachment.download
        if self._is_cloud:
            route = f"/rest/api/content/{page_id}/child/attachment/{attachment.id}/download"
        reply = self._http.request(f"{self._base}/{route.lstrip('/')}", limit=limit)
        self._check(reply.status, route)
        return reply.content

    def parents(self, content_id: str, kind: str) -> tuple[tuple[str, str], ...]:
        """All ancestors, or on Cloud the parent, of a page, folder, whiteboard or database."""
        if not self._is_cloud:
            ancestors = self._get(f"/rest/api/content/{content_id}", expand="ancestors")[
                "ancestors"
            ]
            return tuple((str(above["id"]), "page") for above in ancestors)
        item = self._get(f"/api/v2/{quote(kind, safe='')}s/{content_id}")
        parent = item.get("parentId")
        return ((str(parent), item.get("parentType") or "page"),) if parent else ()

    def has_read_restriction(self, content_id: str) -> bool:
        """Whether it has a restriction of its own. Confluence does not report inherited ones."""
        restrictions = self._get(
            f"/rest/api/content/{content_id}/restriction/byOperation/read",
            expand="restrictions.user,restrictions.group",
        )["restrictions"]
        return any(
            restrictions[kind]["results"] or restrictions[kind].get("size")
            for kind in ("user", "group")
        )

    def _list(self, route: str, **parameters: Any) -> Iterator[Content]:
        seen: set[str] = set()
        empty_batches = 0
        while empty_batches < _MAX_EMPTY_BATCHES:
            batch = self._get(route, **parameters)
            new = {
                str(item["id"]): item for item in batch["results"] if str(item["id"]) not in seen
            }
            seen.update(new)
            yield from map(_content, new.values())
            following = batch.get("_links", {}).get("next")
            # Some releases of Data Center always return a `next` link.
            if not following or (batch["results"] and not new):
                return
            # A batch is empty when the account may see nothing in it.
            empty_batches = 0 if new else empty_batches + 1
            # The editions use different base paths in this link, so only its query is used.
            parameters |= dict(parse_qsl(urlsplit(following).query))
        if self._is_cloud:
            raise SourceError(f"Confluence sends only empty batches for {route}. Try again later.")

    def _get(self, route: str, **parameters: Any) -> dict[str, Any]:
        reply = self._http.request(self._base + route, parameters, limit=_MAX_REPLY_BYTES)
        self._check(reply.status, route)
        if (value := reply.json()) is None:
            raise SourceError(
                f"{self._base} did not answer as Confluence does; it may have shown a login page. "
                "Check `url`, `edition` and the token."
            )
        return value

    def _check(self, status: int, route: str) -> None:
        if status == 401:
            raise SourceError(
                "Confluence refused the login. Cloud needs `username` (an email address) and an "
                "API token in `token_env`; Data Center needs only a personal access token."
            )
        if status != 200:
            kind = NotVisibleError if status in (403, 404) else SourceError
            raise kind(f"Confluence answered HTTP {status} for {route}. Check `url` and `edition`.")
