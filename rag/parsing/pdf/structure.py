"""Tells headings, lists, code and footnotes from other paragraphs, and builds the tree."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from rag.parsing.building import add_item, demote_chapters, raised
from rag.parsing.grids import GridCell, table_of
from rag.parsing.pdf.paragraphs import Paragraph, Speller, marker
from rag.parsing.pdf.ruled_tables import Cell, Table
from rag.parsing.pdf.words import Box, Line
from rag.parsing.tree import Element, Node

_LONGEST_HEADING = 160
_LARGER = 1.12


@dataclass(eq=False)
class Placed:
    page: int
    content: Paragraph | Box
    notes: list[Paragraph] = field(default_factory=list)
    pictures: list[str] = field(default_factory=list)  # as data URLs

    @property
    def lines(self) -> list[Line]:
        if isinstance(self.content, Table):
            return [line for row in self.content.rows for cell in row for line in cell]
        return self.content.lines if isinstance(self.content, Paragraph) else []


def build_tree(
    columns: list[list[Placed]], size: float, speller: Speller, *, is_typed: bool
) -> Element:
    """`size` is that of the body text. In a typed document, a fixed-width font is not code."""
    parts = _joined(_without_footnotes(columns, size), size)
    levels = _heading_levels(parts, size)
    root = Element("div")
    notes: list[Node] = []
    page = 0
    for part in parts:
        content, anchor = part.content, {"id": f"page={part.page}"}
        item = marker(content.lines[0]) if isinstance(content, Paragraph) else None
        if not item or part in levels or part.page != page:
            root.children, notes = root.children + notes, []
        if part.page != page:
            page = part.page
            root.children.append(Element("h6", anchor))  # the same section, with a new link
        if isinstance(content, Table):
            root.children += _table(content, speller)
        elif not isinstance(content, Paragraph):
            continue
        elif part in levels:
            root.children.append(Element(f"h{levels[part]}", anchor, speller.inline(content.lines)))
        elif all(line.mono for line in content.lines) and not is_typed:
            root.children.append(Element("pre", children=[_listing(content.lines)]))
        elif item:
            label = "" if item["bullet"] else item[0]
            level = _list_level(root.children, content.lines[0])
            add_item(root.children, level, label, speller.inline(content.lines, skip=1))
        else:
            root.children.append(Element("p", children=speller.inline(content.lines)))
        notes += [Element("img", {"src": url}) for url in part.pictures]
        notes += [Element("p", children=speller.inline(note.lines)) for note in part.notes]
    root.children += notes
    demote_chapters(root)
    return root


def _without_footnotes(columns: list[list[Placed]], size: float) -> Iterator[list[Placed]]:
    """Move each footnote to the text that cites it, so that the two are quoted together."""
    citing: dict[tuple[int, str], Placed] = {}
    for column in columns:
        kept = []
        for part in column:
            note = part.content
            if isinstance(note, Paragraph):
                first = note.lines[0].words[0]
                mark = first.text if first.is_mark else raised(first.text.rstrip("."))
                cited = (part.page, mark.rstrip("⁾"))
                if (first.is_mark or note.size < size) and cited in citing:
                    first.text = cited[1]
                    note.lines[0].parts[1:2] = [(" ", word) for _, word in note.lines[0].parts[1:2]]
                    citing.pop(cited).notes.append(note)
                    continue
            for word in (word for line in part.lines for word in line.words[1:] if word.is_mark):
                for mark in word.text.split("˒"):
                    citing.setdefault((part.page, mark.rstrip("⁾")), part)
            kept.append(part)
        yield kept


def _joined(columns: Iterator[list[Placed]], size: float) -> list[Placed]:
    """Join what the end of a column or page has cut in two."""
    parts: list[Placed] = []
    for column in list(columns):
        if not column:
            continue
        first = column[0].content
        # A caption or a note may stand between the two halves.
        earlier = [part for part in parts[-4:] if not _is_aside(part, size)] or parts[-1:]
        last = earlier[-1].content if earlier else None
        if isinstance(last, Paragraph) and isinstance(first, Paragraph):
            if last.size <= size * _LARGER and last.runs_into(first):
                last.lines, last.margin = last.lines + first.lines, first.margin
                earlier[-1].pictures += column[0].pictures
                earlier[-1].notes += column.pop(0).notes
        elif isinstance(last, Table) and isinstance(first, Table):
            is_next_page = column[0].page == earlier[-1].page + 1
            if is_next_page and _lacks_header(first, last):
                first.rows.insert(0, last.rows[0])
        for part in column:
            if not (parts and _extend_heading(parts[-1], part, size)):
                parts.append(part)
    return parts


def _extend_heading(above: Placed, part: Placed, size: float) -> bool:
    """A long heading is often broken by hand, short of the margin."""
    first, second = above.content, part.content
    if not (isinstance(first, Paragraph) and isinstance(second, Paragraph)):
        return False
    last, line = first.lines[-1], second.lines[0]
    is_close = above.page == part.page and 0 < line.bottom - last.bottom < 1.4 * line.size
    is_alike = (
        last.size == line.size > 1.25 * size
        and last.bold == line.bold
        and line.left < last.right
        and last.left < line.right
    )
    if not is_close or not is_alike or first.has_ended or marker(line):
        return False
    first.lines += second.lines
    above.pictures += part.pictures
    return True


def _is_aside(part: Placed, size: float) -> bool:
    if isinstance(part.content, Paragraph):
        return part.content.size < size - 0.6
    return not isinstance(part.content, Table)


def _lacks_header(table: Table, previous: Table) -> bool:
    def texts(row: list[Cell]) -> list[str]:
        return [" ".join(line.text for line in cell) for cell in row]

    header, row = previous.rows[0], table.rows[0]
    is_bold = all(line.bold for cell in row for line in cell)
    is_alike = len(row) == len(header) and abs(table.left - previous.left) < 30
    return is_alike and not is_bold and texts(row)[:1] != texts(header)[:1]


def _heading_levels(parts: list[Placed], size: float) -> dict[Placed, int]:
    """The larger the font, the higher the heading. In one font, "2.1" is below "2"."""
    ranks = {}
    for part, following in zip(parts, [*parts[1:], None], strict=False):
        text = part.content
        if not isinstance(text, Paragraph) or len(text.text) > _LONGEST_HEADING:
            continue
        item = marker(text.lines[0])
        is_sentence = text.text.endswith((".", "。", ",", ";")) and not text.lines[0].bold
        if not re.search(r"[^\W\d]{2}", text.text) or is_sentence or (item and item["bullet"]):
            continue
        is_bold = all(line.bold for line in text.lines)
        leads = following and (
            not all(line.bold for line in following.lines) or re.match(r"\d", text.text)
        )
        is_label = (
            is_bold and text.size >= size and leads and not re.search(r"[.:!]$|: ", text.text)
        )
        words = [word for line in text.lines for word in line.words]
        is_large = text.size > size * _LARGER and min(word.size for word in words) > size
        if is_large or is_label:
            numbers = re.match(r"\d+((?:\.\d+)*)", text.text)
            ranks[part] = (-round(text.size), numbers[1].count(".") if numbers else 0)
    order = sorted(set(ranks.values()))
    first = next(iter(ranks), None)
    has_title = first and ranks[first] == order[0] and first.page == 1 and first in parts[:8]
    # The smallest headings keep their levels apart, so unusual large fonts share one.
    spare = max(len(order) - 6 + (not has_title), 0)
    return {
        part: 1
        if has_title and rank == order[0]
        else max(order.index(rank) - spare + 2 - bool(has_title), 2)
        for part, rank in ranks.items()
    }


def _list_level(blocks: list[Node], line: Line) -> float:
    """Its indent, or that of an open list which is nearly the same, as "9." is for "10."."""
    last = blocks[-1]
    while isinstance(last, Element) and last.get("level"):
        if abs(float(last.get("level")) - line.left) < line.size:
            return float(last.get("level"))
        if line.left - float(last.get("level")) > 8 * line.size:
            return float(last.get("level"))  # it goes on in the next column
        last = last.elements()[-1].children[-1]
    return line.left


def _listing(lines: list[Line]) -> str:
    left = min(line.left for line in lines)
    texts = []
    for line in lines:
        letter = line.words[0].width / len(line.words[0].text) or 1
        text = ""
        for space, word in line.parts:
            text = (text + space).ljust(min(round((word.left - left) / letter), 200)) + word.text
        texts.append(text)
    return "\n".join(texts)


def _table(table: Table, speller: Speller) -> Iterator[Element]:
    cells = {}
    for lines in (cell for row in table.rows for cell in row):
        is_bold = bool(lines) and all(line.bold for line in lines)
        nodes = speller.inline(lines, is_bold=is_bold)
        cells[id(lines)] = GridCell(" ".join(line.text for line in lines), is_bold, nodes)
    return table_of([[cells[id(cell)] for cell in row] for row in table.rows])
