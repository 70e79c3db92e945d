"""AsciiDoc's sections, paragraphs, lists and delimited blocks."""

import re
import textwrap
from collections import deque
from collections.abc import Iterable

from rag.parsing.asciidoc.inline import attribute_list, image, inline
from rag.parsing.asciidoc.preprocessing import ENTRY, VERBATIM, Preprocessor
from rag.parsing.asciidoc.tables import read_table
from rag.parsing.building import CHECKED, UNCHECKED, add_item, written_number
from rag.parsing.tree import Document, Element, Node

_HEADING = re.compile(r"(={1,6}|#{1,6}) +(\S.*)")
_UNDERLINES = "=-~^+"
_DELIMITER = re.compile(r"([-.+=*_])\1{3,}|--|[|,:!]={3,}|```[^`]*")
_OPTIONS = re.compile(r"\[(?![\s\[])([^\[\]]*+)\]|\[\[([\w:][^\[\],]*+)(?:,[^\[\]]*+)?\]\]")
_MACRO = re.compile(r"(image|video|audio|toc)::([^\[]*+)\[(.*)\]")
_ITEM = re.compile(
    r"\s*+(?:(?P<mark>\*{1,5}|-|\.{1,5}|\d{1,4}\.|[a-z]\.|<(?:\d{1,2}|\.)>) +(?P<text>\S.*)"
    r"|(?P<term>\S.{0,300}?)(?P<colons>:{2,4}|;;)(?: +(?P<meaning>.*))?)"
)
_ADMONITIONS = ("NOTE", "TIP", "IMPORTANT", "WARNING", "CAUTION")
_NUMBER_STYLES = {"loweralpha": "a", "upperalpha": "A", "lowerroman": "i", "upperroman": "I"}
_CALLOUT = re.compile(r"(?: (?://|#|--|;;))?(?: ?<(?:\d{1,2}|\.)>)+$", re.MULTILINE)

Lines = deque[str]


def read_asciidoc(text: str) -> Document:
    document = Document(Element("div"))
    reader = _Reader(document.omitted)
    document.root.children = reader.blocks(Preprocessor(document.omitted).lines(text))
    for element in document.root.descendants():
        folder = reader.settings.get("imagesdir", "").rstrip("/")
        if element.tag == "img" and folder and not re.match(r"/|\w+:", element.get("src")):
            element.attributes["src"] = f"{folder}/{element.get('src')}"
        if element.tag == "a" and not element.children:
            target = element.get("href").lstrip("#")
            element.children.append(reader.titles.get(target, target))
    return document


class _Reader:
    def __init__(self, omitted: set[str]) -> None:
        self.titles: dict[str, str] = {}  # by anchor
        self._omitted = omitted
        self.settings = {"idprefix": "_", "idseparator": "_"}
        self._section_numbers: list[int] = []

    def blocks(self, source: Iterable[str]) -> list[Node]:
        lines = deque(source)
        blocks: list[Node] = []
        while lines:
            blocks += self._block(lines)
        return blocks

    def _block(self, lines: Lines) -> list[Node]:
        """The next block, with the lines above it that give its options and its title."""
        options: dict[str, str] = {}
        while lines and self._take_metadata(lines[0], options):
            lines.popleft()
        if not lines:
            return []
        first = options.get("0", "")
        style = re.split("[#.%]", first)[0]
        if anchor := re.search(r"#([^#.%]+)", first):
            options["id"] = anchor[1]
        if heading := self._heading(lines, options):
            return [heading]
        content = self._content(lines, style, options)
        title = inline(options["title"]) if "title" in options else []
        if "id" in options and title:
            self.titles[options["id"]] = options["title"]
        if "%collapsible" in first:
            return [Element("details", children=[Element("summary", children=title), *content])]
        if style in _ADMONITIONS:
            title = [f"{style.capitalize()}: ", *title]
        if style in ("quote", "verse") and options.get("1"):
            content.append(Element("p", children=[f"— {options['1']}"]))
        return [] if style == "comment" else [Element("dt", children=title), *content]

    def _take_metadata(self, line: str, options: dict[str, str]) -> bool:
        if entry := ENTRY.fullmatch(line):
            self.settings[entry[2]] = entry[4] or ""
            if entry[1]:
                del self.settings[entry[2]]
        elif found := _OPTIONS.fullmatch(line):
            options.update({"id": found[2]} if found[2] else attribute_list(found[1]))
        elif re.match(r"\.\.?[^\s.]", line):
            options["title"] = line[1:]
        else:
            return line in ("", "+", "<<<", "'''", "---", "***")
        return True

    def _heading(self, lines: Lines, options: dict[str, str]) -> Element | None:
        text, under = lines[0], lines[1] if len(lines) > 1 else ""
        is_underlined = len(set(under)) == 1 and under[0] in _UNDERLINES and len(under) > 2
        if marked := _HEADING.fullmatch(text):
            level, text = len(marked[1]), marked[2].removesuffix(f" {marked[1]}")
        elif is_underlined and abs(len(text) - len(under)) < 2 and text[0].isalnum():
            level = _UNDERLINES.index(under[0]) + 1
            lines.popleft()
        else:
            return None
        lines.popleft()
        heading = Element(f"h{level}", children=inline(text))
        own = re.search(r"\[\[([\w:.-]+)[^\[\]]*\]\]$", text)
        anchor = options.get("id") or (own[1] if own else self._anchor(heading.text))
        self.titles[anchor] = heading.text
        heading.attributes["id"] = anchor
        is_numbered = not {"sectnums", "numbered"}.isdisjoint(self.settings)
        is_special = re.match("[a-z]", options.get("0", ""))  # a preface, an appendix
        deepest = self.settings.get("sectnumlevels", "3")
        if is_numbered and not is_special and "1" <= str(level - 1) <= deepest:
            numbers = self._section_numbers = [*self._section_numbers, *[0] * level][: level - 1]
            numbers[-1] += 1
            heading.children.insert(0, "".join(f"{number}." for number in numbers) + " ")
        return heading

    def _anchor(self, title: str) -> str:
        separator = self.settings.get("idseparator", "")
        words = re.split(r"[ .-]+", re.sub(r"[^\w .-]", "", title.lower()).strip(" .-"))
        anchor = base = self.settings.get("idprefix", "") + separator.join(words)
        count = 1
        while anchor in self.titles:
            count += 1
            anchor = f"{base}{separator}{count}"
        return anchor

    def _content(self, lines: Lines, style: str, options: dict[str, str]) -> list[Node]:
        if _DELIMITER.fullmatch(lines[0]):
            return self._delimited(lines, style, options)
        if macro := _MACRO.fullmatch(lines[0]):
            lines.popleft()
            if macro[1] in ("video", "audio"):
                self._omitted.add(macro[1])
            return (
                [Element("p", children=[image(macro[2], macro[3])])] if macro[1] == "image" else []
            )
        is_code = style in ("source", "listing", "literal")
        if _ITEM.fullmatch(lines[0]) and not is_code:
            return self._list(lines, style, options)
        text = _paragraph(lines, lines.popleft(), in_list=False)
        if is_code or text[0].isspace():
            return [_listing(textwrap.dedent(text), options.get("1", ""))]
        label, _, rest = text.partition(": ")
        if label in _ADMONITIONS:
            lead = Element("b", children=[f"{label.capitalize()}:"])
            return [Element("p", children=[lead, " ", *inline(rest)])]
        if style == "verse" or "hardbreaks" in options.get("0", ""):
            text = text.replace("\n", " +\n")
        return [Element("p", children=inline(text))]

    def _delimited(self, lines: Lines, style: str, options: dict[str, str]) -> list[Node]:
        opening = lines.popleft()
        closing = "```" if opening[0] == "`" else opening
        inside = []
        while lines and (line := lines.popleft()) != closing:
            inside.append(line)
        if opening[0] in "|,:!":
            return [*read_table(inside, opening[0], options, self.blocks)]
        if opening[0] == "+" and style not in ("stem", "latexmath", "asciimath"):
            from rag.parsing.readers import read_html

            return [read_html("\n".join(inside))]
        if VERBATIM.fullmatch(closing) or style in ("source", "listing", "literal"):
            return [_listing("\n".join(inside), opening[len(closing) :] or options.get("1", ""))]
        return self.blocks(inside)

    def _list(self, lines: Lines, style: str, options: dict[str, str]) -> list[Node]:
        """A new kind of marker starts a nested list, and a known one returns to its list."""
        blocks: list[Node] = []
        counts: dict[str, int] = {}
        while lines and (item := _ITEM.fullmatch(lines[0])):
            lines.popleft()
            mark = item["mark"] or item["colons"]
            kind = re.sub(r"^[a-z]", "a", re.sub(r"\d+", "1", mark))
            if kind not in counts:
                start = re.match(r"\d{1,4}", ("" if counts else options.get("start", "")) or mark)
                counts[kind] = int(start[0]) - 1 if start else 0
            level = list(counts).index(kind)
            counts = dict(list(counts.items())[: level + 1])
            counts[kind] += 1
            label = ""
            if kind.endswith((".", ">")):
                usual = "a" if kind == "a." else "1aiAI"[len(kind) - 1] if kind[0] == "." else "1"
                own = None if level else _NUMBER_STYLES.get(style)
                label = f"{written_number(counts[kind], own or usual)}."
            element = add_item(blocks, level, label, _item_text(item, lines))
            while lines and lines[0] == "+":
                element.children += self._block(lines)
            while len(lines) > 1 and not lines[0] and (not lines[1] or _ITEM.fullmatch(lines[1])):
                lines.popleft()
        return blocks


def _item_text(item: re.Match[str], lines: Lines) -> list[Node]:
    if item["term"]:
        while lines and not lines[0] and not item["meaning"]:
            lines.popleft()
        meaning = _paragraph(lines, item["meaning"] or "", in_list=True)
        return [Element("b", children=inline(item["term"])), ": ", *inline(meaning)]
    text = re.sub(r"^\[[x*]\] ", f"{CHECKED} ", re.sub(r"^\[ \] ", f"{UNCHECKED} ", item["text"]))
    return inline(_paragraph(lines, text, in_list=True))


def _paragraph(lines: Lines, first: str, *, in_list: bool) -> str:
    taken = [first]
    while lines and (line := lines[0]) not in ("", "+"):
        ends_item = in_list and (_ITEM.fullmatch(line) or _HEADING.fullmatch(line))
        if ends_item or _DELIMITER.fullmatch(line) or _OPTIONS.fullmatch(line):
            break
        taken.append(lines.popleft())
    return "\n".join(taken)


def _listing(code: str, language: str) -> Element:
    """Without its callouts, so that the code can be run as it is quoted."""
    return Element("pre", {"class": f"language-{language.strip()}"}, [_CALLOUT.sub("", code)])
