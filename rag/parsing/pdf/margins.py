"""Removes running headers, footers and page numbers."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from rag.parsing.pdf.pages import PdfPage
from rag.parsing.pdf.words import Box, Line, Word, lines_of, rows_of

_PAGE_NUMBER = re.compile(
    r"[\W_]*(?:(?P<word>page|seite|página|pagina|第) ?)?(?P<number>\d{1,4}|[ivx]{1,5})"
    r"(?P<total> ?(?:of|/|von|de|sur|页 ?共) ?\d+)?[\W页]*",
    re.IGNORECASE,
)
_MARGIN = 0.13  # of the page's height
_MAX_ROWS = 4

_Key = tuple[str, int, float]  # text, place and font size


@dataclass
class _Row:
    page: PdfPage
    line: Line
    place: int  # its distance from the edge of the page, in steps of a few points
    step: float  # to the next row inwards, in font sizes

    @property
    def is_apart(self) -> bool:
        return self.step > 2.2

    @property
    def keys(self) -> set[_Key]:
        """Its text, and its text with one number taken for the page's. Other numbers must not
        vary, or "Limit: 40" and "Limit: 90" would be one header."""
        text = self.line.text
        texts = [
            f"{text[: found.start()]}<{int(found[0]) - self.page.number}>{text[found.end() :]}"
            for found in re.finditer(r"\d{1,6}", text)
        ]
        # Left and right pages may hold the same words in another order.
        return {
            (" ".join(sorted(each.split())), self.place, self.line.size) for each in (text, *texts)
        }


def remove_running_text(pages: Sequence[PdfPage], body_size: float) -> None:
    edges = [list(_edge(page, from_top=top)) for page in pages for top in (True, False)]
    counts = Counter(key for edge in edges for row in edge for key in row.keys)
    titles: set[str] = set()
    for edge in edges:
        running = list(takewhile(lambda row: _is_running(row, counts, len(pages), body_size), edge))
        # The first line of a paragraph is not a header, even if another page starts like it.
        while running and running[-1].step < 1.6 and not _is_page_number(running[-1]):
            running.pop()
        for row in running:
            # A large one is also a heading, where it first stands.
            if row.line.size > 1.15 * body_size and row.line.text not in titles:
                titles.add(row.line.text)
            else:
                row.page.words = [word for word in row.page.words if word not in row.line.words]
    places = Counter(_place(box) for page in pages for box, _ in page.pictures)
    for page in pages:  # a logo
        page.pictures = [
            (box, data)
            for box, data in page.pictures
            if places[_place(box)] < 2 or 2 * _MARGIN < box.bottom / page.height < 1 - _MARGIN
        ]
    shown: set[str] = set()
    for page in pages:
        page.turned = [word for word in page.turned if word.text not in shown]
        shown.update(word.text for word in page.turned)


def _place(box: Box) -> tuple[int, ...]:
    return tuple(round(side) for side in (box.left, box.top, box.right, box.bottom))


def _is_running(row: _Row, counts: Counter[_Key], pages: int, body_size: float) -> bool:
    repeats = max(
        sum(counts[text, place + step, size] for step in (-1, 0, 1))
        for text, place, size in row.keys
    )
    # A chapter's name heads only some of the pages.
    needed = 2 if row.is_apart and row.line.size <= body_size else max(2, 0.4 * pages)
    return repeats >= needed or _is_page_number(row)


def _edge(page: PdfPage, *, from_top: bool) -> Iterator[_Row]:
    rows = rows_of(page.words)[:: 1 if from_top else -1]
    for index, words in enumerate(rows[:_MAX_ROWS]):
        line, inner = Line(words), rows[index + 1] if index + 1 < len(rows) else None
        distance = line.top if from_top else page.height - line.bottom
        step = abs(inner[0].bottom - line.bottom) / line.size if inner else math.inf
        row = _Row(page, line, round(distance / 4), step)
        if from_top and step < 2.6 and _is_table(rows[index : index + 3]):
            return
        labelled = _PAGE_NUMBER.fullmatch(line.text)
        if distance > _MARGIN * page.height and not (
            labelled and (row.is_apart or labelled["word"])
        ):
            return
        yield row


def _is_table(rows: list[list[Word]]) -> bool:
    """A table repeats its header on each page too."""
    return len(rows) == 3 and all(len(lines_of(row)) > 1 for row in rows)


def _is_page_number(row: _Row) -> bool:
    for part in lines_of(row.line.words):
        found = _PAGE_NUMBER.fullmatch(part.text)
        if found and found["total"] and (found["word"] or found["number"] == str(row.page.number)):
            return len(lines_of(row.line.words)) == 1 or row.is_apart
    found = _PAGE_NUMBER.fullmatch(row.line.text)
    return bool(found and (found["word"] or found["number"] == str(row.page.number)))
