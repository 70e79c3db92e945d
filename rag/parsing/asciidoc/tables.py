"""AsciiDoc's tables, whose cells run on from line to line until a row is full."""

import csv
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from rag.parsing.asciidoc.inline import inline
from rag.parsing.grids import GridCell, Row, table_of
from rag.parsing.tree import Element, Node

# It stands before a cell's bar: copies or a span, then alignment and style, as in "2.3+^.^a".
_SPECIFIER = re.compile(
    r"(?:^|(?<=\s))(?:(\d{1,2})?(?:\.(\d{1,3}))?([*+]))?[<^>]?(?:\.[<^>])?([adehlms])?\Z"
)


class _Cell(NamedTuple):
    text: str
    width: int = 1
    height: int = 1
    style: str = ""


def read_table(
    lines: list[str], bar: str, options: dict[str, str], blocks: Callable[[list[str]], list[Node]]
) -> Iterator[Element]:
    """`bar` is the first character of its delimiter. `blocks` parses a cell that holds blocks."""
    text = "\n".join(lines).strip("\n")
    first_line, _, rest = text.partition("\n")
    cells, styles = _cells(text, bar, options), _column_styles(options.get("cols", ""))
    styles = styles or [""] * sum(cell.width for cell in _cells(first_line, bar, options))
    flags = options.get("0", "") + options.get("options", "") + options.get("opts", "")
    has_header = "noheader" not in flags and ("header" in flags or rest.startswith("\n"))
    grid: dict[tuple[int, int], GridCell] = {}
    place = 0
    for cell in cells if styles else ():
        while divmod(place, len(styles)) in grid:
            place += 1
        row, column = divmod(place, len(styles))
        style = cell.style or ("h" if has_header and not row else styles[column])
        nodes = blocks(cell.text.split("\n")) if style == "a" else inline(cell.text)
        shown = GridCell(cell.text, style in ("h", "s"), nodes)
        for below in range(cell.height):
            grid.update({(row + below, column + step): shown for step in range(cell.width)})
    rows: list[Row] = [
        [grid.get((row, column)) or GridCell() for column in range(len(styles))]
        for row in range(place // len(styles) + 1 if grid else 0)
    ]
    return table_of(rows, has_header=False if "noheader" in flags else has_header or None)


def _column_styles(columns: str) -> list[str]:
    if columns.isdecimal():
        return [""] * min(int(columns), 200)
    styles: list[str] = []
    for column in re.split("[,;]", columns) if columns else ():
        copies = re.match(r"\s*(\d{1,2})\*", column)
        styles += [column.strip()[-1:]] * (int(copies[1]) if copies else 1)
    return styles


def _cells(text: str, bar: str, options: dict[str, str]) -> list[_Cell]:
    separator = {"csv": ",", "tsv": "\t", "dsv": ":"}.get(options.get("format", ""), bar)
    if separator in ",\t:":
        delimiter = options.get("separator", separator)[:1]
        rows = csv.reader(text.splitlines(True), delimiter=delimiter, skipinitialspace=True)
        return [_Cell(cell.strip()) for row in rows for cell in row]
    bar = options.get("separator", bar)
    specifier, *parts = re.split(rf"(?<!\\){re.escape(bar)}", text)
    cells: list[_Cell] = []
    for count, part in enumerate(parts, 1):
        found = _SPECIFIER.search(specifier.strip())
        across, down, sign, style = found.groups("") if found else ("", "", "", "")
        # Text that touches its own bar, as the "a" in "|a|b", is content.
        following = _SPECIFIER.search(part, max(len(part) - 16, 1)) if count < len(parts) else None
        specifier = following[0] if following else ""
        content = part.removesuffix(specifier).strip().replace(f"\\{bar}", bar)
        if sign == "+":
            cells.append(_Cell(content, int(across or 1), int(down or 1), style))
        else:
            cells += [_Cell(content, style=style)] * int(across or 1)
    return cells
