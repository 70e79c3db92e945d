"""The pages of a Notion export: HTML, Markdown, and CSV for databases."""

import posixpath
import re
from urllib.parse import unquote

from rag.pages.page import Page, PageInfo
from rag.parsing.assembly import assemble
from rag.parsing.html import remove_navigation
from rag.parsing.hyperlinks import Destination, LinkResolver, web_url
from rag.parsing.markdown import MarkdownReader
from rag.parsing.readers import read_html
from rag.parsing.sites import Site
from rag.parsing.spreadsheet import read_csv
from rag.parsing.tree import Element, Node

_ID = re.compile(r" ?([0-9a-f]{32})(?:_all)?(?=\.(?:md|html|csv)$)")
_HEADING_SIZES = {"1.875em": "h1", "1.5em": "h2", "1.25em": "h3"}


def notion_url(path: str, site_url: str | None) -> str | None:
    match = _ID.search(path)
    return f"{(site_url or 'https://www.notion.so').rstrip('/')}/{match[1]}" if match else None


def parse_notion(text: str, *, path: str, site_url: str | None) -> Page:
    name, suffix = posixpath.splitext(_ID.sub("", posixpath.basename(path)))
    if suffix == ".csv":
        root = read_csv(text)
    elif suffix == ".md":
        root = MarkdownReader(text, Site(), {}, is_mdx=False).read()
    else:
        root = _read_page(text)
    # File names are cut short, so the page's own title is better.
    heading = root.find("h1")
    title = (heading.text.strip() if heading else "") or name or "Untitled"
    info = PageInfo(path=path, title=title, url=notion_url(path, site_url))
    resolve_link = _resolve_link(path, info.url, site_url)
    return assemble(root, info, resolve_link, lambda heading, block_id: block_id.replace("-", ""))


def _resolve_link(path: str, url: str | None, site_url: str | None) -> LinkResolver:
    def resolve_link(href: str) -> Destination:
        if re.match(r"[a-z]+:|#", href):
            return Destination(web_url(href, url))
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(href)))
        address = notion_url(target, site_url)
        return Destination(address, target if address else None)

    return resolve_link


def _read_page(html: str) -> Element:
    document = read_html(html)
    root = document.find("article") or document
    remove_navigation(root)
    root.prune(lambda element: not {"icon", "page-cover-image"}.isdisjoint(element.classes))
    for element in (root, *root.descendants()):
        if "checkbox" in element.classes:
            element.tag = "span"
            element.children = ["[x]" if "checkbox-on" in element.classes else "[ ]"]
        elif "selected-value" in element.classes:
            element.children.append(" ")
        elif element.tag == "details" and (summary := element.find("summary")):
            size = re.search(r"font-size:([\d.]+em)", summary.get("style"))
            if size and size[1] in _HEADING_SIZES:
                element.tag, summary.tag = "div", _HEADING_SIZES[size[1]]
    _join_lists(root)
    return root


def _join_lists(parent: Element) -> None:
    """Merge adjacent lists. Notion exports each item as a separate list, which newer exports
    also wrap in a <div>."""
    joined: list[Node] = []
    for child in parent.children:
        if isinstance(child, str):
            joined += [child] if child.strip() or not _is_list(joined[-1:]) else []
            continue
        while child.tag == "div" and len(child.children) == 1 and child.elements():
            child = child.elements()[0]
        _join_lists(child)
        last = joined[-1] if joined else ""
        if _is_list([child]) and isinstance(last, Element) and last.tag == child.tag:
            last.children += child.children
        else:
            joined.append(child)
    parent.children = joined


def _is_list(nodes: list[Node]) -> bool:
    return any(isinstance(node, Element) and node.tag in ("ul", "ol") for node in nodes)
