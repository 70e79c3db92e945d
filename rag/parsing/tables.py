"""Converts HTML tables to plain grids, so that each row makes sense alone under the header."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from rag.parsing.tree import HEADINGS, Element, Node

_MAX_SPAN = 200
_LABEL = re.compile(r"[A-Z][A-Za-z ]{1,30}")


@dataclass(frozen=True, eq=False)
class Cell:
    markdown: str
    is_header: bool


def split_table(table: Element) -> tuple[list[list[Element]], list[Node]]:
    """The cells of each row, and what else the table holds, such as its caption."""
    rows: list[list[Element]] = []
    rest: list[Node] = []

    def visit(parent: Element) -> None:
        for child in parent.children:
            if isinstance(child, str) or child.tag in ("caption", "table"):
                rest.append(child)
            elif child.tag in ("td", "th"):
                if not rows:
                    rows.append([])
                rows[-1].append(child)
            elif child.tag == "tr" or child.find("td", "th"):
                if child.tag == "tr":
                    rows.append([])
                visit(child)
            else:
                rest.append(child)

    visit(table)
    return [row for row in rows if row], rest


def is_one_line(rows: list[list[Element]]) -> bool:
    """Whether the table is a single short row, such as a label and its value."""
    return len(rows) == 1 and all(
        0 < len(cell.text.strip()) < 200 and not cell.find("table", "pre", "li", *HEADINGS)
        for cell in rows[0]
    )


def is_layout(rows: list[list[Element]]) -> bool:
    """Whether the table is used for page layout and not for data."""
    if len(rows) < 2 or all(len(row) == 1 for row in rows):
        return True
    if any(cell.tag == "th" for cell in rows[0]):
        return False
    return any(cell.find("table", *HEADINGS) for row in rows for cell in row)


def fill_grid(rows: list[list[Element]], write: Callable[[Element], str]) -> list[list[Cell]]:
    """Repeat each merged cell in all the places that it covers."""
    grid: list[dict[int, Cell]] = [{} for _ in rows]
    # Repeats are limited, so that a small page cannot expand into a huge one.
    budget = 100_000 + 100 * len(rows)
    for number, row in enumerate(rows):
        column = 0
        for element in row:
            cell = Cell(write(element), element.tag == "th")
            while column in grid[number]:
                column += 1
            height, width = _span(element, "rowspan"), _span(element, "colspan")
            cost = (height * width - 1) * (len(cell.markdown) + 3)
            if cost > budget:
                height = width = 1
            else:
                budget -= cost
            for covered in grid[number : number + height]:
                covered.update(dict.fromkeys(range(column, column + width), cell))
            column += width
    blank = Cell("", is_header=False)
    return [[row.get(column, blank) for column in range(max(row) + 1)] for row in grid]


def is_key_value_table(grid: list[list[Cell]]) -> bool:
    """Whether each row is one header cell and one value."""
    pairs = [row for row in grid if len(set(row)) > 1]
    return bool(pairs) and all(
        len(row) == 2 and row[0].is_header and not row[1].is_header for row in pairs
    )


def pipe_table(grid: list[list[Cell]]) -> Iterator[str]:
    """The lines of a pipe table. Several header rows are joined into one."""
    depth = 1
    while depth < min(len(grid) - 1, 3) and _continues_header(grid[depth - 1], grid[depth]):
        depth += 1
    width = max(len(row) for row in grid)
    yield _line(
        [
            " ".join(dict.fromkeys(row[n].markdown for row in grid[:depth] if n < len(row))).strip()
            for n in range(width)
        ]
    )
    yield _line(["---"] * width)
    for row in grid[depth:]:
        cells = [row[0].markdown] if len(set(row)) == 1 else [cell.markdown for cell in row]
        if any(cells):
            yield _line(cells + [""] * min(width - len(cells), _MAX_SPAN))


def _continues_header(above: list[Cell], row: list[Cell]) -> bool:
    if len(set(row)) == 1:
        return False
    if not any(cell.markdown for cell in above):
        # Under an empty header, a row of bold or of many short labels is the real one.
        are_labels = len(row) > 2 and all(_LABEL.fullmatch(cell.markdown) for cell in row)
        return are_labels or all(cell.markdown.startswith("**") for cell in row if cell.markdown)
    return all(cell.is_header or not cell.markdown for cell in row)


def _line(cells: list[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _span(cell: Element, name: str) -> int:
    value = cell.get(name).strip()[:6]
    return min(max(int(value), 1), _MAX_SPAN) if value.isdecimal() else 1
