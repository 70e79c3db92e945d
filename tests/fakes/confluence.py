"""Confluence Cloud and Data Center, with the paging and the permissions that they document."""

import base64
import re
from dataclasses import dataclass, field
from urllib.parse import quote_plus

from tests.fakes.web_site import FakeSite, Response

EMAIL, TOKEN = "bot@example.com", "confluence-secret"
BATCH = 25  # whatever limit is asked for


@dataclass
class Content:
    id: str
    title: str
    body: str = ""
    space: str = "ENG"
    kind: str = "page"
    parent: "Content | None" = None
    status: str = "current"
    version: int = 1
    users: list = field(default_factory=list)
    groups: list = field(default_factory=list)
    visible: bool = True
    attachments: dict = field(default_factory=dict)


class FakeConfluence(FakeSite):
    def __init__(self, *, cloud):
        super().__init__()
        self.cloud = cloud
        self.context = "/wiki" if cloud else "/confluence"
        self.contents = {}
        self.endless_paging = False
        self.media_url = None

    @property
    def settings(self):
        """A source's config. The variable CONFLUENCE_TOKEN must hold TOKEN."""
        return {
            "type": "confluence",
            "url": self.url + self.context,
            "spaces": ["ENG"],
            "token_env": "CONFLUENCE_TOKEN",
            "username": EMAIL if self.cloud else None,
        }

    def add(self, title, body="<p>Text.</p>", **details):
        content = Content(str(1000 + len(self.contents)), title, body, **details)
        self.contents[content.id] = content
        return content

    def answer(self, request):
        basic = "Basic " + base64.b64encode(f"{EMAIL}:{TOKEN}".encode()).decode()
        if request.headers["Authorization"] != (basic if self.cloud else f"Bearer {TOKEN}"):
            return Response({"message": "Unauthorized"}, 401)
        if self.cloud:
            routes = {
                r"/api/v2/spaces": self._spaces,
                r"/api/v2/spaces/(\d+)/pages": self._pages,
                r"/api/v2/(?:page|folder)s/(\d+)": self._one,
                r"/api/v2/pages/(\d+)/attachments": self._attachments,
                r"/rest/api/content/(\d+)/child/attachment/att-(.+)/download": self._download,
            }
        else:
            routes = {
                r"/rest/api/space/(\w+)/content/page": self._pages,
                r"/rest/api/content/(\d+)": self._one,
                r"/rest/api/content/(\d+)/child/attachment": self._attachments,
                r"/download/attachments/(\d+)/(.+)": self._download,
            }
        routes[r"/rest/api/content/(\d+)/restriction/byOperation/read"] = self._restrictions
        for pattern, handler in routes.items():
            if match := re.fullmatch(self.context + pattern, request.path):
                try:
                    return handler(request, *match.groups())
                except KeyError:
                    break
        return Response({"message": "Not found"}, 404)

    def _visible(self):
        return {content.id: content for content in self.contents.values() if content.visible}

    def _space_keys(self):
        keys = sorted({"ENG", *(content.space for content in self.contents.values())})
        return {str(number) if self.cloud else key: key for number, key in enumerate(keys, 1)}

    def _spaces(self, request):
        keys = self._space_keys().items()
        return {
            "results": [{"id": n, "key": key} for n, key in keys if key == request.query["keys"]]
        }

    def _pages(self, request, space):
        key = self._space_keys()[space]
        statuses = request.query.get("status", "current,archived" if self.cloud else "current")
        pages = [
            self._describe(content, request)
            for content in self._visible().values()
            if (content.space, content.kind) == (key, "page") and content.status in statuses
        ]
        return self._batch(pages, request)

    def _batch(self, items, request):
        name = "cursor" if self.cloud else "start"
        start = int(request.query.get(name, 0))
        links = {"base": self.url + self.context}
        if start + BATCH < len(items) or self.endless_paging:
            route = request.path if self.cloud else request.path.removeprefix(self.context)
            links["next"] = f"{route}?limit={BATCH}&{name}={start + BATCH}"
        results = items[start : start + BATCH] or (items[-1:] if self.endless_paging else [])
        return {"results": results, "_links": links}

    def _one(self, request, content_id):
        return self._describe(self._visible()[content_id], request)

    def _describe(self, content, request):
        expand, title = request.query.get("expand", ""), quote_plus(content.title)
        item = {"id": content.id, "title": content.title, "status": content.status}
        when = "2026-03-04T05:06:07.000Z"
        if self.cloud:
            item |= {
                "version": {"number": content.version, "createdAt": when},
                "parentId": content.parent and content.parent.id,
                "parentType": content.parent and content.parent.kind,
                "_links": {"webui": f"/spaces/{content.space}/pages/{content.id}/{title}"},
            }
        else:
            item["_links"] = {"webui": f"/display/{content.space}/{title}"}
            if "version" in expand:
                item["version"] = {"number": content.version, "when": when}
            if "ancestors" in expand:
                item["ancestors"], above = [], content
                while above := above.parent:
                    item["ancestors"].insert(0, {"id": above.id})
        if request.query.get("body-format") == "storage" or "body.storage" in expand:
            item["body"] = {"storage": {"value": content.body}}
        return item

    def _restrictions(self, request, content_id):
        content = self._visible()[content_id]
        kinds = {"user": content.users, "group": content.groups}
        listed = {kind: {"results": names, "size": len(names)} for kind, names in kinds.items()}
        return {"operation": "read", "restrictions": listed}

    def _attachments(self, request, content_id):
        items = [
            {
                "id": f"att-{name}",
                "title": name,
                "version": {"number": 1},
                "_links": {
                    "webui": f"/pages/viewpageattachments.action?pageId={content_id}",
                    "download": f"/download/attachments/{content_id}/{name}?version=1",
                },
            }
            | ({"fileSize": len(data)} if self.cloud else {"extensions": {"fileSize": len(data)}})
            for name, data in self._visible()[content_id].attachments.items()
        ]
        return self._batch(items, request)

    def _download(self, request, content_id, name):
        if self.media_url:
            return Response(status=302, headers={"Location": f"{self.media_url}/{name}"})
        return self._visible()[content_id].attachments[name]
