"""A small element tree, and a forgiving reader of HTML that fills it.

The reader is not `html.parser`, which on the Pythons we support takes quadratic time on broken
tags and differs from release to release on CDATA, where Confluence keeps its code.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from html import unescape

# Deeper elements are flattened into their parent, so that walking the tree may recurse.
MAX_DEPTH = 80


def names(words: str) -> frozenset[str]:
    return frozenset(words.split())


VOID = names("area base br col embed hr img input link meta param source track wbr")
HEADINGS = names("h1 h2 h3 h4 h5 h6")
BLOCKS = HEADINGS | names(
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset "
    "figcaption figure footer form header hgroup hr html legend li main menu nav ol p pre section "
    "summary table tbody td tfoot th thead tr ul"
)
# An opening tag ends these unclosed elements, unless one of the second set lies between.
_IMPLIED_ENDS = {
    "li": (names("li"), names("ul ol menu table")),
    "dt": (names("dt dd"), names("dl table")),
    "dd": (names("dt dd"), names("dl table")),
    "td": (names("td th"), names("table")),
    "th": (names("td th"), names("table")),
    "tr": (names("tr td th"), names("table")),
    "tbody": (names("thead tbody tr td th"), names("table")),
    "a": (names("a"), BLOCKS),
    "body": (names("head"), names("html")),
    **dict.fromkeys(HEADINGS, (HEADINGS, BLOCKS)),
}
_RAW_TEXT_ENDS = {
    tag: re.compile(rf"</{tag}\s*>", re.IGNORECASE) for tag in ("script", "style", "textarea")
}
_MARKUP = re.compile(
    r"<!--(?:-?>|.*?(?:-->|\Z))"
    r"|<!\[CDATA\[(?P<data>.*?)(?:\]\]>|\Z)"
    r"|<[!?][^<>]*+>"
    r"|<(?P<closing>/?)(?P<tag>[A-Za-z][\w:.-]*+)"
    r"""(?P<attributes>(?:[\s/](?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^<>=]++|=){0,200}+)?)>""",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""([^\s=/"']++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S++)))?""")


@dataclass(slots=True, eq=False)
class Element:
    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Element | str"] = field(default_factory=list)

    def get(self, name: str) -> str:
        return self.attributes.get(name, "")

    @property
    def classes(self) -> list[str]:
        return self.get("class").split()

    @property
    def text(self) -> str:
        if self.tag == "br":
            return "\n"
        return "".join(child if isinstance(child, str) else child.text for child in self.children)

    def elements(self) -> list["Element"]:
        return [child for child in self.children if isinstance(child, Element)]

    def descendants(self) -> Iterator["Element"]:
        waiting = self.elements()[::-1]
        while waiting:
            element = waiting.pop()
            yield element
            waiting.extend(element.elements()[::-1])

    def find(self, *tags: str) -> "Element | None":
        return next((element for element in self.descendants() if element.tag in tags), None)

    def prune(self, unwanted: Callable[["Element"], bool]) -> None:
        self.children = [
            child for child in self.children if isinstance(child, str) or not unwanted(child)
        ]
        for child in self.elements():
            child.prune(unwanted)


Node = Element | str


class TreeBuilder:
    def __init__(self) -> None:
        self.root = Element("div")
        self.open_elements = [self.root]
        self._flattened: Counter[str] = Counter()

    def add(self, node: Node) -> None:
        self.open_elements[-1].children.append(node)

    def start(self, tag: str, attributes: dict[str, str] | None = None) -> None:
        if tag in _IMPLIED_ENDS:
            while self._close(*_IMPLIED_ENDS[tag]):
                pass
        if tag in BLOCKS and self.open_elements[-1].tag == "p":
            self.open_elements.pop()
        element = Element(tag, attributes or {})
        self.add(element)
        if tag in VOID:
            return
        if len(self.open_elements) < MAX_DEPTH:
            self.open_elements.append(element)
        else:
            self._flattened[tag] += 1

    def end(self, tag: str) -> None:
        if self._flattened.get(tag):
            self._flattened[tag] -= 1
        elif tag == "br":
            self.start(tag)
        else:
            self._close(HEADINGS if tag in HEADINGS else frozenset([tag]), frozenset(["table"]))

    def _close(self, tags: frozenset[str], barriers: frozenset[str]) -> bool:
        for depth in range(len(self.open_elements) - 1, 0, -1):
            tag = self.open_elements[depth].tag
            if tag in tags:
                del self.open_elements[depth:]
                self._flattened.clear()
                return True
            if tag in barriers:
                break
        return False

    def feed(self, html: str, is_markup: Callable[[str], bool] | None = None) -> None:
        """Add HTML, which may be a fragment. Tags that fail `is_markup` are kept as text."""
        position = 0
        while match := _MARKUP.search(html, position):
            if match.start() > position:
                self.add(unescape(html[position : match.start()]))
            position = match.end()
            if match["data"]:
                self.add(match["data"])
            if not match["tag"]:
                continue
            tag = match["tag"].lower()
            if is_markup and not is_markup(match[0]):
                self.add(match[0])
            elif match["closing"]:
                self.end(tag)
            elif tag in _RAW_TEXT_ENDS and not match[0].endswith("/>"):
                end = _RAW_TEXT_ENDS[tag].search(html, position)
                position = end.end() if end else len(html)
            else:
                self.start(tag, _attributes(match["attributes"]))
                if tag not in VOID and match[0].endswith("/>"):
                    self.end(tag)
        if position < len(html):
            self.add(unescape(html[position:]))


def _attributes(text: str) -> dict[str, str]:
    return {name.lower(): unescape("".join(value)) for name, *value in _ATTRIBUTE.findall(text)}


def read_html(html: str) -> Element:
    builder = TreeBuilder()
    builder.feed(html)
    return builder.root
