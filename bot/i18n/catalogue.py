"""The bot's own words. A folder under locales/ is a language; English fills its gaps."""

import re
from functools import cache
from pathlib import Path

import yaml

_FOLDER = Path(__file__).with_name("locales")
_HAN = re.compile(r"[\u4e00-\u9fff]")
_KANA_OR_HANGUL = re.compile(r"[\u3040-\u30ff\uac00-\ud7af]")
_MARKUP = re.compile(r"[\\`*\[\]<>|~]|(?<!\w)_|_(?!\w)|&(?=#?\w+;)|^[#+=-]|(?<=\d)[.)](?= )", re.M)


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
    return _MARKUP.sub(r"\\\g<0>", words)


def language_of(message: str, locale: str = "") -> str:
    """Go by the script of the message, and by the client's locale where that says nothing."""
    han, words = len(_HAN.findall(message)), len(re.findall(r"[A-Za-z]+", message))
    if han and han >= words / 2 and not _KANA_OR_HANGUL.search(message):
        return "zh"
    code = re.split(r"[-_]", locale.lower())[0]
    return code if code in languages() and not (code == "zh" and words) else "en"
