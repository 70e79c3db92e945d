"""Reads the YAML or TOML front matter of a Markdown file, even when it is malformed."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import yaml

from rag.pages.page import Status
from rag.pages.status import named_status
from rag.parsing.errors import SkipPageError

_FENCED = re.compile(
    r"\s*+(?:-{3,}(?:ya?ml)?[ \t]*\n(?P<yaml>.*?)^(?:-{3,}|\.\.\.)"
    r"|\+\+\+[ \t]*\n(?P<toml>.*?)^\+\+\+)"
    r"[ \t]*$",
    re.DOTALL | re.MULTILINE,
)
_UNCLOSED = re.compile(r"\s*+---[ \t]*\n((?:[\w-]++ ?:.*\n?(?:[ \t-].*\n?)*+)++)")
_FIELD = re.compile(r"^[ \t]*+([\w-]++)[ \t]*+[:=][ \t]*+(.*)$", re.MULTILINE)
_PROSE = re.compile(r"^(?![\s#\[\]-]|[\w\"' .-]{1,40}[:=]|$)|^\n#+ .*\n\n", re.MULTILINE)
_MAX_YAML_LENGTH = 50_000
_YES = ("true", "yes", "on", "1")
_NO = ("false", "no", "off", "0")
_DATE_KEYS = ("last_modified_at", "last_updated", "lastupdated", "lastmod", "updated", "modified")


def split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """The fields, with lower-case keys and all values as text, and the rest of the file."""
    head = ""
    if match := _FENCED.match(text):
        head = match["yaml"] or match["toml"] or ""
        if _is_front_matter(head):
            return _fields(head), text[match.end() :]
    if match := _UNCLOSED.match(text):
        # Its end is unclear, so use both readings: a draft flag in either skips the page.
        return _fields(head) | _fields(match[1]), text[match.end() :]
    return {}, text


def _is_front_matter(head: str) -> bool:
    """False for prose between two "---" lines, or after front matter that was never closed."""
    if not head.strip() or ("\n\n" not in head.strip() and _FIELD.search(head)):
        return not head.startswith("\n") or not _PROSE.search(head)
    return bool(_FIELD.search(head)) and not _PROSE.search(head)


def _fields(head: str) -> dict[str, Any]:
    if len(head) <= _MAX_YAML_LENGTH:
        with suppress(yaml.YAMLError, RecursionError):
            # The base loader builds only strings, lists and mappings.
            fields = yaml.load(head, yaml.BaseLoader)
            if isinstance(fields, dict):
                return {key.lower(): value for key, value in fields.items()}
    return {
        key.lower(): value.partition(" #")[0].strip().strip("\"'")
        for key, value in reversed(_FIELD.findall(head))
    }


def text_field(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    return value.encode(errors="replace").decode().strip() if isinstance(value, str) else ""


def is_yes(fields: dict[str, Any], key: str) -> bool:
    return text_field(fields, key).lower() in _YES


def skip_if_unpublished(fields: dict[str, Any]) -> None:
    if is_yes(fields, "draft") or text_field(fields, "status").lower() == "draft":
        raise SkipPageError("it is marked as a draft")
    for key in ("publish", "published"):
        if text_field(fields, key).lower() in _NO:
            raise SkipPageError(f"it is marked {key}: false")


def aliases(fields: dict[str, Any]) -> tuple[str, ...]:
    return _names(fields, "aliases", "alias", "redirect_from")


def owners(fields: dict[str, Any]) -> tuple[str, ...]:
    return _names(fields, "owner", "owners", "owner_slack", "maintainer", "maintainers")


def _names(fields: dict[str, Any], *keys: str) -> tuple[str, ...]:
    found: list[str] = []
    for key in keys:
        value = fields.get(key)
        listed = (
            value if isinstance(value, list) else text_field(fields, key).strip("[]").split(",")
        )
        found += [name.strip(" \"'") for name in listed if isinstance(name, str)]
    return tuple(name.encode(errors="replace").decode() for name in found if name)


def status(fields: dict[str, Any]) -> Status | None:
    """As in `status: deprecated` or `archived: true`. A tag may name the page's topic instead."""
    flags = [key for key in fields if text_field(fields, key).lower() in _YES]
    return next(filter(None, map(named_status, [text_field(fields, "status"), *flags])), None)


def modified_at(fields: dict[str, Any]) -> float | None:
    return next(filter(None, (parse_time(text_field(fields, key)) for key in _DATE_KEYS)), None)


def parse_time(text: str) -> float | None:
    """An ISO 8601 date or time, as seconds since the epoch. UTC unless it says otherwise."""
    try:
        moment = datetime.fromisoformat(text)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except ValueError:
        return None
