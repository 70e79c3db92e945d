"""Excel workbooks as they are displayed. Each visible sheet becomes a section."""

import io
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element as Xml

from openpyxl import load_workbook
from openpyxl.cell.cell import Cell
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.utils.datetime import MAC_EPOCH
from openpyxl.worksheet.worksheet import Worksheet

from rag.parsing.building import CHECKED, UNCHECKED, raised, styled
from rag.parsing.errors import SkipPageError
from rag.parsing.grids import MAX_CELLS, GridCell, Row, read_grid
from rag.parsing.office.drawings import Drawings
from rag.parsing.office.number_formats import displayed
from rag.parsing.office.package import Package, attribute, is_true, number
from rag.parsing.tree import Document, Element, Node

_UNNAMED = re.compile(r"(?:Sheet|Tabelle|Feuil|Hoja|Foglio|Blad|Planilha|Лист|工作表) ?1?")

Place = tuple[int, int]  # row and column, from 1


def read_excel(data: bytes, package: Package) -> Document:
    listed = package.xml(package.main).findall("sheets/sheet")
    if not listed:
        raise SkipPageError("it is not an Excel workbook")
    book = load_workbook(io.BytesIO(data), data_only=True, rich_text=True, keep_links=False)
    document = Document(Element("div"))
    shown = [each for each in listed if each.get("state", "visible") == "visible"]
    for entry in shown:
        name, part = entry.get("name", ""), package.target(package.main, entry.get("r:id"))
        if name not in book:
            raise SkipPageError(f"its sheet {name} is damaged or in the Strict Open XML format")
        sheet, xml = book[name], package.xml(part)
        content: list[Node] = []
        if isinstance(sheet, Worksheet):
            content += read_grid(_grid(sheet, _check_boxes(package, part, xml)))
        if any(map(_lacks_result, xml.iterfind("sheetData/row/c[f]"))):
            document.omitted.add("formulas with no stored result (save the file in Excel)")
        drawings = Drawings(package, package.related(part, "drawing"), document.omitted)
        content += _drawn(drawings, with_charts=not content)
        if content and not (len(shown) == 1 and _UNNAMED.fullmatch(name)):
            content.insert(0, Element("h2", children=[name]))
        document.root.children += content
    return document


def _lacks_result(cell: Xml) -> bool:
    return not cell.findtext("v") and cell.get("t") not in ("str", "inlineStr")


def _grid(sheet: Worksheet, boxes: dict[Place, str]) -> list[Row]:
    is_1904 = sheet.parent is not None and sheet.parent.epoch == MAC_EPOCH
    # iter_rows would create every empty cell up to a stray one in the last row or column.
    stored = sheet._cells
    cells: dict[Place, GridCell] = {
        place: shown
        for place, cell in stored.items()
        if cell.value is not None and (shown := _cell(cell, is_1904=is_1904)).text
    }
    for place, box in boxes.items():
        cells[place] = GridCell(f"{box} {cells.get(place, GridCell()).text}".strip())
    hidden_rows = {n for n, row in sheet.row_dimensions.items() if row.hidden or row.height == 0}
    hidden_columns = {
        column
        for group in sheet.column_dimensions.values()
        if group.hidden
        for column in range(group.min or 0, (group.max or 0) + 1)
    }
    rows = _with_gaps({row for row, _ in cells}, hidden_rows)
    # A merged cell fills the rows and columns that hold something else, and adds none.
    columns = {column for _, column in cells}
    for merged in sheet.merged_cells.ranges:
        if first := cells.get((merged.min_row, merged.min_col)):
            cells.update({(r, c): first for r, c in merged.cells if c in columns})
    wide = {column for merged in sheet.merged_cells.ranges for column in _span(merged.bounds)}
    kept = _with_gaps(columns, hidden_columns | (wide - columns))
    if len(rows) * len(kept) > MAX_CELLS:
        raise SkipPageError(f"its sheet {sheet.title} spans more than {MAX_CELLS:,} cells")
    return [[cells.get((row, column)) or GridCell() for column in kept] for row in rows]


def _span(bounds: tuple[int, int, int, int]) -> range:
    return range(bounds[0], bounds[2] + 1)


def _with_gaps(used: set[int], hidden: set[int]) -> list[int]:
    """The visible rows or columns that are used, with one empty one for each gap between them."""
    kept: list[int] = []
    for index in sorted(used - hidden):
        gap = range(kept[-1] + 1 if kept else index, index)
        if any(each not in hidden for each in gap):
            kept.append(0)
        kept.append(index)
    return kept


def _cell(cell: Cell, *, is_1904: bool) -> GridCell:
    nodes: list[Node] = []
    if isinstance(cell.value, CellRichText):
        for run in cell.value:
            font = run.font if isinstance(run, TextBlock) else None
            text = raised(str(run)) if font and font.vertAlign == "superscript" else str(run)
            nodes += styled([text], s=font.strike if font else cell.font.strike)
    else:
        text = displayed(cell.value, cell.number_format, is_1904=is_1904)
        nodes = styled([text.replace("_x000D_", "")], s=cell.font.strike)
    if cell.hyperlink and cell.hyperlink.target:
        nodes = [Element("a", {"href": cell.hyperlink.target}, nodes)]
    return GridCell(Element("td", children=nodes).text.strip(), bool(cell.font.b), nodes)


def _check_boxes(package: Package, part: str, sheet: Xml) -> dict[Place, str]:
    boxes = {}
    for control in sheet.iter("control"):
        state = package.xml(package.target(part, control.get("r:id")))
        if state.get("objectType") in ("CheckBox", "Radio"):
            # It belongs to the row in which its middle is.
            rows = [number(control.findtext(f".//{end}/row")) for end in ("from", "to")]
            place = (sum(rows) // 2 + 1, number(control.findtext(".//from/col")) + 1)
            boxes[place] = CHECKED if state.get("checked") == "Checked" else UNCHECKED
    return boxes


def _drawn(drawings: Drawings, *, with_charts: bool) -> Iterator[Node]:
    """Text boxes and pictures. A chart beside cells only repeats them."""
    for shape in drawings.package.xml(drawings.part).iter():
        if is_true(attribute(shape, "*/cNvPr", "hidden")):
            continue
        if shape.tag == "sp":
            yield from drawings.text(shape)
        elif shape.tag == "pic":
            yield Element("p", children=[drawings.picture(shape)])
        elif shape.tag == "graphicFrame" and (with_charts or shape.find(".//chart") is None):
            yield from drawings.graphic(shape)
