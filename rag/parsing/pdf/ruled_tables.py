"""Tables whose cells are drawn with lines."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, product
from typing import NamedTuple

from rag.parsing.pdf.pages import PdfPage
from rag.parsing.pdf.words import Box, Line, Word, lines_of, rows_of

_TOLERANCE = 3
_MAX_RULES = 1500
_LONGEST_CELL = 25  # lines; a frame around more than that lays out the page

Cell = list[Line]


@dataclass(eq=False)
class Table(Box):
    rows: list[list[Cell]]  # a merged cell is one list, in every place that it covers


class _Rule(NamedTuple):
    at: float
    start: float
    end: float

    def reaches(self, position: float) -> bool:
        return self.start - _TOLERANCE <= position <= self.end + _TOLERANCE


def take_ruled_tables(page: PdfPage) -> list[Table]:
    """Their words are removed from the page."""
    flat = _joined(_Rule(r.top, r.left, r.right) for r in page.rules if r.width > r.height)
    upright = _joined(_Rule(r.left, r.top, r.bottom) for r in page.rules if r.width < r.height)
    tables = []
    for across, down in _grids(flat, upright) if len(flat) + len(upright) < _MAX_RULES else ():
        # A table may lack its outer lines.
        xs = _positions([*(r.at for r in down), *_extent(across)])
        ys = _positions([*(r.at for r in across), *_extent(down)])
        frame = Box(xs[0], ys[0], xs[-1], ys[-1])
        rows = _cells(xs, ys, across, down, list(filter(frame.holds, page.words + page.turned)))
        if _is_table(rows):
            tables.append(Table(xs[0], ys[0], xs[-1], ys[-1], [*_split_unruled_rows(rows)]))
            page.words = [word for word in page.words if not frame.holds(word)]
            page.turned = [word for word in page.turned if not frame.holds(word)]
    return tables


def _joined(pieces: Iterable[_Rule]) -> list[_Rule]:
    """One rule for the pieces that continue each other."""
    pieces = list(pieces)
    positions = _positions(piece.at for piece in pieces)
    rules: list[_Rule] = []
    for piece in sorted(p._replace(at=positions[bisect(positions, p.at) - 1]) for p in pieces):
        if rules and rules[-1].at == piece.at and rules[-1].reaches(piece.start):
            rules[-1] = rules[-1]._replace(end=max(rules[-1].end, piece.end))
        else:
            rules.append(piece)
    return [rule for rule in rules if rule.end - rule.start > 2 * _TOLERANCE]


def _positions(values: Iterable[float]) -> list[float]:
    positions: list[float] = []
    for value in sorted(values):
        if not positions or value - positions[-1] > _TOLERANCE:
            positions.append(value)
    return positions


def _extent(rules: list[_Rule]) -> tuple[float, float]:
    return min(rule.start for rule in rules), max(rule.end for rule in rules)


def _grids(flat: list[_Rule], upright: list[_Rule]) -> list[tuple[list[_Rule], list[_Rule]]]:
    """The sets of rules that cross each other, the smallest first."""
    grids: list[tuple[set[_Rule], set[_Rule]]] = []
    for rule in upright:
        across, down = {r for r in flat if r.reaches(rule.at) and rule.reaches(r.at)}, {rule}
        for grid in [grid for grid in grids if grid[0] & across]:
            grids.remove(grid)
            across, down = across | grid[0], down | grid[1]
        if across:
            grids.append((across, down))
    return sorted(((sorted(a), sorted(d)) for a, d in grids), key=lambda grid: len(grid[0]))


def _cells(
    xs: list[float], ys: list[float], across: list[_Rule], down: list[_Rule], words: list[Word]
) -> list[list[Cell]]:
    def is_ruled(rules: list[_Rule], at: float, start: float, end: float) -> bool:
        middle = (start + end) / 2
        return any(abs(r.at - at) <= _TOLERANCE and r.start <= middle <= r.end for r in rules)

    def is_as_wide(row: int, column: int) -> bool:
        above = owner[row - 1, column]
        goes_on = column + 2 < len(xs) and not is_ruled(down, xs[column + 1], ys[row], ys[row + 1])
        return above[1] == column and goes_on == (owner.get((row - 1, column + 1)) == above)

    owner: dict[tuple[int, int], tuple[int, int]] = {}
    for row, column in product(range(len(ys) - 1), range(len(xs) - 1)):
        if column and not is_ruled(down, xs[column], ys[row], ys[row + 1]):
            owner[row, column] = owner[row, column - 1]
        elif (
            row
            and not is_ruled(across, ys[row], xs[column], xs[column + 1])
            and is_as_wide(row, column)
        ):
            owner[row, column] = owner[row - 1, column]
        else:
            owner[row, column] = row, column
    held: dict[tuple[int, int], list[Word]] = {place: [] for place in owner.values()}
    for word in words if owner else ():
        row = min(bisect(ys, word.top + word.height / 2), len(ys) - 1) - 1
        column = min(bisect(xs, word.left + word.width / 2), len(xs) - 1) - 1
        held[owner[row, column]].append(word)
    cells = {place: [Line(row) for row in rows_of(each)] for place, each in held.items()}
    # Rows and columns in which no text starts come from double lines and padding.
    rows, columns = (sorted({place[axis] for place in cells if cells[place]}) for axis in (0, 1))
    table = [[cells[owner[row, column]] for column in columns] for row in rows]
    starts = [xs[column] for column in columns]
    return [
        [
            part
            for _, same in groupby(zip(row, starts, strict=True), lambda pair: id(pair[0]))
            for part in _divided(*zip(*same, strict=True))
        ]
        for row in table
    ]


def _divided(places: Sequence[Cell], starts: Sequence[float]) -> Sequence[Cell]:
    """A cell over several columns may hold a name for each of them, with no line between."""
    if len(places) == 1 or not any(map(_has_gap, places[0])):
        return places
    parts: list[Cell] = [[] for _ in places]
    for line in places[0]:
        for column, part in enumerate(parts):
            own = [w for w in line.words if bisect(starts, w.left + w.width / 2) - 1 == column]
            if words := own if _has_gap(line) else line.words:
                part.append(Line(words))
    return parts


def _has_gap(line: Line) -> bool:
    return len(lines_of(line.words)) > 1


def _is_table(rows: list[list[Cell]]) -> bool:
    wide = [row for row in rows if len({id(cell) for cell in row if cell}) > 1]
    cells = [cell for row in rows for cell in row]
    is_prose = any(len(cell) > _LONGEST_CELL and not _are_figures(cell) for cell in cells)
    has_figures = any(len(cell) > 2 and _are_figures(cell) for cell in cells)
    # A frame around a form holds columns that have no lines of their own.
    is_frame = any(sum(map(_has_columns, cell)) > 2 for cell in cells)
    return bool(wide) and len(rows) > 1 and (has_figures or not is_prose) and not is_frame


def _has_columns(line: Line) -> bool:
    return any(b.left - a.right > 2.5 * line.size for a, b in pairwise(lines_of(line.words)))


def _are_figures(cell: Cell) -> bool:
    return all(re.fullmatch(r"\D{0,4}\d[\d\W]*\w{0,5}", line.text) for line in cell)


def _split_unruled_rows(rows: list[list[Cell]]) -> Iterator[list[Cell]]:
    """Some tables draw no line between their rows, or one only under every few."""
    for number, row in enumerate(rows):
        stacks = [cell for cell in row if len(cell) > 1]
        leader = min(stacks, key=len, default=[])
        figures = [cell for cell in stacks if _are_figures(cell)]
        is_whole = len(stacks) == sum(map(bool, row)) > 1 or len(figures) > 2
        is_body = number == len(rows) - 1 == 1 and len(leader) > 2
        is_body = is_body and not any(line.text[0].islower() for line in row[0])
        is_level = all(
            any(abs(line.bottom - other.bottom) < 2 for other in cell)
            for line in leader
            for cell in stacks
        )
        if not (number and is_whole and is_level and (is_body or figures)):
            yield row
            continue
        for top, bottom in pairwise([0, *(line.top for line in leader[1:]), float("inf")]):
            yield [
                [line for line in cell if len(cell) == 1 or top < line.bottom <= bottom]
                for cell in row
            ]
