"""Text files as people save them, whatever the encoding and the system's locale."""

import codecs
import re
import unicodedata
from contextlib import suppress
from pathlib import Path

from storage.errors import WikiBotError

# UTF-32 comes first because its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# An encoding, the bytes of its everyday characters, and the share and number of those needed.
_EAST_ASIAN = (
    ("cp949", re.compile(rb"[\xa1\xb0-\xc8][\xa1-\xfe]"), 0.98, 15),
    ("gb18030", re.compile(rb"[\xa1-\xa3\xb0-\xd7][\xa1-\xfe]"), 0.7, 2),
    ("cp932", re.compile(rb"[\x82\x83].", re.DOTALL), 0.2, 3),
)
_OTHER_ENCODINGS = (
    "gb18030",
    "big5",
    "euc_jp",
    "cp949",
    "cp1251",
    "koi8_r",
    "cp1253",
    "cp1255",
    "cp1256",
    "cp874",
)
_SAMPLE = 20_000
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_LONE_CHARACTER = re.compile(r"(?<=[A-Za-z])[^\x00-\x7f](?=[A-Za-z])")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
# Sequences that other encodings all but never make by chance.
_UTF8_SIGNS = re.compile("[a-z][à-ÿ][a-z ]|[–—‘’“”€]")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*+m")
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")


class EncodingError(WikiBotError):
    """The bytes are not text in any usual encoding."""


def decode(data: bytes, declared: str | None = None) -> str:
    """Decode text, with "\\n" for line ends. `declared` is the encoding that a server names."""
    text = _decode(data, declared).replace("\ufeff", "")
    _refuse_binary(text)
    text = (
        _CONTROLS.sub("", _TERMINAL_COLOUR.sub("", text)).replace("\r\n", "\n").replace("\r", "\n")
    )
    return unicodedata.normalize("NFC", text)


def decode_name(name: bytes) -> str:
    """A file's name as text. Old archives and shares keep names in a local encoding."""
    if name.isascii():
        return name.decode()
    try:
        return decode(name)
    except EncodingError:
        return name.decode(errors="backslashreplace")


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise WikiBotError(
            f"Cannot read {path}: {error.strerror}. Check the path and its permissions."
        ) from error
    except EncodingError as error:
        raise EncodingError(f"Cannot read {path}: {error}.") from error


def _refuse_binary(text: str) -> None:
    # A crash can leave zeros at the end of a file that is otherwise sound.
    sample = text[:_SAMPLE].rstrip("\0") or text[:_SAMPLE]
    if len(_CONTROLS.findall(sample)) > 2 + len(sample) // 100:
        raise EncodingError("it is a binary file, not text")


def _decode(data: bytes, declared: str | None) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, errors="replace")
    if utf16 := _unmarked_utf16(data):
        return data.decode(utf16, errors="replace")
    with suppress(UnicodeDecodeError):
        return data.decode("utf-8")
    _refuse_binary(data[:_SAMPLE].decode("latin-1"))
    # Servers claim Latin-1 by default, so that claim says nothing.
    if declared and declared.lower() not in ("iso-8859-1", "latin1"):
        with suppress(ValueError, LookupError):
            return data.decode("gb18030" if declared.lower().startswith("gb") else declared)
    # Statistical detection is unreliable on a short page, so the usual cases come first.
    text = _damaged_utf8(data) or _east_asian(data) or _latin(data) or _detected(data)
    if text is None:
        raise EncodingError("its encoding is unknown; save it as UTF-8")
    return text


def _unmarked_utf16(data: bytes) -> str | None:
    """Spaces, line ends and Latin letters put zeros on one side of each pair of bytes."""
    sample = data[:_SAMPLE].rstrip(b"\0")
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if len(data) % 2 or max(even, odd) < max(2, len(sample) // 100, 3 * min(even, odd)):
        return None
    encoding = "utf-16-le" if odd > even else "utf-16-be"
    text = data[:_SAMPLE].decode(encoding, errors="replace")
    return encoding if "\ufffd" not in text[:-1] and re.search(r"\s", text) else None


def _damaged_utf8(data: bytes) -> str | None:
    """UTF-8 into which a little Windows-1252 was pasted, or which was cut short."""
    text = data.decode("utf-8", errors="surrogateescape")
    stray = len(_STRAY_BYTE.findall(text))
    sound = len(_NOT_ASCII.findall(text)) - stray
    if sound < 2 * stray and not (data.startswith(codecs.BOM_UTF8) or _UTF8_SIGNS.search(text)):
        return None
    return _STRAY_BYTE.sub(
        lambda byte: byte[0].encode(errors="surrogateescape").decode("cp1252", "replace"), text
    )


def _east_asian(data: bytes) -> str | None:
    """The text, if it decodes to mostly everyday Korean, Chinese or Japanese characters."""
    for encoding, everyday, share, fewest in _EAST_ASIAN:
        with suppress(UnicodeDecodeError):
            text = data.decode(encoding)
            characters = _NOT_ASCII.findall(_LONE_CHARACTER.sub("", text))[:_SAMPLE]
            found = sum(bool(everyday.fullmatch(one.encode(encoding))) for one in characters)
            if found >= max(fewest, share * len(characters)):
                return text
    return None


def _latin(data: bytes) -> str | None:
    """In the Latin alphabet, accents and signs stand alone or in pairs among ASCII letters."""
    runs = re.findall(rb"[\x80-\x9f\xa1-\xff]+", data)
    in_words = sum(len(run) for run in runs if len(set(run)) > 2)
    if in_words > max(3, sum(map(len, runs)) // 3):
        return None
    with suppress(UnicodeDecodeError):
        # Western text cannot show a GB18030 sequence of four bytes and still decode as such.
        if re.search(rb"[\x81-\x84\x94\x95][0-9][\x81-\xfe][0-9]", data):
            return data.decode("gb18030")
    with suppress(UnicodeDecodeError):
        # Central European and Turkish letters, read as Western ones, give these oddities.
        if re.search(rb"[a-z][\xb3\xb9\xbf\x9f][a-z]|\x9d", data) or {0xEC, 0xF8} <= set(data):
            return data.decode("cp1250")
        if 0xFD in data and {0xF0, 0xFE} & set(data) and 0xE1 not in data:
            return data.decode("cp1254")
        return data.decode("cp1252")
    return None


def _detected(data: bytes) -> str | None:
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=list(_OTHER_ENCODINGS)).best()
    return str(best) if best and (best.coherence > 0 or best.multi_byte_usage > 0.2) else None
