"""The bot's messages. Each folder in locales/ is a language, and English is the fallback."""

import re
from functools import cache
from pathlib import Path

import yaml

from rag.text.language import guess_language

_FOLDER = Path(__file__).with_name("locales")
_MARKUP = re.compile(r"[\\`*\[\]<>|~]|(?<!\w)_|_(?!\w)|&(?=#?\w+;)|^[#+=-]|(?<=\d)[.)](?= )", re.M)
_EMPTY_ITEM = re.compile(r"^(\d+)([.)])$", re.M)  # "1." alone on a line starts a list


@cache
def languages() -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    for file in sorted(_FOLDER.glob("*/*.yaml")):
        found.setdefault(file.parent.name, {}).update(yaml.safe_load(file.read_text("utf-8")))
    return found


def text(key: str, language: str, /, **values: object) -> str:
    template = languages().get(language, {}).get(key) or languages()["en"][key]
    return template.format(**values).strip()


def markdown(key: str, language: str, /, **values: object) -> str:
    """Like `text`, for values that must stay text when the result is read as Markdown."""
    return text(key, language, **{name: escape(str(value)) for name, value in values.items()})


def escape(words: str) -> str:
    return _EMPTY_ITEM.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", words))


def language_of(message: str, locale: str = "") -> str:
    """The language to reply in: Chinese for a Chinese message, else the client's locale if it
    has a catalogue. A message in Latin letters overrides a Chinese locale."""
    if guess_language(message) == "zh":
        return "zh"
    code = re.split(r"[-_]", locale.lower())[0]
    is_overridden = code == "zh" and re.search("[A-Za-z]", message)
    return code if code in languages() and not is_overridden else "en"
