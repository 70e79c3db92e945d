"""Web pages and HTML files, without the site's menus, banners and footers."""

import re
from itertools import pairwise

from rag.pages.page import Page, PageInfo
from rag.parsing.assembly import assemble
from rag.parsing.front_matter import parse_time
from rag.parsing.hyperlinks import LinkResolver
from rag.parsing.inline import inline_text
from rag.parsing.readers import read_html
from rag.parsing.tree import HEADINGS, Element, name_set

_NAVIGATION_ROLES = name_set("banner complementary contentinfo navigation search")
_NAVIGATION_CLASSES = name_set(
    # Any site, and the usual documentation generators
    "breadcrumb breadcrumbs hash-link header-anchor headerlink linenos md-sidebar navbar sidebar "
    "skip-link sphinxsidebar sr-only toc visually-hidden footnote-reference fn-backref backrefs "
    # MediaWiki
    "catlinks magnify mw-cite-backlink mw-editsection mw-jump-link navbox noprint printfooter "
    # KaTeX draws each formula a second time, glyph by glyph.
    "katex-html"
)
_CONTENT_IDS = ("main-content", "mw-content-text")


def declared_encoding(data: bytes) -> str | None:
    """The charset in a <meta> tag, which has to be read before the page can be decoded."""
    match = re.search(rb"""<meta[^<>]{0,200}charset=["']?([\w-]+)""", data[:4096], re.IGNORECASE)
    return match[1].decode() if match else None


def parse_html(html: str, info: PageInfo, resolve_link: LinkResolver) -> Page:
    document = read_html(html)
    content = _main_content(document)
    remove_navigation(content)
    heading = content.find(*HEADINGS)
    if not info.title and not (heading and heading.tag == "h1"):
        info = info.model_copy(update={"title": _title(document)})
    for meta in document.descendants():
        if meta.tag == "meta" and meta.get("property") == "article:modified_time":
            modified_at = parse_time(meta.get("content")) or info.modified_at
            info = info.model_copy(update={"modified_at": modified_at})
    return assemble(content, info, resolve_link)


def remove_navigation(content: Element) -> None:
    """Drop menus and the like, and move ids onto headings and code languages onto <pre>."""
    for element in (content, *content.descendants()):
        _move_ids_and_languages(element)
    content.prune(_is_navigation)


def _title(document: Element) -> str:
    title = document.find("title") or document.find("h1")
    return inline_text(title.children) if title else ""


def _main_content(document: Element) -> Element:
    elements = list(document.descendants())
    for found in (
        [element for element in elements if element.tag == "main" or element.get("role") == "main"],
        [element for element in elements if element.get("id") in _CONTENT_IDS],
    ):
        if found and found[0].text.strip():
            return found[0]
    body = document.find("body") or document
    articles = [element for element in elements if element.tag == "article"]
    if len(articles) == 1 and articles[0].find("h1"):
        return articles[0]
    # Drop the site's header and sidebar, unless one holds the page's only <h1>.
    h1_count = sum(element.tag == "h1" for element in elements)
    for parent in (body, *(child for child in body.elements() if child.tag == "div")):
        parent.children = [
            child
            for child in parent.children
            if isinstance(child, str)
            or child.tag not in ("header", "aside")
            or (h1_count == 1 and child.find("h1"))
        ]
    return document


def _is_navigation(element: Element) -> bool:
    if element.tag in ("html", "body", "main", "article"):
        return False
    if element.tag in ("nav", "footer", "dialog") or element.get("role") in _NAVIGATION_ROLES:
        return True
    if element.tag == "button":
        return element.text.strip().lower() in ("copy", "copy code", "copy to clipboard")
    if element.tag == "a" and element.get("href").startswith("#"):
        mark = element.text.strip()
        if mark in ("¶", "#", "§", "🔗", "↑", "↩") or re.fullmatch(r"\[\d+\]", mark):
            return True
    # Some sites wrap a heading's words in its permalink.
    if "header-anchor" in element.classes and len(element.text.strip()) > 1:
        return False
    return not _NAVIGATION_CLASSES.isdisjoint(element.classes)


def _move_ids_and_languages(element: Element) -> None:
    children = element.elements()
    if element.tag == "math":
        if formula := element.find("annotation"):
            element.tag, element.children = "code", [formula.text]
        return
    if element.tag in HEADINGS:
        # MediaWiki puts a legacy anchor before the real one.
        for child in children:
            if "mw-headline" in child.classes:
                element.attributes["id"] = child.get("id")
    if element.tag == "section" or "section" in element.classes:
        first = next((child for child in children if child.children), None)
        if first and first.tag in HEADINGS and element.get("id"):
            first.attributes.setdefault("id", element.get("id"))
    for child, following in pairwise(children):
        if child.tag == "a" and not child.children and following.tag in HEADINGS:
            following.attributes.setdefault("id", child.get("name") or child.get("id"))
    language = re.search(r"(?:language|highlight(?:-lang)?)-([\w+#]+)", element.get("class"))
    if language and element.tag == "div" and (pre := element.find("pre")):
        pre.attributes["class"] = f"language-{language[1]}"
