"""Shortcodes such as `:warning:` and `:material-check:`, which a wiki's site draws as icons."""

import re

from rich.emoji import Emoji

from rag.parsing.tree import Element, name_set

_CODE = name_set("code kbd pre samp tt")
_SHORTCODE = re.compile(r"(?<![\w:]):([a-z0-9_+-]{1,60}):(?!\w)(\{ ?[.#][^{}]{0,100}\})?")
_ICON_SET = re.compile(r"(?:material|fontawesome-(?:solid|regular|brands)|octicons|simple)-(.+)")
# In a table, a tick or a cross is the whole answer. Other icons only decorate.
_MARKS = {"check": "✓", "close": "✗", "xmark": "✗", "x": "✗", "alert": "⚠"}


def draw_icons(element: Element) -> None:
    """An unknown code stays, since it may name an emoji of the team's own."""
    for number, child in enumerate(element.children):
        if isinstance(child, str):
            element.children[number] = with_icons(child)
        elif child.tag not in _CODE:
            draw_icons(child)


def with_icons(text: str) -> str:
    return _SHORTCODE.sub(_icon, text)


def _icon(found: re.Match[str]) -> str:
    if named := _ICON_SET.fullmatch(found[1]):
        return _MARKS.get(named[1].removeprefix("circle-").partition("-")[0], "")
    code = f":{found[1]}:"
    return found[0] if Emoji.replace(code) == code else Emoji.replace(code)
