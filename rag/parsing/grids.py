"""Finds the titles, headers and tables in a grid of cells, as people lay out spreadsheets."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from rag.parsing.tree import Element, Node


@dataclass(eq=False, slots=True)
class GridCell:
    """A merged cell is one object, in every place that it covers."""

    text: str = ""
    bold: bool = False
    nodes: list[Node] = field(default_factory=list)  # the text with its links and styles, if any


Row = list[GridCell]

MAX_CELLS = 2_000_000
_SAMPLE = 30
_MOST_SIDE_BY_SIDE = 10
_YEAR = re.compile(r"(?:19|20)\d\d")
_KINDS = {
    "number": re.compile(r"[^\w]{0,3}\d[\d.,'\s]*+[^\w]{0,3}"),
    "time": re.compile(r"\d{1,4}[-/.:]\d[\d\s/.:+TZ-]*+(?:[AaPp][Mm])?"),
    "address": re.compile(r"[^\s@]++@\S++|https?://\S++"),
    "flag": re.compile(r"true|false|yes|no|[✓✗☒☐]", re.IGNORECASE),
}


def read_grid(rows: list[Row]) -> Iterator[Element]:
    """Paragraphs and tables. All rows must have the same length."""
    for part in _stacked(rows):
        for side in _side_by_side(part):
            yield from _titled_table(side)


def table_of(rows: Sequence[Row], *, has_header: bool | None = None) -> Iterator[Element]:
    """One table, whose first row is its header unless that looks like the other rows.
    `has_header` is for a format that says so."""
    while rows and len(set(rows[0])) == 1:  # a title across the whole table
        yield Element("div", children=rows[0][0].nodes or [rows[0][0].text])
        rows = rows[1:]
    depth = 0 if has_header is False else max(_header_depth(rows), bool(has_header))
    header = rows[:depth]
    body: list[Row] = []
    for row, following in pairwise([*rows[len(header) :], []]):
        values = _values(row)
        is_label = len(values) == 1 and (values[0].bold or row.count(values[0]) > 1)
        if is_label and row[0].text and len(row) > 2 and len(_values(following)) > 1:
            # It labels the rows below, so it leads in to a table of their own.
            if body:
                yield _table(header, body)
            yield _paragraph(row)
            body = []
        else:
            body.append(row)
    yield _table(header, body)


def _values(row: Row) -> list[GridCell]:
    return [cell for cell in dict.fromkeys(row) if cell.text]


def _used(rows: Sequence[Row]) -> set[int]:
    return {column for row in rows for column, cell in enumerate(row) if cell.text}


def _stacked(rows: list[Row]) -> Iterator[list[Row]]:
    """Split at the empty rows that start another table. Others only give a table some air."""
    bands: list[list[Row]] = [[]]
    for row in rows:
        if _values(row):
            bands[-1].append(row)
        elif bands[-1]:
            bands.append([])
    part: list[Row] = []
    notes: list[Row] = []
    columns: set[int] = set()
    for band in bands:
        wide = [row for row in band if len(_values(row)) > 1]
        if not wide:
            notes += band
            continue
        if part and (len(_used(wide) - columns) > len(columns) / 2 or _starts_table(wide)):
            yield part
            part, columns = [], set()
        part += [*notes, *band]
        notes, columns = [], columns | _used(wide)
    yield from filter(None, (part, notes))


def _starts_table(rows: list[Row]) -> bool:
    if len(rows) < 2:
        return False
    as_header, as_data = _votes(rows)
    return not as_data and (as_header > 0 or (_is_bold(rows[0]) and not _is_bold(rows[1])))


def _side_by_side(rows: list[Row]) -> Iterator[list[Row]]:
    """Split at an empty column, if what follows has labels and a length of its own."""
    used = sorted(_used(rows))
    start = 0
    gaps = [index for index in range(2, len(used) - 1) if used[index] > used[index - 1] + 1]
    for index in gaps[:_MOST_SIDE_BY_SIDE]:
        if index - start < 2:
            continue
        left, right = _columns(rows, used[start:index]), _columns(rows, used[index:])
        lines = [n for n, row in enumerate(rows) if any(row[c].text for c in used[index:])]
        is_solid = len(right) > 1 and lines[-1] - lines[0] < len(lines)
        has_labels = all(_kind(row[0].text) == "text" for row in right)
        same_header = [cell.text for cell in left[0][1:]] == [cell.text for cell in right[0][1:]]
        starts_lower = lines[0] > 1 and _kind(right[0][0].text) != "number" and _starts_table(right)
        if is_solid and (starts_lower or (has_labels and (len(left) != len(right) or same_header))):
            yield left
            start = index
    yield _columns(rows, used[start:])


def _columns(rows: list[Row], columns: list[int]) -> list[Row]:
    return [picked for row in rows if _values(picked := [row[column] for column in columns])]


def _titled_table(rows: list[Row]) -> Iterator[Element]:
    filled = [sum(bool(cell.text) for cell in row) * (len(_values(row)) > 1) for row in rows]
    most = max(filled[:_SAMPLE], default=0)
    start = next((n for n, count in enumerate(filled) if count > max(most / 2, 1)), len(rows))
    if start < len(rows) and start and rows[start - 1][-1].text and not rows[start - 1][0].text:
        # The header of a table with two columns, whose corner is empty.
        start -= len(rows[start]) == 2
    if 0 < start < len(rows) - 1 and _names_groups(rows[start - 1 :]):
        start -= 1
    if _names_groups(rows[start:]):
        # A CSV file has no merged cells, so a group's name stands over its first column only.
        groups = rows[start]
        for column in range(1, len(groups)):
            groups[column] = groups[column] if groups[column].text else groups[column - 1]
    yield from map(_paragraph, rows[:start])
    if body := rows[start:]:
        yield from table_of(_columns(body, sorted(_used(body))))


def _names_groups(rows: Sequence[Row]) -> bool:
    """Whether the first row names groups of the columns that the second row names."""
    if len(rows) < 3 or len(_values(rows[0])) < 2 or any(c.text.endswith(":") for c in rows[0]):
        return False
    has_gaps = any(below.text and not above.text for above, below in zip(*rows[:2], strict=True))
    as_header, as_data = _votes(rows[1:])
    names = [cell.text for cell in rows[1] if cell.text]
    repeats = len(set(names)) < len(names)
    return has_gaps and as_header > 1 and not as_data and (repeats or not _has_figures(rows[0]))


def _has_figures(row: Row) -> bool:
    return any(_kind(cell.text) != "text" for cell in row)


def _header_depth(rows: Sequence[Row]) -> int:
    if len(rows) < 2:
        return 0
    first, second = rows[:2]
    labels = [row[0] for row in rows]
    if len(first) == 2 and not first[1].bold and all(label.bold for label in labels):
        return 0
    if all(label.text.endswith((":", "：")) for label in labels):
        return 0
    has_groups = len(_values(first)) < sum(bool(cell.text) for cell in first)
    if not has_groups and (not _is_bold(first) or _is_bold(rows[-1])):
        as_header, as_data = _votes(rows)
        if as_data > as_header:
            return 0
    # A merged cell above several columns has their own names under it.
    spans = [n for n in range(1, len(first)) if first[n] is first[n - 1] and first[n].text]
    is_split = any(second[n] is not second[n - 1] for n in spans)
    is_tall = any(above is below for above, below in zip(first, second, strict=True) if above.text)
    return 2 if len(rows) > 2 and is_split and (is_tall or not _votes(rows[1:])[1]) else 1


def _is_bold(row: Row) -> bool:
    return all(cell.bold for cell in _values(row))


def _votes(rows: Sequence[Row]) -> tuple[int, int]:
    """In how many columns the first row differs from the rest, and in how many it is like them."""
    first = [cell.text for cell in rows[0]]
    if _is_scale(first):
        return 1, 0
    as_header = as_data = 0
    for column, top in enumerate(first):
        below = [row[column] for row in rows[1:_SAMPLE] if row[column] is not rows[0][column]]
        values = [cell.text for cell in below if cell.text]
        if not top or not values:
            continue
        kind, kinds = _kind(top), [_kind(value) for value in values]
        if kind == "text":
            as_header += kinds.count("text") <= len(kinds) / 4
            as_data += top in values and first not in ([c.text for c in r] for r in rows[1:_SAMPLE])
        elif _YEAR.fullmatch(top) and not any(map(_YEAR.fullmatch, values)):
            as_header += 1
        elif kinds.count(kind) * 2 >= len(kinds):
            as_data += 1
        else:
            as_header += kind not in kinds and len(set(kinds)) == 1
    return as_header, as_data


def _is_scale(texts: list[str]) -> bool:
    """Years or sizes in even steps, which head columns although they are numbers."""
    numbers = [int(text) for text in texts if text.isdecimal() and len(text) < 9]
    steps = {second - first for first, second in pairwise(numbers)}
    are_years = all(1900 < number < 2100 for number in numbers) and steps <= {1, -1}
    return len(steps) == 1 and 0 not in steps and (are_years or len(numbers) > 3)


def _kind(text: str) -> str:
    for kind, pattern in _KINDS.items():
        if pattern.fullmatch(text):
            return kind
    if len(text) > 30 or not re.search(r"\d", text):
        return "text"
    # The shape of a code or a quantity: "ext. 4102" is "ext. 9", and "AB-12" is "A-9".
    return re.sub(r"\d[\d.,]*", "9", re.sub(r"[A-Z]++(?![a-z.])", "A", text)).lower()


def _paragraph(row: Row) -> Element:
    parts: list[Node] = []
    for cell in _values(row):
        parts += [*(cell.nodes or [cell.text]), " "]
    return Element("p", children=parts)


def _table(header: Sequence[Row], body: Sequence[Row]) -> Element:
    def line(row: Row, tag: str) -> Element:
        cells: list[Node] = [Element(tag, children=cell.nodes or [cell.text]) for cell in row]
        return Element("tr", children=cells)

    if not header and len(body) > 1:
        header = [[GridCell() for _ in body[0]]]  # so that no row is taken for the header
    lines: list[Node] = [*(line(row, "th") for row in header), *(line(row, "td") for row in body)]
    return Element("table", children=lines)
