"""Words with their place on the page, and the rows and lines that they form."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

from rag.parsing.building import raised

MARKER = re.compile(
    r"(?P<bullet>[-–•◦▪■●○‣∙·*➢➤►▶o])|\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5})[.)]"
    r"|\d{0,2}(?:\.\d{1,2}){1,4}\.?|[☒☐☑□]"
)
_MARK = re.compile(r"[\d,()+−*†‡§-]{1,9}|[A-Za-z]{1,2}\)?")


@dataclass(eq=False)
class Box:
    """In points, from the top left of the page as it is read."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def holds(self, other: "Box") -> bool:
        """Whether the middle of the other box is in this one."""
        x, y = (other.left + other.right) / 2, (other.top + other.bottom) / 2
        return self.left <= x <= self.right and self.top <= y <= self.bottom


@dataclass(eq=False)
class Word(Box):
    """`bottom` is its baseline, and `top` the height of a capital letter."""

    text: str
    size: float
    order: int  # its place in the file, which is often the reading order
    bold: bool = False
    mono: bool = False
    spaced: bool = False  # a space stands before it
    is_mark: bool = False  # a superscript
    struck: bool = False
    href: str = ""


class Line(Box):
    """Words that stand together on one baseline."""

    def __init__(self, words: Sequence[Word]) -> None:
        self.words = sorted(words, key=lambda word: word.left)
        main = max(words, key=lambda word: len(word.text))
        super().__init__(self.words[0].left, main.top, max(w.right for w in words), main.bottom)
        self.size = usual_size(words)
        self.order = min(word.order for word in words)
        spelt = [word for word in words if not word.is_mark and re.search(r"[^\W\d]", word.text)]
        self.bold = all(word.bold for word in spelt or words)
        self.mono = all(word.mono for word in words)

    @cached_property
    def parts(self) -> list[tuple[str, Word]]:
        """Each word in reading order, after the space that precedes it, if any."""
        words = self.words
        if sum(map(_is_right_to_left, words)) * 2 > len(words):
            runs = groupby(words[::-1], lambda word: bool(re.search("[A-Za-z]", word.text)))
            words = [word for is_latin, run in runs for word in [*run][:: -1 if is_latin else 1]]
        return [("", words[0]), *((_space(a, b), b) for a, b in pairwise(words))]

    @cached_property
    def text(self) -> str:
        return "".join(space + word.text for space, word in self.parts)


def usual_size(words: Iterable[Word]) -> float:
    sizes: Counter[float] = Counter()
    for word in words:
        sizes[round(word.size * 2) / 2] += len(word.text)
    return max(sizes.most_common(1)[0][0], 1) if sizes else 10


def rows_of(words: Iterable[Word]) -> list[list[Word]]:
    """The words of each baseline, from the top, each from the left."""
    rows: list[list[Word]] = []
    for word in sorted(words, key=lambda word: word.bottom):
        if not rows or word.bottom - rows[-1][0].bottom > 0.35 * min(word.size, rows[-1][0].size):
            rows.append([])
        rows[-1].append(word)
    return [sorted(row, key=lambda word: word.left) for row in rows]


def lines_of(row: Sequence[Word]) -> list[Line]:
    """Split a row at its wide gaps. A list's marker stays with its item."""
    groups = [[row[0]]]
    for before, word in pairwise(row):
        gap = (word.left - before.right) / min(word.size, before.size)
        if gap > (1.9 if word.mono else 0.75):
            groups.append([])
        groups[-1].append(word)
    lines: list[Line] = []
    for group in groups:
        if lines and _is_marker_of(lines[-1], group[0], is_alone=len(groups) == 2):
            group = lines.pop().words + group
        lines.append(Line(group))
    return lines


def attach_marks(words: Sequence[Word]) -> None:
    """Put superscripts and subscripts on the baseline of the word that they stand beside."""
    by_height: dict[int, list[Word]] = {}
    for word in words:
        by_height.setdefault(int(word.bottom // 12), []).append(word)
    for mark in (word for word in words if _MARK.fullmatch(word.text)):
        band = int(mark.bottom // 12)
        for host in (word for step in (0, 1, -1) for word in by_height.get(band + step, ())):
            rise = (host.bottom - mark.bottom) / host.size
            gap = max(mark.left - host.right, host.left - mark.right) / host.size
            is_small = mark.size < 0.9 * host.size
            if not -0.2 < gap < (0.7 if is_small else 0.1) or mark.size > host.size:
                continue
            if (0.15 if is_small else 0.25) < rise < 0.75:
                mark.text, mark.is_mark = raised(mark.text), True
            elif not (is_small and -0.6 < rise < -0.1):
                continue
            mark.top, mark.bottom, mark.size = host.top, host.bottom, host.size
            break


def _is_marker_of(line: Line, word: Word, *, is_alone: bool) -> bool:
    marker = MARKER.fullmatch(line.text) or (line.bold and re.fullmatch(r"\d\d?", line.text))
    if (
        not marker
        or word.left - line.right > (6 if is_alone and "." in line.text else 3.5) * word.size
    ):
        return False
    # Among other cells, a number or a dash is a cell too.
    return is_alone or not re.fullmatch(r"[\d.]*\d|[-–*]", line.text)


def _space(before: Word, word: Word) -> str:
    gap = max(word.left - before.right, before.left - word.right) / word.size
    return " " if gap > 0.12 or gap < -0.3 or (word.spaced and not word.is_mark) else ""


def _is_right_to_left(word: Word) -> bool:
    return any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in word.text[:2])
