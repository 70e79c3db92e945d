"""PowerPoint files. Each slide that is shown becomes a section, which ends in its notes."""

from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element as Xml

from rag.parsing.errors import SkipPageError
from rag.parsing.office.drawings import Drawings
from rag.parsing.office.package import Package, attribute, is_true, number
from rag.parsing.tree import Document, Element, Node

_TITLES = ("title", "ctrTitle")
_ON_EVERY_SLIDE = ("dt", "ftr", "hdr", "sldNum", "sldImg")


class _Shape(NamedTuple):
    xml: Xml
    start: tuple[int, int]  # left and top
    end: tuple[int, int]


def read_powerpoint(package: Package) -> Document:
    presentation = package.xml(package.main)
    if presentation.tag != "presentation":
        raise SkipPageError("it is not a PowerPoint presentation")
    size = [number(attribute(presentation, "sldSz", side), 10**9) for side in ("cx", "cy")]
    document = Document(Element("div"))
    for count, listed in enumerate(presentation.iterfind("sldIdLst/sldId"), 1):
        part = package.target(package.main, listed.get("r:id"))
        slide = package.xml(part)
        if slide.tag != "sld":
            document.omitted.add(f"slide {count}, which is damaged")
        elif is_true(slide.get("show", "1")):
            reader = _Slide(Drawings(package, part, document.omitted))
            document.root.children += reader.read(slide, count, size)
    return document


class _Slide:
    def __init__(self, drawings: Drawings) -> None:
        self._drawings = drawings
        package = drawings.package
        layout = package.related(drawings.part, "slideLayout")
        self._layout = package.xml(layout)
        self._master = package.xml(package.related(layout, "slideMaster"))

    def read(self, slide: Xml, count: int, size: list[int]) -> list[Node]:
        shapes = [
            shape
            for shape in self._shapes(slide.findall("cSld/spTree/*"))
            # What was dragged off the slide is not shown.
            if all(shape.end[axis] >= 0 and shape.start[axis] < size[axis] for axis in (0, 1))
        ]
        title = next((shape for shape in shapes if _role(shape.xml) in _TITLES), None)
        body = [
            node
            for shape in _in_reading_order([shape for shape in shapes if shape is not title])
            for node in self._content(shape.xml)
        ]
        heading = self._drawings.text(title.xml) if title else []
        is_cover = count == 1 and heading and title and _role(title.xml) == "ctrTitle"
        body += self._notes()
        if not (heading or body):
            return []
        return [Element("h1" if is_cover else "h2", {}, heading or [f"Slide {count}"]), *body]

    def _shapes(self, elements: list[Xml]) -> Iterator[_Shape]:
        for element in elements:
            if element.tag not in ("sp", "pic", "graphicFrame", "grpSp"):
                continue
            if (
                is_true(attribute(element, "*/cNvPr", "hidden"))
                or _role(element) in _ON_EVERY_SLIDE
            ):
                continue
            holders = [element, *self._inherited(element)]
            frames = [f for each in holders for p in ("xfrm", "*/xfrm") for f in each.findall(p)]
            frame = frames[0] if frames else Xml("xfrm")
            left, top = (number(attribute(frame, "off", axis)) for axis in ("x", "y"))
            width, height = (number(attribute(frame, "ext", axis)) for axis in ("cx", "cy"))
            yield _Shape(element, (left, top), (left + width, top + height))

    def _inherited(self, shape: Xml) -> list[Xml]:
        """A placeholder takes its position and its bullets from the layout and the master."""
        if not (role := _role(shape)):
            return []
        index = attribute(shape, "*/nvPr/ph", "idx")
        return [
            *(e for e in self._layout.iter("sp") if _role(e) and _index(e) == index),
            *(e for e in self._master.iter("sp") if _role(e) == role),
        ]

    def _content(self, shape: Xml) -> list[Node]:
        if shape.tag == "grpSp":
            members = _in_reading_order(list(self._shapes(list(shape))))
            return [node for member in members for node in self._content(member.xml)]
        if shape.tag == "graphicFrame":
            return [*self._drawings.graphic(shape)]
        if shape.tag == "pic":
            for medium in ("video", "audio"):
                if shape.find(f".//{medium}File") is not None:
                    self._drawings.omitted.add(medium)
            return [Element("p", children=[self._drawings.picture(shape)])]
        holders = [shape, *self._inherited(shape)]
        is_plain = any(each.find("txBody/lstStyle/lvl1pPr/buNone") is not None for each in holders)
        return self._drawings.text(shape, bulleted=_role(shape) == "body" and not is_plain)

    def _notes(self) -> Iterator[Node]:
        package = self._drawings.package
        part = package.related(self._drawings.part, "notesSlide")
        for shape in package.xml(part).iter("sp"):
            if _role(shape) not in _ON_EVERY_SLIDE:
                yield from Drawings(package, part, self._drawings.omitted).text(shape)


def _role(shape: Xml) -> str:
    placeholder = shape.find("*/nvPr/ph")
    return "" if placeholder is None else placeholder.get("type", "body").replace("obj", "body")


def _index(shape: Xml) -> str:
    return attribute(shape, "*/nvPr/ph", "idx")


def _in_reading_order(shapes: list[_Shape]) -> list[_Shape]:
    """Row by row, except that columns of text are read one after the other, under their labels."""
    columns, rows = _split(shapes, 0), _split(shapes, 1)
    has_prose = any(len(shape.xml.findall("txBody/p")) > 1 for shape in shapes)
    if len(columns) > 1 and (has_prose or len(rows) < 3 or len(columns) > len(rows)):
        return [shape for column in columns for shape in _in_reading_order(column)]
    if len(rows) == 1:
        return sorted(shapes, key=lambda shape: shape.start[::-1])
    # Rows that share their columns belong together, if something wider stands above or below.
    groups = rows[:1]
    for row in rows[1:]:
        count = len(_split(row, 0))
        shared = count == len(_split(groups[-1], 0)) == len(_split(groups[-1] + row, 0)) > 1
        if shared and len(columns) == 1:
            groups[-1] = groups[-1] + row
        else:
            groups.append(row)
    return [shape for group in groups for shape in _in_reading_order(group)]


def _split(shapes: list[_Shape], axis: int) -> list[list[_Shape]]:
    """Groups that do not overlap along an axis. The rim of a shape, where no text is, may."""
    groups: list[list[_Shape]] = []
    reached = 0.0
    for shape in sorted(shapes, key=lambda shape: shape.start[axis]):
        rim = (shape.end[axis] - shape.start[axis]) / 20
        if not groups or shape.start[axis] + rim > reached:
            groups.append([])
            reached = shape.start[axis]
        groups[-1].append(shape)
        reached = max(reached, shape.end[axis] - rim)
    return groups
