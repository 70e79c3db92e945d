"""The content of a Word paragraph: text, links, fields, check boxes, drawings and note marks."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element as Xml

from rag.parsing.building import CHECKED, UNCHECKED, raised, styled, symbol
from rag.parsing.office.drawings import Drawings
from rag.parsing.office.equations import equation
from rag.parsing.office.package import attribute, is_true, number
from rag.parsing.office.word_styles import Styles, is_set
from rag.parsing.tree import Element, Node

_CHARACTERS = {"tab": " ", "ptab": " ", "noBreakHyphen": "-"}
_CODE_STYLES = ("verbatim char", "html code", "code char", "inline code")


@dataclass
class _Field:
    """A field is its instruction and then its result. Either can span runs and paragraphs."""

    instruction: str = ""
    in_result: bool = False

    @property
    def is_shown(self) -> bool:
        return self.in_result and not re.match(r"\s*(?:TOC|INDEX)\b", self.instruction)

    @property
    def href(self) -> str:
        link = re.match(r'\s*HYPERLINK\s+"([^"]+)"', self.instruction)
        return link[1] if link else ""


class Runs:
    """Reads the paragraphs of one part, in order. `floating` collects what stands beside the
    text and not in it: text boxes as XML, charts and diagrams as elements."""

    def __init__(self, styles: Styles, drawings: Drawings, mark_note: Callable[[Xml], str]) -> None:
        self._styles = styles
        self._drawings = drawings
        self._mark_note = mark_note
        self._fields: list[_Field] = []
        self.floating: list[Xml | Element] = []

    def read(self, parent: Xml, style_id: str) -> Iterator[Node]:
        for child in parent:
            if child.tag == "r":
                yield from self._run(child, style_id)
            elif child.tag == "sdt":
                yield from self.read(control_content(child), style_id)
            elif child.tag == "hyperlink":
                href = self._drawings.package.target(self._drawings.part, child.get("r:id"))
                if href and child.get("anchor"):
                    href += f"#{child.get('anchor')}"
                yield Element("a", {"href": href}, list(self.read(child, style_id)))
            elif child.tag == "oMath":
                yield equation(child)
            elif child.tag not in ("pPr", "del", "moveFrom"):
                yield from self.read(child, style_id)

    def _run(self, run: Xml, style_id: str) -> Iterator[Node]:
        run_style = attribute(run, "rPr/rStyle")
        own = [run, *self._styles.chain(run_style)]
        inherited = [*own, *self._styles.chain(style_id)]
        is_hidden = is_set(inherited, "rPr/vanish")
        is_raised = any(attribute(each, "rPr/vertAlign") == "superscript" for each in own)
        font = attribute(run, "rPr/rFonts", "ascii")
        nodes: list[Node] = []
        for child in run:
            if child.tag == "fldChar":
                nodes += self._field_mark(child)
            elif child.tag == "instrText" and self._fields:
                self._fields[-1].instruction += child.text or ""
            elif not is_hidden and all(field.is_shown for field in self._fields):
                nodes += self._content(child, font, is_raised=is_raised)
        if is_hidden or not nodes:
            return
        nodes = styled(
            nodes,
            code=self._styles.name(run_style) in _CODE_STYLES,
            b=is_set(own, "rPr/b"),
            i=is_set(own, "rPr/i"),
            s=is_set(inherited, "rPr/strike") or is_set(inherited, "rPr/dstrike"),
        )
        href = self._fields[-1].href if self._fields else ""
        yield from [Element("a", {"href": href}, nodes)] if href else nodes

    def _content(self, child: Xml, font: str, *, is_raised: bool) -> Iterator[Node]:
        match child.tag:
            case "t":
                text = child.text or ""
                if "dings" in font or font == "Symbol":
                    pattern = "[!-\xff\uf021-\uf0ff]"
                    text = re.sub(pattern, lambda found: symbol(found[0], font), text)
                yield raised(text) if is_raised else text
            case "sym":
                yield symbol(chr(int(child.get("char", "20"), 16)), child.get("font", ""))
            case "br" | "cr":
                yield Element("br")
            case "footnoteReference" | "endnoteReference":
                yield self._mark_note(child)
            case "ruby":
                yield "".join(text.text or "" for text in child.iterfind("rubyBase//t"))
            case "drawing" | "pict" | "object":
                yield from self._drawing(child)
            case tag if tag in _CHARACTERS:
                yield _CHARACTERS[tag]

    def _drawing(self, drawing: Xml) -> Iterator[Node]:
        if is_true(attribute(drawing, "*/docPr", "hidden")):
            return
        inner = set(drawing.iterfind(".//txbxContent//*"))
        boxes = [box for box in drawing.iter("txbxContent") if box not in inner]
        self.floating += boxes or self._drawings.graphic(drawing)
        if drawing.find(".//OLEObject") is not None or drawing.find("control") is not None:
            self._drawings.omitted.add("embedded file")
        elif any(each.tag in ("blip", "imagedata") for each in set(drawing.iter()) - inner):
            yield self._drawings.picture(drawing)
        yield from (f" {art.get('string', '')} " for art in drawing.iter("textpath"))

    def _field_mark(self, mark: Xml) -> Iterator[str]:
        kind = mark.get("fldCharType")
        if kind == "begin":
            if all(field.is_shown for field in self._fields):
                yield from _form_value(mark)
            self._fields.append(_Field())
        elif self._fields and kind == "separate":
            self._fields[-1].in_result = True
        elif self._fields:
            self._fields.pop()


def control_content(control: Xml) -> Xml:
    """What a content control shows, without a prompt to fill it in or a table of contents."""
    content = control.find("sdtContent")
    is_contents = attribute(control, "sdtPr/docPartObj/docPartGallery") == "Table of Contents"
    if content is None or is_contents:
        return Xml("sdtContent")
    texts = list(content.iter("t"))
    if control.find("sdtPr/checkbox") is not None:
        # Its glyph may be any character of any font, so go by its state.
        for run in content.iter("r"):
            run.clear()
        state = CHECKED if is_set([control], "sdtPr/checkbox/checked") else UNCHECKED
        for run in list(content.iter("r"))[:1]:
            run.append(text := Xml("t"))
            text.text = f" {state} "
    elif is_set([control], "sdtPr/showingPlcHdr"):
        for text in texts:
            text.text = ""
    return content


def _form_value(mark: Xml) -> Iterator[str]:
    """The older check boxes and drop-down lists have their value here, and no result."""
    if (box := mark.find("ffData/checkBox")) is not None:
        state = "checked" if box.find("checked") is not None else "default"
        yield f" {CHECKED if is_set([box], state) else UNCHECKED} "
    elif (choices := mark.find("ffData/ddList")) is not None:
        chosen = number(attribute(choices, "result") or attribute(choices, "default"))
        yield from (each.get("val", "") for each in choices.findall("listEntry")[chosen:][:1])
