"""Confluence's storage format: XHTML with macros."""

from collections import Counter
from collections.abc import Callable

from rag.pages.page import Page, PageInfo
from rag.parsing.assembly import AnchorNamer, assemble
from rag.parsing.callouts import warning_title
from rag.parsing.hyperlinks import Destination, web_url
from rag.parsing.readers import read_html, read_xml
from rag.parsing.tree import Element, Node, name_set

FindPage = Callable[[str, str], Destination]
"""Finds a page by its space key (empty for the same space) and title."""

_NAVIGATION_MACROS = name_set("anchor children pagetree recently-updated toc livesearch")
_NOT_SHOWN = name_set(
    "ac:parameter ac:placeholder ac:task-id ac:task-uuid ac:adf-fallback ac:adf-attribute"
)
# Their bodies are shown to some readers only, or to none.
_RESTRICTED_MACROS = name_set(
    "show-if hide-if show-to hide-from restrict hide hidden comment secure"
)


def parse_storage(storage: str, info: PageInfo, find_page: FindPage, *, is_cloud: bool) -> Page:
    # HTML's rules would end a macro inside a paragraph at the first <p> of its body, and so
    # expose the body of a restricted macro.
    root = read_xml(f"<div>{storage}</div>")
    converter = _Converter(find_page)
    converter.convert(root)
    return assemble(
        root,
        info,
        lambda href: Destination(web_url(href, info.url)),
        _anchors(info.title, is_cloud=is_cloud),
        omitted=converter.omitted,
    )


def _anchors(title: str, *, is_cloud: bool) -> AnchorNamer:
    seen: Counter[str] = Counter()

    def name(heading: str, explicit: str) -> str:
        anchor = "-".join(heading.split()) if is_cloud else "".join(f"{title}-{heading}".split())
        if not is_cloud and not (anchor[0].isascii() and anchor[0].isalpha()):
            anchor = f"id-{anchor}"
        seen[anchor] += 1
        return anchor if seen[anchor] == 1 else f"{anchor}.{seen[anchor] - 1}"

    return name


def _child(parent: Element, *tags: str) -> Element:
    return next((child for child in parent.elements() if child.tag in tags), Element("span"))


class _Converter:
    """Converts Confluence's elements to HTML, and records those it has to omit."""

    def __init__(self, find_page: FindPage) -> None:
        self._find_page = find_page
        self.omitted: set[str] = set()

    def convert(self, parent: Element) -> Element:
        parent.children = [
            child if isinstance(child, str) else self._element(child) for child in parent.children
        ]
        return parent

    def _element(self, element: Element) -> Node:
        match element.tag:
            case "ac:structured-macro" | "ac:macro":
                return self._macro(element)
            case "ac:link":
                return self._link(element)
            case "ac:image":
                alt = Element(
                    "img", {"alt": element.get("ac:alt"), "title": element.get("ac:title")}
                )
                # The attachment of another page may be restricted with that page.
                file = _child(element, "ri:attachment")
                if file.get("ri:filename") and not file.elements():
                    alt.attributes["data-src"] = f"attachment:{file.get('ri:filename')}"
                else:
                    alt.attributes["data-src"] = _child(element, "ri:url").get("ri:value")
                return Element("span", children=[alt, self.convert(_child(element, "ac:caption"))])
            case "ac:task-list":
                element.tag = "ul"
            case "ac:task":
                done = _child(element, "ac:task-status").text.strip() == "complete"
                body = self.convert(_child(element, "ac:task-body"))
                return Element("li", children=["[x] " if done else "[ ] ", body])
            case "ac:emoticon":
                # In a table, a tick or a cross is the whole answer.
                marks = {"tick": "✓", "cross": "✗", "warning": "⚠"}
                return marks.get(element.get("ac:name")) or element.get("ac:emoji-fallback")
            case "time" if not element.children:
                return element.get("datetime")
            case "ac:layout-cell" | "ac:rich-text-body" | "ac:adf-content":
                element.tag = "div"
            case "span" if "line-through" in element.get("style"):
                element.tag = "s"
            case "ac:adf-fallback" if element.get("needed"):
                element.tag = "div"
            case "ac:adf-extension" if not element.find("ac:adf-content"):
                _child(element, "ac:adf-fallback").attributes["needed"] = "yes"
            case tag if tag in _NOT_SHOWN:
                return ""
        return self.convert(element)

    def _macro(self, macro: Element) -> Node:
        name = macro.get("ac:name")
        parameters = {
            child.get("ac:name"): child.text.strip()
            for child in macro.elements()
            if child.tag == "ac:parameter"
        }
        title = parameters.get("title") or warning_title(name)
        if name in _NAVIGATION_MACROS or parameters.get("hidden") == "true":
            return ""
        if name == "status":
            return f" {title} "
        if name == "jira" and parameters.get("key"):
            return parameters["key"]
        body = _child(macro, "ac:rich-text-body", "ac:plain-text-body")
        if name in _RESTRICTED_MACROS or not body.children:
            self.omitted.add(f"{name} macro")
            return ""
        if body.tag == "ac:rich-text-body":
            body.tag = "div"
            self.convert(body)
        elif name == "html":
            body = read_html(body.text)
        else:
            language = parameters.get("language", "").replace("none", "")
            body = Element("pre", {"class": f"language-{language}"}, [body.text])
        if name == "expand":
            return Element("details", children=[Element("summary", children=[title]), body])
        return Element("div", children=[Element("dt", children=[title]), body])

    def _link(self, link: Element) -> Node:
        target = _child(link, "ri:page", "ri:blog-post", "ri:attachment", "ri:space", "ri:user")
        label = self.convert(_child(link, "ac:link-body", "ac:plain-text-link-body")).children
        title = target.get("ri:content-title")
        if target.tag == "ri:user":
            # Data Center may store a name. Cloud stores only an account id.
            if not (label or target.get("ri:username")):
                self.omitted.add("user mention")
            return Element("span", children=label or [f"@{target.get('ri:username') or 'user'}"])
        name = title or target.get("ri:filename") or target.get("ri:space-key")
        url, path = self._find_page(target.get("ri:space-key"), title) if title else (None, None)
        attributes = {
            "href": url or "",
            "data-page": path or "",
            "data-anchor": link.get("ac:anchor"),
        }
        return Element("a", attributes, label or [name or link.get("ac:anchor")])
