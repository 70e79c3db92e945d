"""Flattens an element tree into a sequence of headings and Markdown blocks."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from rag.pages.page import Block
from rag.parsing import tables
from rag.parsing.inline import LinkUrl, as_paragraph, fence_for, inline_markdown, inline_text
from rag.parsing.tree import BLOCKS, HEADINGS, Element, Node, name_set

_LISTS = name_set("ul ol menu")
_STRIKETHROUGH = name_set("s del strike")
_NOT_RENDERED = name_set(
    "audio canvas datalist head iframe noscript rp rt select svg template title video"
)
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_LANGUAGE = re.compile(r"(?:language|lang|highlight-source)-([\w+#-]+)")
_MAX_INLINE_COMMAND_LENGTH = 200


@dataclass(frozen=True)
class Heading:
    level: int
    text: str
    anchor: str  # its explicit id, or empty


@dataclass(frozen=True)
class Fold:
    """The start of a tab or collapsible section, or its end if `label` is None."""

    label: str | None


@dataclass(frozen=True)
class _Item:
    depth: int
    marker: str
    markdown: str


Piece = Heading | Fold | Block


def is_hidden(element: Element) -> bool:
    if element.tag in _NOT_RENDERED:
        return True
    if not element.attributes:
        return False
    # An accordion's panel is hidden only until someone opens it.
    collapsed = element.get("role") == "tabpanel" or "accordion" in element.get("class")
    hidden = "hidden" in element.attributes or _HIDING_STYLE.search(element.get("style"))
    return bool(hidden) and not collapsed


class BlockWriter:
    def __init__(self, link_url: LinkUrl) -> None:
        self._link_url = link_url

    def pieces(self, nodes: Iterable[Node]) -> Iterator[Piece]:
        for part in _parts(nodes):
            if isinstance(part, list):
                if markdown := inline_markdown(part, self._link_url):
                    yield Block(kind="paragraph", markdown=as_paragraph(markdown))
            elif part.tag in HEADINGS:
                yield Heading(int(part.tag[1]), inline_text(part.children), _anchor(part))
            elif part.tag == "pre":
                yield from _code(part)
            elif part.tag == "table":
                yield from self._table(part)
            elif part.tag == "details":
                yield from self._details(part)
            else:
                yield from _join_items(self._items(part, 0))

    def _details(self, details: Element) -> Iterator[Piece]:
        summary = next((child for child in details.elements() if child.tag == "summary"), None)
        yield Fold(inline_text(summary.children) if summary else "")
        yield from self.pieces(child for child in details.children if child is not summary)
        yield Fold(None)

    def _table(self, table: Element) -> Iterator[Piece]:
        rows, rest = tables.split_table(table)
        yield from self.pieces(rest)
        if tables.is_one_line(rows):
            yield from self.pieces(
                [node for cell in rows[0] for node in (" | ", *_flatten([cell]))][1:]
            )
            return
        if tables.is_layout(rows):
            yield from self.pieces(cell for row in rows for cell in row)
            return
        grid = tables.fill_grid(rows, self._cell)
        if tables.is_key_value_table(grid):
            pairs = (
                ": ".join(
                    filter(
                        None,
                        (
                            cell.markdown.rstrip(":：") if cell.is_header else cell.markdown
                            for cell in dict.fromkeys(row)
                        ),
                    )
                )
                for row in grid
            )
            yield from _join_items(_Item(0, "-", pair) for pair in pairs if pair)
        elif any(cell.markdown for row in grid for cell in row):
            yield Block(kind="table", markdown="\n".join(tables.pipe_table(grid)))

    def _cell(self, cell: Element) -> str:
        return self._one_line(_flatten(cell.children))

    def _one_line(self, nodes: Iterable[Node]) -> str:
        return inline_markdown(nodes, self._link_url, line_break=" ")

    def _items(self, container: Element, depth: int) -> Iterator[_Item | Piece]:
        start = container.get("start")[:8]
        number = int(start) if start.isdecimal() else 1
        for child in container.children:
            if isinstance(child, Element) and child.tag == "li":
                marker = f"{number}." if container.tag == "ol" else "-"
                yield from self._item(child.children, depth, marker)
                number += 1
            else:
                yield from self._item([child], depth, "-")

    def _item(self, nodes: list[Node], depth: int, marker: str) -> Iterator[_Item | Piece]:
        """An item is one line. A table or a longer code block splits the list in two."""
        line: list[Node] = []
        started = interrupted = False
        for part in (*_parts(nodes), None):
            if isinstance(part, list):
                line += [*part, " "]
            elif part and part.tag == "pre" and _is_short_command(part.text):
                line += [Element("code", children=[part.text]), " "]
            elif part and part.tag in HEADINGS:
                line += [Element("b", children=part.children), " "]
            else:
                if markdown := self._one_line(line):
                    if interrupted and started:
                        yield Block(kind="paragraph", markdown=as_paragraph(markdown))
                    else:
                        yield _Item(depth + started, "-" if started else marker, markdown)
                    started = True
                line = []
                if part and part.tag in _LISTS:
                    yield from self._items(part, depth + 1)
                elif part:
                    interrupted = True
                    yield from self.pieces([part])


def _parts(nodes: Iterable[Node]) -> Iterator[Element | list[Node]]:
    """Yield headings, lists, code, tables, <details> and runs of inline nodes, unwrapping
    containers such as <div>."""
    inline: list[Node] = []
    for node in nodes:
        if isinstance(node, str) or not (node.tag in BLOCKS or _holds_blocks(node)):
            inline.append(node)
            continue
        if inline:
            yield inline
            inline = []
        if node.tag in HEADINGS or node.tag in _LISTS or node.tag in ("pre", "table", "details"):
            yield node
        elif node.tag in _STRIKETHROUGH or node.tag == "dt":
            tag = "b" if node.tag == "dt" else "s"
            yield [Element(tag, children=node.children)]
        else:
            yield from _parts(node.children)
    if inline:
        yield inline


def _holds_blocks(element: Element) -> bool:
    return any(
        isinstance(child, Element) and (child.tag in BLOCKS or _holds_blocks(child))
        for child in element.children
    )


def _flatten(nodes: Iterable[Node]) -> Iterator[Node]:
    """A cell's content as inline nodes, keeping list items and lines of code separate."""
    for node in nodes:
        if isinstance(node, str) or node.tag not in BLOCKS:
            yield node
        elif node.tag == "pre":
            for line in node.text.splitlines():
                yield from (" ", Element("code", children=[line]), " ")
        else:
            yield " • " if node.tag in ("li", "tr") else " "
            yield from _flatten(node.children)
            yield " "


def _is_short_command(code: str) -> bool:
    code = code.strip()
    return len(code) <= _MAX_INLINE_COMMAND_LENGTH and " ".join(code.split()) == code


def _join_items(pieces: Iterable[_Item | Piece]) -> Iterator[Piece]:
    for are_items, group in groupby(pieces, lambda piece: isinstance(piece, _Item)):
        lines = []
        parents: list[_Item] = []
        for piece in group:
            if not isinstance(piece, _Item):
                yield piece
                continue
            if parents and parents[-1].depth < piece.depth and piece.marker not in ("-", "1."):
                # Markdown cannot begin a nested list at 2, so it moves out a level.
                parents.pop()
            parents = [parent for parent in parents if parent.depth < piece.depth]
            # Markdown parsers drop lists that are nested much deeper than this.
            indent = " " * sum(len(parent.marker) + 1 for parent in parents[:6])
            lines.append(f"{indent}{piece.marker} {as_paragraph(piece.markdown)}")
            parents.append(piece)
        if are_items:
            yield Block(kind="list", markdown="\n".join(lines))


def _code(pre: Element) -> Iterator[Block]:
    code = _code_text(pre).rstrip().lstrip("\n")
    if code:
        classes = " ".join(element.get("class") for element in (pre, *pre.elements()[:1]))
        language = match[1] if (match := _LANGUAGE.search(classes)) else ""
        fence = fence_for(code, 3)
        yield Block(kind="code", markdown=f"{fence}{language}\n{code}\n{fence}")


def _code_text(element: Element) -> str:
    parts = []
    for child in element.children:
        text = child if isinstance(child, str) else _code_text(child)
        ends_line = isinstance(child, Element) and (child.tag == "br" or child.tag in BLOCKS)
        parts.append(f"{text}\n" if ends_line and not text.endswith("\n") else text)
    return "".join(parts)


def _anchor(heading: Element) -> str:
    for element in (heading, *heading.descendants()):
        if anchor := element.get("id") or (element.get("name") if element.tag == "a" else ""):
            return anchor
    return ""
