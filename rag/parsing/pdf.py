"""PDF files that hold text. Headings are detected by font size, and links open the page."""

import io
import math
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from pypdf import PageObject, PdfReader

from rag.parsing.errors import SkipPageError
from rag.parsing.text import unwrap_lines, width
from rag.parsing.tree import Element

_PAGE_NUMBER = re.compile(r"\W*(?:page )?\d{1,4}(?: ?(?:of|/) ?\d+)?\W*", re.IGNORECASE)
_LIGATURE = re.compile("[\ufb00-\ufb06\u2f00-\u2fd5]")


@dataclass(frozen=True)
class _Line:
    text: str
    size: float


def read_pdf(data: bytes) -> tuple[Element, list[str]]:
    """The element tree, and the kinds of content that were omitted."""
    reader = PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise SkipPageError("it is locked with a password")
    pages = _without_headers_and_footers([_lines(page) for page in reader.pages])
    sizes: Counter[float] = Counter()
    for line in (line for page in pages for line in page):
        sizes[line.size] += len(line.text)
    if not sizes:
        raise SkipPageError("it is a scan or holds no text; run OCR on it first")
    body = sizes.most_common(1)[0][0]
    larger = sorted((size for size in sizes if size > 1.15 * body), reverse=True)
    root = Element("div")
    for number, page in enumerate(pages, 1):
        anchor = {"id": f"page={number}"}
        root.children.append(Element("h6", anchor))
        margin = max([50, *(width(line.text) for line in page if line.size == body)])
        for size, group in groupby(page, lambda line: line.size if line.size in larger else body):
            lines = [line.text for line in group]
            if size == body:
                root.children += unwrap_lines(lines, margin=margin)
            else:
                root.children.append(
                    Element(f"h{min(larger.index(size) + 1, 6)}", anchor, ["\n".join(lines)])
                )
    _demote_chapters(root)
    return root, [] if all(pages) else ["pages without text"]


def _demote_chapters(root: Element) -> None:
    """If the largest font is used for several headings, they are chapters and not the title."""
    headings = [element for element in root.elements() if element.tag[0] == "h"]
    if sum(heading.tag == "h1" for heading in headings) > 1:
        for heading in headings:
            heading.tag = f"h{min(int(heading.tag[1]) + 1, 6)}"


def _lines(page: PageObject) -> list[_Line]:
    sizes: dict[str, float] = {}

    def record_size(text: str, matrix: Any, text_matrix: Any, font: Any, size: float) -> None:
        scale = math.hypot(*matrix[2:4]) * math.hypot(*text_matrix[2:4])
        for line in text.split("\n"):
            sizes.setdefault(line.strip(), round(size * scale * 2) / 2)

    text = page.extract_text(visitor_text=record_size)
    characters_by_size: Counter[float] = Counter()
    for fragment, size in sizes.items():
        characters_by_size[size] += len(fragment)
    return [
        _Line(
            _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), line.strip()),
            # A line in several fonts is body text.
            sizes.get(line.strip()) or characters_by_size.most_common(1)[0][0],
        )
        for line in text.split("\n")
        if line.strip()
    ]


def _without_headers_and_footers(pages: list[list[_Line]]) -> list[list[_Line]]:
    """Drop page numbers, and the headers and footers that most pages repeat."""

    def pattern(line: _Line, number: int) -> tuple[str, float]:
        return re.sub(rf"(?i)(?<=page ){number}\b|(?<=\| ){number}$", "#", line.text), line.size

    repeats = Counter(
        key
        for number, page in enumerate(pages, 1)
        for key in {pattern(line, number) for line in page[:2] + page[-2:]}
    )
    min_repeats = max(3, len(pages) // 2 + 1)
    return [
        [
            line
            for place, line in enumerate(page)
            if not (place in (0, len(page) - 1) and _is_page_number(line.text, number))
            and (
                2 <= place < len(page) - 2
                or len(page) < 3
                or repeats[pattern(line, number)] < min_repeats
            )
        ]
        for number, page in enumerate(pages, 1)
    ]


def _is_page_number(text: str, number: int) -> bool:
    return bool(_PAGE_NUMBER.fullmatch(text)) and str(number) in re.findall(r"\d+", text)
