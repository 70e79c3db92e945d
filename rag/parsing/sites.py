"""Maps a file's path to its URL on the wiki's own site."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import quote

from rag.parsing.anchors import AnchorStyle

SiteStyle = Literal[
    "plain",
    "files",
    "github-wiki",
    "gitlab-wiki",
    "obsidian",
    "mkdocs",
    "docusaurus",
    "vitepress",
    "gitbook",
]

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdown", ".mkd", ".mdx")

_ANCHORS: dict[SiteStyle, AnchorStyle] = {
    "gitlab-wiki": "gitlab",
    "obsidian": "obsidian",
    "mkdocs": "mkdocs",
    "vitepress": "vitepress",
    "gitbook": "gitbook",
}
_SUFFIXES: dict[SiteStyle, str] = {"mkdocs": "/", "vitepress": ".html"}
# Docusaurus leaves prefixes that look like a date or a version.
_NUMBER_PREFIX = re.compile(r"^(?!\d+[-_.]\d)\d+\s*[-_.]+\s*(?=[^-_.\s])")


@dataclass(frozen=True)
class Site:
    url: str | None = None
    style: SiteStyle = "plain"
    anchors: AnchorStyle | None = None  # None: the style's default
    suffix: str | None = None  # what replaces ".md"; None: the style's default
    content_folder: str = ""  # a path prefix that URLs omit
    is_gitbook: bool = False  # also when its links go to the files in a repository

    @property
    def anchor_style(self) -> AnchorStyle:
        return self.anchors or _ANCHORS.get(self.style, "github")

    @property
    def is_git_wiki(self) -> bool:
        return self.style in ("github-wiki", "gitlab-wiki")

    @property
    def serves_files(self) -> bool:
        """Whether a picture is published under its path. The others rename or move it."""
        return self.style in ("plain", "files", "gitlab-wiki", "mkdocs")

    def page_url(self, path: str, front_matter: Mapping[str, Any] | None = None) -> str | None:
        if self.url is None:
            return None
        path = "" if f"{path}/" == self.content_folder else path.removeprefix(self.content_folder)
        route = quote(self._route(path, front_matter or {}), safe="/,@", errors="replace")
        if self.style == "obsidian":
            route = route.replace("%20", "+")
        base, mark, query = self.url.partition("?")
        if base and query.endswith("="):
            return self.url + route
        return f"{base.rstrip('/')}/{route}{mark}{query}"

    def _route(self, path: str, front_matter: Mapping[str, Any]) -> str:
        stem, extension = posixpath.splitext(path)
        is_page = extension.lower() in (*MARKDOWN_SUFFIXES, ".rst", ".adoc", ".asciidoc")
        if self.is_git_wiki:
            route = (stem if is_page else path).replace(" ", "-")
            return posixpath.basename(route) if self.style == "github-wiki" else route
        if self.style == "gitbook" and not extension:
            return path.lower().removesuffix("index")  # a link to a folder
        if self.style == "files" or not is_page:
            return path
        permalink = front_matter.get("permalink")
        if self.style in ("plain", "obsidian") and _is_route(permalink):
            return str(permalink).lstrip("/")
        if self.style == "docusaurus":
            stem = _docusaurus_route(stem, front_matter)
        folder, name = posixpath.split(stem)
        if self.style == "gitbook":
            return re.sub(r"\s+", "-", folder if name.lower() == "readme" else stem).lower()
        is_index = name == "index" or (name == "README" and self.style == "mkdocs")
        if is_index and self.style != "obsidian":
            return f"{folder}/" if folder else ""
        suffix = _SUFFIXES.get(self.style, "") if self.suffix is None else self.suffix
        return stem + suffix if stem else ""


def _is_route(value: object) -> bool:
    """False for patterns such as Jekyll's "/:title/", which only the site can fill in."""
    return isinstance(value, str) and bool(value) and not re.search("[:{]", value)


def _docusaurus_route(stem: str, front_matter: Mapping[str, Any]) -> str:
    *folders, name = (_NUMBER_PREFIX.sub("", part) for part in stem.split("/"))
    if _is_route(slug := front_matter.get("slug")):
        return posixpath.normpath(posixpath.join("/", *folders, str(slug))).lstrip("/")
    if name.lower() in ("index", "readme", *(folder.lower() for folder in folders[-1:])):
        return "/".join([*folders, "index"])
    return "/".join([*folders, str(front_matter.get("id") or name)])
