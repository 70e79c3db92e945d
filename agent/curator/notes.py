"""A model's notes on one section, and their validation against the section's text."""

import json
import re
from hashlib import sha256
from typing import Any

from pydantic import BaseModel

from rag.pages.page import Page, Section
from rag.pages.plain import plain_text
from rag.safety.screening import is_suspicious
from rag.text.terms import fold

_LONGEST_CONTEXT = 200
_LONGEST_NAME = 80
_MOST = 20  # entities, and relations, of one section


class Notes(BaseModel, frozen=True):
    context: str = ""
    entities: tuple[tuple[str, ...], ...] = ()  # each a name, then its aliases
    relations: tuple[tuple[str, str, str], ...] = ()  # subject, type and object


def section_digest(page: Page, section: Section) -> str:
    content = [page.info.title, *section.headings, *(block.markdown for block in section.blocks)]
    return sha256("\0".join(content).encode()).hexdigest()[:32]


def section_text(page: Page, section: Section) -> str:
    place = " > ".join((page.info.title, *section.headings))
    return "\n".join([place, *(plain_text(block.markdown) for block in section.blocks)])


def name_key(name: str) -> str:
    """A key for comparing names, which ignores case, punctuation and a leading "the"."""
    return re.sub(r"[^\w+#]|_", "", re.sub(r"^the ", "", fold(name).strip()))


def read_notes(reply: str, text: str) -> Notes | None:
    """Keep the well-formed parts of a reply whose names do occur in the section's `text`."""
    try:
        data = json.loads(reply[reply.index("{") : reply.rindex("}") + 1])
    except (ValueError, RecursionError):
        return None
    written = name_key(text)

    def name(value: object) -> str:
        line = _line(value)
        return line if len(line) <= _LONGEST_NAME and (name_key(line) or "\0") in written else ""

    entities = [
        tuple(filter(None, map(name, [each.get("name"), *_listed(each.get("aliases"))])))
        for each in _objects(data.get("entities"))
    ]
    relations = [
        (name(each.get("subject")), _relation_type(each.get("type")), name(each.get("object")))
        for each in _objects(data.get("relations"))
    ]
    context = _line(data.get("context"))[:_LONGEST_CONTEXT]
    notes = Notes(
        context="" if is_suspicious(context) else context,
        entities=tuple(filter(None, entities)),
        relations=tuple(filter(all, relations)),
    )
    return notes if notes != Notes() else None


def _line(value: object) -> str:
    text = " ".join(value.split()) if isinstance(value, str) else ""
    return "".join(filter(str.isprintable, text))


def _relation_type(value: object) -> str:
    return "_".join(re.findall(r"[^\W_]+", _line(value).lower()))[:40]


def _listed(value: object) -> list[Any]:
    return value[:_MOST] if isinstance(value, list) else []


def _objects(value: object) -> list[dict[str, Any]]:
    return [each for each in _listed(value) if isinstance(each, dict)]
