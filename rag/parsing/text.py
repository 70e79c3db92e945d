"""Plain text files. Headings, lists and code are inferred from the layout."""

import re
import textwrap

from rag.parsing.tree import Element, Node

_ITEM = re.compile(r"\s*(?:[-*•◦▪●–\uf0b7\x7f]|(\d{1,3})[.)])\s+(?=\S)")
_RULE = re.compile(r"\s*([=~_*-])\1{2,}\s*")
_MARKED_HEADING = re.compile(r"(#{1,6}) +(\S.*)")


def read_text_page(text: str) -> Element:
    root = Element("div")
    for paragraph in re.split(r"\n(?:[^\S\n]*+\n)++", text):
        lines = paragraph.strip("\n").split("\n")
        marked = _MARKED_HEADING.fullmatch(lines[0])
        if len(lines) > 1 and _RULE.fullmatch(lines[1]) and not _RULE.fullmatch(lines[0]):
            level = 1 + bool(root.children) + ("=" not in lines[1] and bool(root.children))
            root.children.append(Element(f"h{level}", children=[lines[0]]))
            lines = lines[2:]
        elif marked and (len(lines) == 1 or not root.children):
            # Only the first line can be the title.
            level = max(len(marked[1]), 1 + bool(root.children))
            root.children.append(Element(f"h{level}", children=[marked[2]]))
            lines = lines[1:]
        if root.children and lines and all(line.startswith(("    ", "\t")) for line in lines):
            root.children.append(Element("pre", children=[textwrap.dedent("\n".join(lines))]))
        else:
            lines = [line for line in lines if not _RULE.fullmatch(line)]
            root.children += unwrap_lines(lines, margin=max([60, *map(width, lines)]))
    return root


def unwrap_lines(lines: list[str], *, margin: int) -> list[Element]:
    """Paragraphs and lists from lines that were wrapped at about `margin` columns."""
    blocks: list[Element] = []
    current: list[Node] = []
    previous = ""
    for line in lines:
        item = _ITEM.match(line)
        # A line was wrapped if the next word would not have fitted on it.
        next_word = min(width(line.strip().partition(" ")[0]), 20)
        wrapped = bool(previous) and width(previous) + next_word >= 0.85 * margin
        if item:
            tag = "ol" if item[1] else "ul"
            if not blocks or blocks[-1].tag != tag:
                blocks.append(Element(tag, {"start": item[1] or "1"}))
            current = [line[item.end() :]]
            blocks[-1].children.append(Element("li", children=current))
        elif wrapped or (blocks and line.lstrip()[:1].islower() and blocks[-1].tag != "p"):
            is_hyphenated = re.search(r"\w-$", previous[-2:])
            current.append(line.lstrip() if is_hyphenated else f"\n{line}")
        elif blocks and blocks[-1].tag == "p" and not previous.endswith((".", "。", "!", "?")):
            current += [Element("br"), line]
        else:
            current = [line]
            blocks.append(Element("p", children=current))
        previous = line.rstrip()
    return blocks


def width(line: str) -> int:
    """Approximate display width in columns: East Asian characters take two."""
    return len(line) if line.isascii() else sum(1 + (character > "\u2e7f") for character in line)
