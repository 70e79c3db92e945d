"""Parts of an element tree that the readers of documents share."""

import re
from collections.abc import Iterable

from rag.parsing.tree import HEADINGS, Element, Node

CHECKED, UNCHECKED = "☒", "☐"

_RAISED = str.maketrans("0123456789+-−(),", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁽⁾˒")
_ENDING = re.compile(r"st|nd|rd|th|e|er|re|ème|o|TM|SM|[^\w,()+−-]*")
# Symbol fonts draw these in the place of Latin letters.
_WINGDINGS = {
    **dict.fromkeys("\xa8opqr", UNCHECKED),
    **dict.fromkeys("\xfdx", CHECKED),
    **dict(zip("\xfe\xfc\xfb\xe0\xe8\xdfJL", "☑✓✗→→←☺☹", strict=True)),
}
_WINGDINGS_2 = dict(zip("OPQRST\xa3*", "✗✓☒☑☒☒☐☐", strict=True))
_SYMBOL = dict(
    zip("abdglmpswDSW\xa3\xb3\xb4\xb8\xb9\xbb\xae\xac\xb7", "αβδγλμπσωΔΣΩ≤≥×÷≠≈→←•", strict=True)
)


def raised(text: str) -> str:
    """A superscript as text that cannot be read as part of the figure before it."""
    mark = text.strip()
    if re.fullmatch(r"[\d+−(), -]+", mark):
        return text.translate(_RAISED)
    return text if _ENDING.fullmatch(mark) else text.replace(mark, f"^{mark}")


def symbol(character: str, font: str) -> str:
    """What a symbol font shows for a character, which may be moved to the private use area."""
    code, font = chr(ord(character) & 0xFF), font.lower()
    if re.search("wingdings ?-?2", font):
        return _WINGDINGS_2.get(code, "•")
    if "dings" in font:
        return _WINGDINGS.get(code, "•")
    return _SYMBOL.get(code, code)


def styled(nodes: list[Node], **tags: object) -> list[Node]:
    """Wrap the nodes in each tag whose argument is true, as in `styled(nodes, b=is_bold)`."""
    for tag, applies in tags.items():
        if applies and nodes:
            nodes = [Element(tag, children=nodes)]
    return nodes


def add_item(blocks: list[Node], level: float, label: str, content: Iterable[Node]) -> Element:
    """Add an item to the list that `blocks` ends in, under the last item of a lower level.

    `label` is what stands before the item: nothing for a bullet, else "3." or "(b)".
    """
    while (last := _open_list(blocks)) and float(last.get("level")) < level:
        blocks = last.elements()[-1].children
    number = re.fullmatch(r"(\d{1,8})[.)]?", label)
    tag = "ol" if number else "ul"
    if not (last and last.tag == tag and (not number or _next_number(last) == int(number[1]))):
        last = Element(tag, {"level": str(level), "start": number[1] if number else "1"})
        blocks.append(last)
    item = Element("li", children=[*([f"{label} "] if label and not number else []), *content])
    last.children.append(item)
    return item


def _open_list(blocks: list[Node]) -> Element | None:
    last = blocks[-1] if blocks else ""
    return last if isinstance(last, Element) and last.get("level") else None


def _next_number(numbered: Element) -> int:
    return int(numbered.get("start")) + len(numbered.children)


def demote_chapters(root: Element) -> None:
    """Several first-level headings are chapters, so none of them is the title."""
    headings = [each for each in root.descendants() if each.tag in HEADINGS and each.children]
    if any(heading.tag == "h1" for heading in headings[1:]):
        for heading in headings["title" in headings[0].classes :]:
            heading.tag = f"h{min(int(heading.tag[1]) + 1, 6)}"


def written_number(number: int, style: str) -> str:
    """A list's number in the style that starts with "1", "a", "A", "i" or "I"."""
    if style == "1" or not 0 < number < 4000:
        return str(number)
    if style in "aA":
        return chr(ord(style) + (number - 1) % 26) * ((number + 25) // 26)
    roman = ""
    values = (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1)
    signs = ("M", "CM", "D", "CD", "C", "XC", "L", "XL", "X", "IX", "V", "IV", "I")
    for value, sign in zip(values, signs, strict=True):
        count, number = divmod(number, value)
        roman += sign * count
    return roman if style == "I" else roman.lower()
