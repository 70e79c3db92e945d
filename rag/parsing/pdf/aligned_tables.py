"""Tables without lines, whose cells only stand under each other."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from rag.parsing.pdf.ruled_tables import Cell, Table
from rag.parsing.pdf.words import Line, lines_of, rows_of

_NARROWEST_GUTTER = 0.7  # in font sizes


def find_tables(lines: Sequence[Line]) -> Iterator[Line | Table]:
    """The lines of one column of a page from the top, with those of a table taken together."""
    rows = [lines_of(row) for row in rows_of(word for line in lines for word in line.words)]
    start = 0
    while start < len(rows):
        end = _end_of_table(rows, start)
        if table := _table(rows[start:end]):
            yield table
            start = end
        else:
            yield Line([word for line in rows[start] for word in line.words])
            start += 1


def adopt_header(line: Line, table: Table) -> bool:
    """Make the line above a table its first row, if it has a name for each column. A header is
    often outside the table's lines, or aligned in another way."""
    names, cells = lines_of(line.words), table.rows[0]
    is_near = table.top - line.bottom < 2 * line.size and table.left - line.left < 4 * line.size
    if not is_near or len(names) < max(2, len(cells) - 1) or all(x.bold for c in cells for x in c):
        return False
    middles = [
        median([each.left + each.width / 2 for cell in column for each in cell] or [0])
        for column in zip(*table.rows, strict=True)
    ]
    header: list[Cell] = [[] for _ in cells]
    for name in names:
        distances = [abs(name.left + name.width / 2 - middle) for middle in middles]
        header[distances.index(min(distances))].append(name)
    if any(len(cell) > 1 for cell in header):
        return False
    table.rows.insert(0, header)
    return True


def _end_of_table(rows: list[list[Line]], start: int) -> int:
    sizes = [line.size for line in rows[start]]
    if len(sizes) < 2 or max(sizes) > 1.4 * min(sizes):
        return start
    gaps = [(left.right, right.left) for left, right in pairwise(rows[start])]
    size, end = rows[start][0].size, start + 1
    steps: list[float] = []
    for index in range(start + 1, len(rows)):
        row, step = rows[index], rows[index][0].bottom - rows[index - 1][0].bottom
        left_open = [
            gap for gap in (_narrowed(gap, row) for gap in gaps) if _is_wide(gap[1] - gap[0], size)
        ]
        is_far = step > (max(1.6 * max(steps), 2.4 * size) if steps else 4 * size)
        is_heading = len(row) == 1 and row[0].bold and steps and step > 1.3 * max(steps)
        if len(left_open) * 2 <= len(gaps) or is_far or is_heading or _interrupts(row, size):
            break
        gaps = left_open
        steps.append(step)
        is_wrapped = row[0].left > rows[start][0].right or row[0].text[:1].islower()
        if len(row) > 1 or (end == index and is_wrapped and step < 1.5 * size):
            end = index + 1
    return end


def _narrowed(gap: tuple[float, float], row: list[Line]) -> tuple[float, float]:
    """The widest part of a gap that the row leaves open."""
    edges = [gap[0], *(edge for line in row for edge in (line.left, line.right)), gap[1]]
    parts = ((max(a, gap[0]), min(b, gap[1])) for a, b in zip(edges[::2], edges[1::2], strict=True))
    return max(parts, key=lambda part: part[1] - part[0])


def _is_wide(gap: float, size: float) -> bool:
    return gap >= _NARROWEST_GUTTER * size


def _interrupts(row: list[Line], size: float) -> bool:
    """A heading, or a sentence that leads in to the next table."""
    return len(row) == 1 and (row[0].size > 1.15 * size or row[0].text.endswith(":"))


def _table(rows: list[list[Line]]) -> Table | None:
    wide = [row for row in rows if len(row) > 1]
    if len(wide) < 2 or (all(line.mono for row in rows for line in row) and not _has_figures(wide)):
        return None
    size = wide[0][0].size
    # Justified text has wide spaces too, and a few of them can line up.
    widest = median(max(b.left - a.right for a, b in pairwise(row)) for row in wide)
    is_justified = all(abs(row[-1].right - rows[0][-1].right) < 1 for row in wide)
    is_flush = all(abs(row[1].left - wide[0][1].left) < 0.5 for row in wide)
    is_chance = len(wide) < 3 or (is_justified and not _has_figures(wide))
    if widest < 1.5 * size and is_chance and not is_flush:
        return None
    borders = _borders(wide)
    if not borders:
        return None
    # Headers on the left of their columns and figures on the right leave extra gaps.
    is_regular = all(len(row) == len(wide[0]) <= len(borders) for row in rows)
    steps = [below[0].bottom - above[0].bottom for above, below in pairwise(rows)]
    # If some rows stand closer than others, the close ones are wrapped lines.
    close = min(steps) * 1.15 if max(steps[1:], default=0) > min(steps) * 1.25 else 0
    table: list[list[Cell]] = []
    for row, step in zip(rows, [float("inf"), *steps], strict=True):
        cells: list[Cell] = [[] for _ in range(len(borders) + 1)]
        for line in row:
            cells[bisect(borders, line.left + min(line.width / 2, size))].append(line)
        if is_regular:
            table.append([[line] for line in row])
        elif step < 1.6 * size and _is_wrapped(cells, table[-1], is_close=step < close):
            table[-1] = [above + cell for above, cell in zip(table[-1], cells, strict=True)]
        else:
            table.append(cells)
    lines = [line for row in rows for line in row]
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    return Table(left, lines[0].top, right, lines[-1].bottom, table)


def _has_figures(rows: list[list[Line]]) -> bool:
    return sum(any(map(_is_figure, row)) for row in rows) * 2 >= len(rows)


def _is_figure(line: Line) -> bool:
    return bool(re.fullmatch(r"\D{0,4}\d[\d\W]*\w{0,4}", line.text))


def _borders(rows: list[list[Line]]) -> list[float]:
    """Where one column ends and the next begins. A few cells may reach across."""
    edges = sorted(
        (edge, change)
        for row in rows
        for line in row
        for edge, change in ((line.left, 1), (line.right, -1))
    )
    allowed, depth = len(rows) // 8, 0
    borders: list[float] = []
    valley: list[tuple[int, float, float]] = []
    has_column = False
    for (edge, change), (following, _) in pairwise(edges):
        depth += change
        if depth <= allowed:
            valley.append((depth, edge - following, (edge + following) / 2))
            continue
        if valley and has_column:
            # A column with few cells lies between two empty strips.
            empty = [middle for count, width, middle in valley if not count and width < -3]
            borders += empty or [min(valley)[2]]
        valley, has_column = [], True
    return borders + [middle for count, width, middle in valley if not count and width < -3]


def _is_wrapped(cells: list[Cell], above: list[Cell], *, is_close: bool) -> bool:
    filled = [(cell[0], over) for cell, over in zip(cells, above, strict=True) if cell]
    if any(_is_figure(line) and (not over or _is_figure(over[-1])) for line, over in filled):
        return False
    if not cells[0]:
        return len(filled) == 1 or is_close or any(line.text[0].islower() for line, _ in filled)
    has_gaps = len(filled) < sum(map(bool, above))
    runs_on = all(
        line.text[:1].islower() and over and " " in over[-1].text for line, over in filled
    )
    return (is_close and (has_gaps or runs_on)) or (has_gaps and runs_on)
