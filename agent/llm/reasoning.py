"""Removing reasoning blocks, such as <think>...</think>, from a model's text."""

import re

_TAG = re.compile(r"<(/?)(?:think|thinking|thought|reasoning)>|\[(/?)THINK\]", re.IGNORECASE)


def without_reasoning(text: str) -> str:
    """An unclosed block runs to the end. A closing tag with no opening tag removes all the text
    before it, since some chat templates put the opening tag into the prompt."""
    kept = ""
    start = 0
    inside = False
    for tag in _TAG.finditer(text):
        closes = bool(tag[1] or tag[2])
        if not inside:
            kept = "" if closes else kept + text[start : tag.start()]
        inside = not closes
        start = tag.end()
    return (kept if inside else kept + text[start:]).lstrip()
