"""Puts the content of a page in reading order, one column after the other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from rag.parsing.pdf.words import MARKER, Box, Line

_NARROWEST_GUTTER = 0.7  # these are in font sizes
_NARROWEST_PROSE = 9
_MAX_DEPTH = 12

Band = list[Box]  # what stands side by side


@dataclass(frozen=True)
class _Gutter:
    left: float
    right: float
    first: int  # the bands that it runs through
    end: int


def columns_of(boxes: Sequence[Box], size: float, depth: int = 0) -> Iterator[list[Box]]:
    """Each stretch of the page that is read from top to bottom."""
    bands = _bands(boxes)
    gutters = sorted(_gutters(bands, size), key=lambda gutter: gutter.first - gutter.end)
    for gutter in gutters if depth < _MAX_DEPTH else ():
        run = bands[gutter.first : gutter.end]
        if _are_columns(*_sides(run, gutter), is_narrow=gutter.right - gutter.left < 2 * size):
            parts = [_flat(bands[: gutter.first])]
            for section in _sections(run, gutter, size):
                sides = _sides(section, gutter)
                if _are_columns(*sides, is_narrow=False):
                    parts += [*sides, []]
                else:  # a heading, or the header of a table that follows
                    parts[-1] += _flat(section)
            parts[-1] += _flat(bands[gutter.end :])
            if len(parts) == 1:
                continue
            for part in parts:
                yield from columns_of(part, size, depth + 1)
            return
    if boxes:
        yield _flat(bands)


def _flat(bands: Sequence[Band]) -> list[Box]:
    return [box for band in bands for box in band]


def _bands(boxes: Sequence[Box]) -> list[Band]:
    bands: list[Band] = []
    reached = 0.0
    for box in sorted(boxes, key=lambda box: box.top):
        if not bands or box.top > reached:
            bands.append([])
        bands[-1].append(box)
        reached = max(reached, box.bottom)
    return bands


def _openings(boxes: Sequence[Box], left: float, right: float) -> Iterator[tuple[float, float]]:
    for box in sorted(boxes, key=lambda box: box.left):
        if left < box.left < right:
            yield left, box.left
        if box.left < right:
            left = max(left, box.right)
    yield left, right


def _gutters(bands: list[Band], size: float) -> list[_Gutter]:
    """The strips of white that run down between text."""
    found: list[_Gutter] = []
    least = _NARROWEST_GUTTER * size
    for index in range(len(bands)):
        # Two bands, because the lines of two columns need not be level.
        pair = _flat(bands[index : index + 2])
        for left, right in _openings(pair, min(b.left for b in pair), max(b.left for b in pair)):
            is_known = any(
                g.first <= index < g.end and left < g.right and g.left < right for g in found
            )
            if right - left < least or is_known:
                continue
            reach = {1: index, -1: index}
            for step in reach:
                while 0 <= reach[step] + step < len(bands):
                    # A column's left edge is the straight one, so keep to it.
                    openings = _openings(bands[reach[step] + step], left, right)
                    if not (wide := [each for each in openings if each[1] - each[0] >= least]):
                        break
                    left, right = max(wide, key=lambda each: each[1] - each[0])
                    reach[step] += step
            found.append(_Gutter(left, right, reach[-1], reach[1] + 1))
    return found


def _sides(bands: Sequence[Band], gutter: _Gutter) -> tuple[list[Box], list[Box]]:
    boxes = _flat(bands)
    left = [box for box in boxes if box.left < gutter.left]
    return left, [box for box in boxes if box.left >= gutter.left]


def _lines(boxes: Sequence[Box]) -> list[Line]:
    return [box for box in boxes if isinstance(box, Line)]


def _are_columns(left_side: list[Box], right_side: list[Box], *, is_narrow: bool) -> bool:
    """Otherwise they are the columns of a table, whose rows must stay together."""
    left, right = _lines(left_side), _lines(right_side)
    fewer, more = sorted((left, right), key=len)
    if len(fewer) < 2:
        # Text beside a table or a picture.
        return len(left_side) > len(left) or len(right_side) > len(right)
    are_wide = _is_wide(left) and _is_wide(right)
    if is_narrow and not are_wide and len(fewer) < 5:
        return False  # wide spaces of justified text that happen to line up
    if all(sum(map(_is_item, side)) * 2 > len(side) for side in (left, right)):
        return _is_written_in_turn(left, right) or not any("☐" in line.text for line in right)
    if _is_written_in_turn(left, right):
        level = sum(any(abs(a.bottom - b.bottom) < 1.5 for b in more) for a in fewer)
        return are_wide or level < 0.7 * len(fewer) or (_runs_on(left) and _runs_on(right))
    shared = {round(y) for y in _paragraph_starts(left)} & {
        round(y) for y in _paragraph_starts(right)
    }
    return are_wide and _runs_on(left) and _runs_on(right) and len(shared) < 2


def _is_wide(lines: list[Line]) -> bool:
    wide = [line for line in lines if line.width > _NARROWEST_PROSE * line.size]
    return sum(line.width for line in wide) > 0.6 * sum(line.width for line in lines)


def _is_item(line: Line) -> bool:
    return (
        len(line.words) > 1
        and bool(MARKER.fullmatch(line.words[0].text))
        and not line.text[0].isdigit()
    )


def _is_written_in_turn(left: list[Line], right: list[Line]) -> bool:
    """Whether the file holds one side and then the other, and does not alternate between them."""
    sides = sorted([*((line.order, 0) for line in left), *((line.order, 1) for line in right)])
    changes = sum(first[1] != second[1] for first, second in pairwise(sides))
    return changes <= max(2, min(len(left), len(right)) / 2.5)


def _runs_on(lines: list[Line]) -> bool:
    """Whether sentences continue from line to line. Scripts without capitals always may."""
    inside = [line for line in lines if line.text[0].isalpha() and not line.text[0].isupper()]
    return len(inside) >= 0.3 * len(lines) and median(len(line.text) for line in lines) > 12


def _paragraph_starts(lines: list[Line]) -> Iterator[float]:
    for above, line in pairwise(lines):
        if line.bottom - above.bottom > 1.5 * line.size and not line.text[0].islower():
            yield line.bottom


def _sections(run: list[Band], gutter: _Gutter, size: float) -> Iterator[list[Band]]:
    """Columns start again under a heading, even if that is too short to cross the gutter."""
    orders = [[line.order for line in _lines(band)] for band in run]
    start = 0
    for index in range(1, len(run)):
        above, below = run[index - 1], run[index]
        gap = min(box.top for box in below) - max(box.bottom for box in above)
        before = max((order for band in orders[start:index] for order in band), default=0)
        after = min((order for band in orders[index:] for order in band), default=0)
        is_heading = len(below) == 1 and any(line.size > 1.15 * size for line in _lines(below))
        sides = _sides(run[start:index], gutter)
        in_turn = _is_written_in_turn(*map(_lines, sides))
        if before < after and gap > size and (in_turn or is_heading):
            yield run[start:index]
            start = index
    yield run[start:]
