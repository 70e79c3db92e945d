"""Word documents, with tracked changes accepted and without hidden text and comments."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element as Xml

from rag.parsing.building import add_item, demote_chapters, raised
from rag.parsing.errors import SkipPageError
from rag.parsing.grids import GridCell, Row, table_of
from rag.parsing.office.drawings import Drawings
from rag.parsing.office.package import Package, attribute, number
from rag.parsing.office.word_runs import Runs, control_content
from rag.parsing.office.word_styles import Numbering, Styles, is_set, write_number
from rag.parsing.tree import HEADINGS, Document, Element, Node

_CODE_STYLE = re.compile(r"(?:source |html )?(?:code(?: ?block)?|preformatted(?: text)?)")
_CONTENTS_STYLE = re.compile(r"toc ?(?:\d|heading)|table of figures")
_MAX_COLUMNS = 63  # Word's own limit


def read_word(package: Package) -> Document:
    body = package.xml(package.main).find("body")
    if body is None:
        raise SkipPageError("it is not a Word document")
    reader = _Reader(package)
    root = Element("div", children=reader.read(body))
    demote_chapters(root)
    return Document(root, reader.omitted)


class _Reader:
    def __init__(self, package: Package) -> None:
        self.omitted: set[str] = set()
        self._package = package
        self._styles = Styles(self._part("styles"))
        self._numbering = Numbering(self._part("numbering"), self._styles)
        self._runs = self._runs_of(package.main)
        self._notes = {
            (note.tag, note.get("id")): note
            for kind in ("footnote", "endnote")
            for note in self._part(f"{kind}s").iterfind(kind)
        }
        self._open_cells = 0
        self._note_counts = {"footnote": 0, "endnote": 0}
        self._cited: list[tuple[str, Xml]] = []  # notes that wait for their paragraph to end

    def read(self, body: Xml) -> list[Node]:
        """A note follows the paragraph, list or table that cites it, so it is quoted with it."""
        blocks: list[Node] = []
        for child in _children(body):
            waiting, count = len(self._cited), len(blocks)
            self._block(child, blocks)
            if waiting and len(blocks) > count:
                blocks[count:count] = self._take_notes(waiting)
        return blocks + self._take_notes(len(self._cited))

    def _part(self, kind: str) -> Xml:
        return self._package.xml(self._package.related(self._package.main, kind))

    def _runs_of(self, part: str) -> Runs:
        return Runs(self._styles, Drawings(self._package, part, self.omitted), self._mark_note)

    def _blocks(self, parent: Xml) -> list[Node]:
        blocks: list[Node] = []
        for child in _children(parent):
            self._block(child, blocks)
        return blocks

    def _block(self, element: Xml, blocks: list[Node]) -> None:
        if element.tag == "p":
            self._paragraph(element, blocks)
        elif element.tag == "tbl":
            blocks += self._table(element)
        elif element.tag == "altChunk":
            self.omitted.add("embedded file")

    def _paragraph(self, paragraph: Xml, blocks: list[Node]) -> None:
        style_id = attribute(paragraph, "pPr/pStyle")
        content = Element("p", children=list(self._runs.read(paragraph, style_id)))
        floating, self._runs.floating = self._runs.floating, []
        is_gone = any(
            is_set([paragraph], f"pPr/rPr/{how}") for how in ("del", "moveFrom", "vanish")
        )
        if not _CONTENTS_STYLE.fullmatch(self._styles.name(style_id)) and (
            content.text.strip() or not is_gone
        ):
            self._place(paragraph, content, blocks)
        for each in floating:
            blocks += [each] if isinstance(each, Element) else self._blocks(each)

    def _place(self, paragraph: Xml, content: Element, blocks: list[Node]) -> None:
        name = self._styles.name(attribute(paragraph, "pPr/pStyle"))
        label, level = self._numbering.count(paragraph), self._styles.heading_level(paragraph)
        if _CODE_STYLE.fullmatch(name):
            if not (blocks and isinstance(blocks[-1], Element) and blocks[-1].tag == "pre"):
                blocks.append(Element("pre"))
            if isinstance(listing := blocks[-1], Element):
                listing.children.append(f"{content.text}\n")
        elif label and label.text and self._open_cells and not level:
            # A cell is one line, where a list cannot count. Its number may be all that it holds.
            blocks.append(Element("p", children=[f"{label.text} ", *content.children]))
        elif not content.text.strip():
            if content.find("img"):
                blocks.append(content)
        elif name == "title":
            blocks.append(Element("h1", {"class": "title"}, content.children))
        elif level:
            numbered = [f"{label.text} " if label else "", *content.children]
            blocks.append(Element(f"h{min(level, 6)}", children=numbered))
        elif label:
            add_item(blocks, label.level, label.text, content.children)
        else:
            blocks.append(content)

    def _table(self, table: Xml) -> Iterator[Element]:
        rows: list[Row] = []
        for line in _children(table):
            if line.tag == "tr" and not any(is_set([line], f"trPr/{x}") for x in ("del", "hidden")):
                rows.append(self._row(line, rows[-1] if rows else []))
        width = max(map(len, rows), default=0)
        rows = [row + [GridCell() for _ in range(width - len(row))] for row in rows]
        cells = dict.fromkeys(cell for row in rows for cell in row)
        of_layout = HEADINGS | ({"table"} if len(rows) < 3 else set())
        if any(Element("td", children=cell.nodes).find(*of_layout) for cell in cells):
            is_data = len(rows) > 1 and all(cell.bold for cell in rows[0]) and len(set(rows[0])) > 1
            if not is_data:  # it only lays out the page
                yield from (Element("div", children=cell.nodes) for cell in cells)
                return
        yield from table_of(rows)

    def _row(self, line: Xml, above: Row) -> Row:
        is_header = is_set([line], "trPr/tblHeader")
        skipped = min(number(attribute(line, "trPr/gridBefore")), _MAX_COLUMNS)
        row = [GridCell() for _ in range(skipped)]
        for element in (each for each in _children(line) if each.tag == "tc"):
            if _continues(element, "vMerge") and len(row) < len(above):
                cell = above[len(row)]
            elif _continues(element, "hMerge") and row:
                cell = row[-1]
            else:
                self._open_cells += 1
                content = Element("td", children=self._blocks(element))
                self._open_cells -= 1
                text = content.text.strip()
                bold = "".join(each.text for each in content.descendants() if each.tag == "b")
                is_bold = is_header or (bool(text) and bold.split() == text.split())
                cell = GridCell(text, is_bold, content.children)
            row += [cell] * min(number(attribute(element, "tcPr/gridSpan"), 1), _MAX_COLUMNS)
        return row

    def _mark_note(self, reference: Xml) -> str:
        kind = reference.tag.removesuffix("Reference")
        note = self._notes.pop((kind, reference.get("id")), None)
        mark = ""
        if not reference.get("customMarkFollows"):
            self._note_counts[kind] += 1
            style = "lowerRoman" if kind == "endnote" else ""
            mark = raised(write_number(self._note_counts[kind], style))
        if note is not None:
            self._cited.append((mark, note))
        return mark

    def _take_notes(self, count: int) -> list[Node]:
        notes, self._cited = self._cited[:count], self._cited[count:]
        blocks: list[Node] = []
        body = self._runs
        for mark, note in notes:
            self._runs = self._runs_of(self._package.related(self._package.main, f"{note.tag}s"))
            text = Element("div", children=self._blocks(note))
            (text.find("p", "li") or text).children.insert(0, f"{mark} ")
            blocks.append(text)
        self._runs = body
        return blocks


def _children(parent: Xml) -> Iterator[Xml]:
    """Paragraphs, tables, rows or cells, out of whatever wraps them."""
    for child in parent:
        if child.tag == "sdt":
            yield from _children(control_content(child))
        elif child.tag in ("customXml", "ins", "moveTo"):
            yield from _children(child)
        else:
            yield child


def _continues(cell: Xml, merge: str) -> bool:
    return cell.find(f"tcPr/{merge}") is not None and attribute(cell, f"tcPr/{merge}") != "restart"
