"""Word's styles, and the automatic numbers of its lists and headings."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element as Xml

from rag.parsing.building import CHECKED, UNCHECKED, symbol, written_number
from rag.parsing.office.package import attribute, is_true, number

_LEVELS = range(9)
_NUMBER_STYLES = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_ALPHABETS = {
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "russianLower": "абвгдежзиклмнопрстуфхцчшщыэюя",
    "russianUpper": "АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЫЭЮЯ",
}


class Styles:
    def __init__(self, xml: Xml) -> None:
        self._styles = {style.get("styleId", ""): style for style in xml.iter("style")}

    def chain(self, style_id: str) -> Iterator[Xml]:
        """A style, and then those that it is based on."""
        seen = set()
        while style_id in self._styles and style_id not in seen:
            seen.add(style_id)
            yield self._styles[style_id]
            style_id = attribute(self._styles[style_id], "basedOn")

    def name(self, style_id: str) -> str:
        """Word stores the English name of a built-in style, whatever its user sees."""
        names = (attribute(style, "name") for style in self.chain(style_id))
        return next(names, style_id).lower()

    def heading_level(self, paragraph: Xml) -> int:
        """From 1, or 0 for body text."""
        for holder in (paragraph, *self.chain(attribute(paragraph, "pPr/pStyle"))):
            if level := attribute(holder, "pPr/outlineLvl"):
                return (number(level) + 1) % 10
            if named := re.fullmatch(r"heading ?([1-9])", attribute(holder, "name").lower()):
                return int(named[1])
        return 0


class Label(NamedTuple):
    level: int  # higher for a deeper item
    text: str  # empty for a bullet


class Numbering:
    """Counts the numbered paragraphs of a document, which must be given in order."""

    def __init__(self, xml: Xml, styles: Styles) -> None:
        self._styles = styles
        self._lists = {each.get("numId"): each for each in xml.iterfind("num")}
        self._schemes = {each.get("abstractNumId"): each for each in xml.iterfind("abstractNum")}
        # Lists with the same scheme share their counts, unless one says where it starts.
        self._counts: dict[Xml, dict[int, int]] = {}
        self._started: set[tuple[str, int]] = set()

    def count(self, paragraph: Xml) -> Label | None:
        holders = [paragraph, *self._styles.chain(attribute(paragraph, "pPr/pStyle"))]
        list_id = _first(holders, "pPr/numPr/numId")
        scheme = self._scheme(list_id)
        if scheme is None:
            return None
        levels = [self._level(list_id, scheme, depth) for depth in _LEVELS]
        linked = [attribute(level, "pStyle") for level in levels]
        by_style = (linked.index(name) for h in holders if (name := h.get("styleId")) in linked)
        depth = number(_first([paragraph], "pPr/numPr/ilvl"), next(by_style, -1))
        depth = min(depth if depth >= 0 else abs(number(_first(holders, "pPr/numPr/ilvl"))), 8)
        counts = self._counts.setdefault(scheme, {})
        self._advance(counts, list_id, levels, depth)
        level = levels[depth]
        indent = number(attribute(level, "pPr/ind", "left") or attribute(level, "pPr/ind", "start"))
        if attribute(level, "numFmt") == "bullet":
            return Label(indent + depth, _box(level))

        def write(mark: re.Match[str]) -> str:
            above = int(mark[1]) - 1
            style = attribute(levels[above], "numFmt") if level.find("isLgl") is None else ""
            return write_number(counts.get(above, 1), style)

        text = re.sub("%([1-9])", write, attribute(level, "lvlText")).strip()
        return Label(indent + depth, text) if text else None

    def _advance(self, counts: dict[int, int], list_id: str, levels: list[Xml], depth: int) -> None:
        for above in range(depth + 1):
            start = attribute(self._lists[list_id], f"lvlOverride[@ilvl='{above}']/startOverride")
            restarts = start and above == depth and (list_id, above) not in self._started
            if restarts or above not in counts:
                counts[above] = number(start or attribute(levels[above], "start"))
                self._started.add((list_id, above))
            elif above == depth:
                counts[above] += 1
        for below in _LEVELS[depth + 1 :]:
            if depth < number(attribute(levels[below], "lvlRestart"), below):
                counts.pop(below, None)

    def _scheme(self, list_id: str) -> Xml | None:
        if list_id not in self._lists:
            return None
        scheme = self._schemes.get(attribute(self._lists[list_id], "abstractNumId"))
        if scheme is not None and (link := attribute(scheme, "numStyleLink")):
            shared = (
                each for each in self._schemes.values() if attribute(each, "styleLink") == link
            )
            return next(shared, scheme)
        return scheme

    def _level(self, list_id: str, scheme: Xml, depth: int) -> Xml:
        own = self._lists[list_id].findall(f"lvlOverride[@ilvl='{depth}']/lvl")
        return [*own, *scheme.findall(f"lvl[@ilvl='{depth}']"), Xml("lvl")][0]


def is_set(holders: list[Xml], path: str) -> bool:
    """Whether a switch such as bold is on, by the first of `holders` that has it."""
    for holder in holders:
        if (switch := holder.find(path)) is not None:
            return is_true(switch.get("val", "1"))
    return False


def write_number(count: int, style: str) -> str:
    if style == "none":
        return ""
    if style == "decimalZero":
        return f"{count:02}"
    if (
        style.startswith(("chinese", "japanese", "taiwanese", "ideographDigital"))
        and 0 < count < 100
    ):
        tens, ones = (" 一二三四五六七八九"[digit].strip() for digit in divmod(count, 10))
        return f"{tens.removeprefix('一')}{'十' if tens else ''}{ones}"
    alphabet = _ALPHABETS.get(style.removesuffix("Chinese"), "")
    if 0 < count <= len(alphabet):
        return alphabet[count - 1]
    return written_number(count, _NUMBER_STYLES.get(style, "1"))


def _first(holders: list[Xml], path: str) -> str:
    return next(filter(None, (attribute(holder, path) for holder in holders)), "")


def _box(level: Xml) -> str:
    """A bullet is part of the text only if it is a check box."""
    bullet, font = attribute(level, "lvlText")[:1], attribute(level, "rPr/rFonts", "ascii")
    if bullet and "dings" in font:
        bullet = symbol(bullet, font)
    return bullet if bullet in (CHECKED, UNCHECKED, "☑") else ""
