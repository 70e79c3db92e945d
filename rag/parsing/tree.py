"""The element tree that every format is converted to."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

# Readers never build a deeper tree, so code that walks one may recurse.
MAX_DEPTH = 80


def name_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


VOID = name_set("area base br col embed hr img input link meta param source track wbr")
HEADINGS = name_set("h1 h2 h3 h4 h5 h6")
BLOCKS = HEADINGS | name_set(
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset "
    "figcaption figure footer form header hgroup hr html legend li main menu nav ol p pre section "
    "summary table tbody td tfoot th thead tr ul"
)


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


@dataclass
class Document:
    root: Element
    omitted: set[str] = field(default_factory=set)  # what could not be read, for the receipt
