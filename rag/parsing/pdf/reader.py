"""Reads a PDF's pages into paragraphs and tables, in reading order."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby, takewhile
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from rag.parsing.errors import NEEDS_OCR, SkipPageError
from rag.parsing.pdf.aligned_tables import adopt_header, find_tables
from rag.parsing.pdf.columns import columns_of
from rag.parsing.pdf.margins import remove_running_text
from rag.parsing.pdf.ocr import Recogniser
from rag.parsing.pdf.pages import PdfPage, read_page
from rag.parsing.pdf.paragraphs import Paragraph, Speller, usual_spacing
from rag.parsing.pdf.ruled_tables import Table, take_ruled_tables
from rag.parsing.pdf.structure import Placed, build_tree
from rag.parsing.pdf.words import Box, Line, Word, lines_of, rows_of, usual_size
from rag.parsing.pictures import as_data_url, from_data_url, open_picture
from rag.parsing.tree import Document, Element


def read_pdf(data: bytes, recogniser: Recogniser) -> Document:
    pages, omitted = _read_pages(_open(data), recogniser)
    if scans := [page.number for page in pages if page.is_scan]:
        remedy = "raise ocr_pages or file_seconds" if recogniser.is_on else NEEDS_OCR
        if not any(page.words for page in pages) or len(scans) == len(pages) > 1:
            raise SkipPageError(f"it is a scan, or its text is only drawn; {remedy}")
        omitted.add(f"scanned or drawn text on {_page_list(scans)} ({remedy})")
    if partial := [page.number for page in pages if page.is_partial]:
        omitted.add(f"lines that OCR could not read on {_page_list(partial)}")
    return Document(_laid_out(pages), omitted)


def read_pictures(data: bytes, recogniser: Recogniser) -> Document:
    """Each line of `data` is a picture, which is read like a scanned page."""
    root = Element("div")
    for url in takewhile(lambda _: recogniser.is_ready, data.decode().split("\n")):
        words: list[Word] = []
        with suppress(OSError):  # only its header was checked
            words = recogniser.read(open_picture(from_data_url(url)), 1)[0]
        root.children.append(_laid_out([PdfPage(0, 0, words)]))
    return Document(root)


def _laid_out(pages: list[PdfPage]) -> Element:
    words = [word for page in pages for word in page.words]
    size = usual_size(words)
    tables = [take_ruled_tables(page) for page in pages]
    remove_running_text(pages, size)
    columns = [
        (page.number, list(column))
        for page, ruled in zip(pages, tables, strict=True)
        for column in _columns(page, ruled, size)
    ]
    lines = [[box for box in boxes if isinstance(box, Line)] for _, boxes in columns]
    # Tables are often in a smaller font, and may hold most of the words.
    prose = [word for column in lines for line in column for word in line.words]
    if sum(len(word.text) for word in prose) > 100:
        size = usual_size(prose)
    spacing = usual_spacing(lines, size)
    placed = [list(_paragraphs(number, boxes, spacing)) for number, boxes in columns]
    is_typed = sum(word.mono for word in words) > 0.7 * len(words)
    for page in pages:
        _place_pictures(page, [part for column in placed for part in column])
    return build_tree(placed, size, Speller(words), is_typed=is_typed)


def _place_pictures(page: PdfPage, parts: list[Placed]) -> None:
    """Each goes with the nearest text above it, or else with the first."""
    own = [part for part in parts if part.page == page.number and part.lines]
    for box, data in page.pictures:
        above = [p for p in own if p.lines[0].top < box.top and p.lines[0].left < box.right]
        near = above[-1:] or own[:1] or [p for p in parts if p.page < page.number][-1:]
        for part in near:
            part.pictures.append(as_data_url(data))


def _open(data: bytes) -> Any:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise SkipPageError("it is locked with a password") from error
        raise
    if document.get_formtype() == pdfium.FORMTYPE_XFA_FULL:
        raise SkipPageError("it is an XFA form, which only Adobe's viewer shows; print it to PDF")
    document.init_forms()
    return document


def _read_pages(document: Any, recogniser: Recogniser) -> tuple[list[PdfPage], set[str]]:
    pages, damaged = [], []
    for number in range(1, len(document) + 1):
        try:
            pages.append(read_page(document, number, recogniser))
        except pypdfium2.PdfiumError:
            damaged.append(number)
    omitted = {f"damaged {_page_list(damaged)}"} if damaged else set()
    return pages, omitted | ({"embedded file"} if document.count_attachments() else set())


def _page_list(numbers: list[int]) -> str:
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    ranges = (f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"page{'s' * (len(numbers) > 1)} {', '.join(ranges)}"


def _columns(page: PdfPage, tables: Sequence[Box], size: float) -> Iterator[Iterator[Box]]:
    lines = [line for row in rows_of(page.words) for line in lines_of(row)]
    for column in columns_of([*lines, *tables], size):
        yield _with_aligned_tables(column)
    for word in page.turned:
        yield iter([Line([word])])


def _with_aligned_tables(column: list[Box]) -> Iterator[Box]:
    found: list[Box] = []
    for are_lines, group in groupby(column, lambda box: isinstance(box, Line)):
        boxes = list(group)
        found += find_tables([b for b in boxes if isinstance(b, Line)]) if are_lines else boxes
    for box, below in zip(found, [*found[1:], None], strict=True):
        if not (isinstance(box, Line) and isinstance(below, Table) and adopt_header(box, below)):
            yield box


def _paragraphs(page: int, column: list[Box], spacing: float) -> Iterator[Placed]:
    lines = [box for box in column if isinstance(box, Line)]
    # In a column of short lines, as in an address, none is wrapped.
    margin = max((max(line.right, line.left + 10 * line.size) for line in lines), default=0)
    paragraph = None
    for box in column:
        if not isinstance(box, Line):
            paragraph = None
            yield Placed(page, box)
        elif re.fullmatch(r"[-=_*~ ]{4,}", box.text):  # a typed rule
            paragraph = None
        elif paragraph and paragraph.takes(box, spacing):
            paragraph.lines.append(box)
        else:
            paragraph = Paragraph([box], margin)
            yield Placed(page, paragraph)
