"""Text files as people save them, whatever the encoding and the system's locale."""

import codecs
import re
import unicodedata
from pathlib import Path

from storage.errors import WikiBotError

# UTF-32 comes first because its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")


class EncodingError(WikiBotError):
    """The bytes are not text in any usual encoding."""


def decode(data: bytes, declared: str | None = None) -> str:
    """Decode text, with "\\n" for line ends. `declared` is the encoding that a server names."""
    text = _decode(data, declared).replace("\ufeff", "").rstrip("\x00\x1a")
    if len(_CONTROLS.findall(text, 0, 20_000)) > 2 + min(len(text), 20_000) // 100:
        raise EncodingError("it is a binary file, not text")
    text = _CONTROLS.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text)


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise WikiBotError(
            f"Cannot read {path}: {error.strerror}. Check the path and its permissions."
        ) from error
    except EncodingError as error:
        raise EncodingError(f"Cannot read {path}: {error}.") from error


def _decode(data: bytes, declared: str | None) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, errors="replace")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes

        best = from_bytes(data).best()
        if best is None:
            raise EncodingError("its encoding is unknown; save it as UTF-8") from None
        return str(best)
