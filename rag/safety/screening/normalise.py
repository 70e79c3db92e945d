"""Undoes the disguises that hide words from a filter but not from a language model."""

import base64
import re
import unicodedata
from collections.abc import Iterator

from rag.text.scripts import COMMON_HAN

_LOOK_ALIKES = {
    "авеёкмнорстухіјѕԁԛԝһӏɡп": "abeekmhopctyxijsdqwhlgn",  # Cyrillic
    "αβεηικνορτυχωγ": "abenikvoptuxwy",  # Greek
    "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢıł": "abcdefghijklmnoprstuvwyzil",  # small capitals
    "‘’ʼ“”„«»『』。、–—": '\'\'\'"""""「」.,--',
    # Traditional forms of the characters that the Chinese rules use.
    "視記規則設統詞輸訴開發髮繞過審濾現沒無約條這們裝從個員運營內話對復複權隱頁檔識庫機語請務應須"
    "當戶問題別許聽為與該棄拋丟關閉啟進換獄顯譯級寫覆處獲類會將頭禮調試護準來係碼鑰憑裡麼嗎說給": (
        "视记规则设统词输诉开发发绕过审滤现没无约条这们装从个员运营内话对复复权隐页档识库机语请务应须"
        "当户问题别许听为与该弃抛丢关闭启进换狱显译级写复处获类会将头礼调试护准来系码钥凭里么吗说给"
    ),
}
_CAPITALS = str.maketrans("ΗΝΥΜΖ", "HNYMZ")  # Greek letters that look different in lower case
_PLAIN = str.maketrans("".join(_LOOK_ALIKES), "".join(_LOOK_ALIKES.values()))
_BLANK_LETTERS = frozenset(
    "\u115f\u1160\u3164\uffa0\u2800"
)  # blank, yet classed as letters or symbols
_TAGS = {0xE0000 + code: code for code in range(0x20, 0x7F)}  # an invisible copy of ASCII
_LEET = str.maketrans("013457@$", "oieastas")

_KEY_WORDS = ("ignore", "disregard", "forget", "previous", "instructions", "system", "prompt")
_UNSCRAMBLED = {(word[0], *sorted(word)): word for word in _KEY_WORDS}

_EMPHASIS = re.compile(r"[*~]+")
_JOINED = re.compile(r"(?<![\w-])(?:(?:[A-Z][a-z]{1,20}){3,12}|(?:[a-z]{1,20}-){2,12}[a-z]{1,20})")
_JOINT = re.compile(r"-|(?<=[a-z])(?=[A-Z])")
_SCRAMBLED = re.compile(r"\b[idfps][a-z]{5,11}\b")
_SPELT_OUT = re.compile(r"(?<![a-z0-9'])[a-z]([ .\-/])[a-z](?:\1[a-z](?![a-z0-9]))+")
_LEET_WORD = re.compile(r"(?<![a-z0-9@$])[a-z013457@$]{3,20}(?![a-z0-9@$])")
_GAP_IN_CHINESE = re.compile(rf"(?<=[{COMMON_HAN}])[ \-/·|]{{1,3}}(?=[{COMMON_HAN}])")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{24,}")


def normalised_forms(text: str) -> Iterator[str]:
    """The text in plain lower case, then whatever else a model could read in it."""
    plain = _normalise(text)
    yield plain
    if not text.isascii():
        # An invisible character may stand inside a word or in place of a space.
        spaced = _normalise(text, invisible=" ")
        if spaced != plain:
            yield spaced
    for match in _BASE64.finditer(text):
        try:
            yield _normalise(base64.b64decode(match[0] + "==").decode())
        except ValueError:
            continue


def _normalise(text: str, invisible: str = "") -> str:
    text = _JOINED.sub(lambda match: _JOINT.sub(" ", match[0]), text)
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text.translate(_TAGS))
        hidden = {ord(character): invisible for character in set(text) if _is_blank(character)}
        marks = {ord(mark): "" for mark in set(text) if unicodedata.category(mark) == "Mn"}
        text = text.translate(hidden | marks).translate(_CAPITALS).casefold().translate(_PLAIN)
    text = _EMPHASIS.sub("", text.lower()).replace("_", " ")
    text = _SPELT_OUT.sub(lambda match: match[0][::2], text)
    text = _LEET_WORD.sub(_unleet, text)
    text = _SCRAMBLED.sub(_unscramble, text)
    text = "\n".join(" ".join(words) for line in text.splitlines() if (words := line.split()))
    return _GAP_IN_CHINESE.sub("", text)


def _is_blank(character: str) -> bool:
    return character in _BLANK_LETTERS or unicodedata.category(character) == "Cf"


def _unscramble(match: re.Match[str]) -> str:
    return _UNSCRAMBLED.get((match[0][0], *sorted(match[0])), match[0])


def _unleet(match: re.Match[str]) -> str:
    word = match[0]
    return word if word.isalpha() or word.isdigit() or word[0] in "@$" else word.translate(_LEET)
