"""Turns the bytes of a text file or a file name into text. chardet picks the encoding."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from storage.errors import WikiBotError

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# A name is too short for chardet to choose among many encodings.
_NAME_ENCODINGS = ("utf-8", "cp1252", "gb18030")
# Servers send these whatever the file holds.
_SERVER_DEFAULTS = ("ascii", "iso8859-1", "utf-8")
_TERMINAL_COLOUR = r"\x1b\[[\d;]*+m"
_CONTROLS = re.compile(rf"{_TERMINAL_COLOUR}|[\x00-\x08\x0e-\x1a\x1c-\x1f\ufeff]")
_BINARY = "it looks like a binary file; if it is text, save it as UTF-8"


class EncodingError(WikiBotError):
    """The bytes are not text in any usual encoding."""


def decode(data: bytes, declared: str | None = None) -> str:
    """Decode to NFC text with "\\n" line ends. `declared` is a web page's charset."""
    from chardet.registry import lookup_encoding

    encoding = lookup_encoding(declared) if declared else None
    candidates = (*_UNICODE, encoding) if encoding and encoding not in _SERVER_DEFAULTS else None
    # chardet takes a pasted log with many colour codes for a binary file.
    return _decode(re.sub(_TERMINAL_COLOUR.encode(), b"", data), candidates)


def decode_name(name: bytes) -> str:
    """A file name as text. Old archives and network shares store names in a local encoding."""
    if name.isascii():
        return name.decode()
    try:
        return _decode(name, _NAME_ENCODINGS)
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


def _decode(data: bytes, candidates: Sequence[str] | None) -> str:
    import chardet

    encoding = chardet.detect(
        # Padded, so that text which starts with "BM" or "ID3" is not taken for a bitmap or an MP3.
        re.sub(rb"^(?=[A-Za-z]{2})", b"  ", data),
        # DOS, Mac and mainframe code pages would otherwise win on short Windows-1252 files.
        encoding_era=chardet.EncodingEra.ALL if candidates else chardet.EncodingEra.MODERN_WEB,
        include_encodings=candidates,
        max_bytes=len(data) + 3,
        prefer_superset=True,
        compat_names=False,
        no_match_encoding="utf-8",
    )["encoding"]
    if encoding is None:
        raise EncodingError(_BINARY)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise EncodingError(
            "it is cut short or its encoding is unknown; save it as UTF-8"
        ) from error
    # Binary data can be valid UTF-16, but then it has a NUL, or no spaces or line ends.
    if encoding in ("utf-16-le", "utf-16-be") and ("\0" in text or not re.search(r"\s", text)):
        raise EncodingError(_BINARY)
    text = _CONTROLS.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text)
