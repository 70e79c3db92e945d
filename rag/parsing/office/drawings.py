"""What all Office files can hold: text in shapes, tables, charts, diagrams and pictures."""

from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element as Xml

from rag.parsing.building import add_item, raised, styled, written_number
from rag.parsing.grids import GridCell, Row, table_of
from rag.parsing.office.equations import equation
from rag.parsing.office.number_formats import displayed
from rag.parsing.office.package import Package, attribute, is_true, number
from rag.parsing.pictures import PictureError, as_data_url, encoded, open_picture
from rag.parsing.tree import Element, Node

_NUMBER_STYLES = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}


@dataclass(frozen=True)
class Drawings:
    """Reads the drawings of one part, and adds to `omitted` those that it cannot."""

    package: Package
    part: str
    omitted: set[str]

    def text(self, shape: Xml, *, bulleted: bool = False) -> list[Node]:
        """`bulleted` is for a shape whose paragraphs have bullets unless they say otherwise."""
        blocks: list[Node] = []
        counts: dict[int, int] = {}
        for paragraph in shape.iterfind("txBody/p"):
            content = self._runs(paragraph)
            if not Element("p", children=content).text.strip():
                continue
            level = number(attribute(paragraph, "pPr", "lvl"))
            numbering = paragraph.find("pPr/buAutoNum")
            counts = {n: c for n, c in counts.items() if n < level + (numbering is not None)}
            if numbering is not None:
                counts[level] = counts.get(level, 0) + 1
                count = counts[level] + number(numbering.get("startAt"), 1) - 1
                style = _NUMBER_STYLES.get(numbering.get("type", "")[:7], "1")
                add_item(blocks, level, f"{written_number(count, style)}.", content)
            elif paragraph.find("pPr/buChar") is not None or (
                bulleted and paragraph.find("pPr/buNone") is None
            ):
                add_item(blocks, level, "", content)
            else:
                blocks.append(Element("p", children=content))
        return blocks

    def graphic(self, frame: Xml) -> Iterator[Element]:
        for content in frame.iterfind(".//graphicData/*"):
            if content.tag == "tbl":
                yield from self._table(content)
            elif content.tag == "chart":
                yield from self._chart(self._linked(content.get("r:id")))
            elif content.tag == "relIds":
                yield from self._diagram(self._linked(content.get("r:dm")))
            elif content.tag == "oleObj":
                self.omitted.add("embedded file")

    def picture(self, drawing: Xml) -> Element:
        described = (each for tag in ("docPr", "cNvPr", "shape") for each in drawing.iter(tag))
        captions = (each.get(key) for each in described for key in ("descr", "alt", "title"))
        image = Element("img", {"alt": next(filter(None, captions), "")})
        relation = attribute(drawing, ".//blip", "r:embed") or attribute(
            drawing, ".//imagedata", "r:id"
        )
        data = self.package.read(self.package.target(self.part, relation))
        # The file keeps what was cropped away, which its author may have meant to hide.
        crop = tuple(_cropped(drawing, side) for side in ("left", "top", "right", "bottom"))
        try:
            if data:
                shown = encoded(open_picture(data), crop) if any(crop) else data
                image.attributes["src"] = as_data_url(shown)
        except PictureError:
            self.omitted.add("pictures that cannot be read")
        return image

    def _linked(self, relation_id: str | None) -> Xml:
        return self.package.xml(self.package.target(self.part, relation_id))

    def _runs(self, paragraph: Xml) -> list[Node]:
        nodes: list[Node] = []
        for run in paragraph:
            text = run.findtext("t", "")
            if run.tag == "br":
                nodes.append(Element("br"))
            elif run.tag == "m":
                nodes.append(equation(run))
            elif text:
                if number(attribute(run, "rPr", "baseline").rstrip("%")) > 0:
                    text = raised(text)
                content = styled(
                    [text],
                    b=is_true(attribute(run, "rPr", "b")),
                    s=attribute(run, "rPr", "strike").endswith("lStrike"),
                )
                href = self.package.target(self.part, attribute(run, "rPr/hlinkClick", "r:id"))
                nodes += [Element("a", {"href": href}, content)] if ":" in href else content
        return nodes

    def _table(self, table: Xml) -> Iterator[Element]:
        has_header = is_true(attribute(table, "tblPr", "firstRow"))
        rows: list[Row] = []
        for line in table.iterfind("tr"):
            row: Row = []
            for column, cell in enumerate(line.iterfind("tc")):
                if is_true(cell.get("vMerge")) and rows:
                    row.append(rows[-1][column])
                elif is_true(cell.get("hMerge")) and row:
                    row.append(row[-1])
                else:
                    nodes = self.text(cell)
                    text = Element("td", children=nodes).text.strip()
                    row.append(GridCell(text, has_header and not rows, nodes))
            rows.append(row)
        return table_of(rows)

    def _chart(self, chart: Xml) -> Iterator[Element]:
        """Its titles, and its data as a table with a column for each series."""
        for title in chart.iter("title"):
            words = (each.text or "" for each in title.iter() if each.tag in ("t", "v"))
            yield Element("p", children=["".join(words)])
        series = list(chart.iter("ser"))
        rows: dict[tuple[int, str], dict[int, str]] = {}
        for column, each in enumerate(series):
            labels = _points(each, "cat") or _points(each, "xVal")
            for index, value in (_points(each, "val") or _points(each, "yVal")).items():
                rows.setdefault((index, labels.get(index, "")), {})[column] = value
        if not rows:
            self.omitted.add("chart")
            return
        lines = [["", *(each.findtext("tx//v", "") for each in series)]]
        for (_, label), values in rows.items():
            lines.append([label, *(values.get(column, "") for column in range(len(series)))])
        yield from table_of(
            [[GridCell(text, not n) for text in line] for n, line in enumerate(lines)]
        )

    def _diagram(self, data: Xml) -> Iterator[Element]:
        """SmartArt, as the outline that it was typed in."""
        points = {point.get("modelId"): point for point in data.iter("pt")}
        children: dict[str | None, list[str | None]] = {}
        for link in sorted(data.iter("cxn"), key=lambda link: number(link.get("srcOrd"))):
            if link.get("type", "parOf") == "parOf":
                children.setdefault(link.get("srcId"), []).append(link.get("destId"))
        outline = Element("div")
        waiting = [(name, 0) for name, point in points.items() if point.get("type") == "doc"]
        while waiting:
            name, level = waiting.pop()
            if (point := points.pop(name, None)) is None:
                continue
            content = [node for line in point.iterfind("t/p") for node in (*self._runs(line), " ")]
            if Element("li", children=content).text.strip():
                add_item(outline.children, level, "", content)
            waiting += [(child, level + 1) for child in reversed(children.get(name, []))]
        yield outline


def _cropped(drawing: Xml, side: str) -> float:
    share = attribute(drawing, ".//srcRect", side[0]) or attribute(
        drawing, ".//imagedata", f"crop{side}"
    )
    if share.endswith(("%", "f")):
        return float(share[:-1]) / (100 if share[-1] == "%" else 65_536)
    return float(share or 0) / (1 if "." in share else 100_000)


def _points(series: Xml, role: str) -> dict[int, str]:
    code = series.findtext(f"{role}//formatCode")
    points: dict[int, str] = {}
    for point in series.iterfind(f"{role}//pt"):
        text = point.findtext("v", "")
        if code and text.replace(".", "", 1).lstrip("-").isdecimal():
            text = displayed(float(text), code)
        points.setdefault(number(point.get("idx")), text)
    return points
