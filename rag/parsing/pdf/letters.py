"""Reads a page's letters from PDFium and joins them into words, in the page's own coordinates."""

import ctypes
import math
import re
import unicodedata
from dataclasses import dataclass
from typing import Any

import pypdfium2.raw as pdfium

from rag.parsing.building import symbol

Rectangle = tuple[float, float, float, float]  # left, bottom, right, top; y grows upwards

_COMPATIBILITY_FORMS = re.compile("[\ufb00-\ufb06\u2f00-\u2fd5\ufb50-\ufdff\ufe70-\ufefc]")
_LINE_END_HYPHENS = (0x02, 0xFFFE)
_BOLD = re.compile(r"bold|black|heavy|demi|medi(?!um)|cmbx|sfbx|-bd", re.IGNORECASE)
_MONO = re.compile(r"courier|mono(?!type)|consol|menlo|cmtt|sftt", re.IGNORECASE)
_ZAPF_DINGBATS = dict(zip("345678lnoqr", "✓✔✕✖✗✘●■☐☐☐", strict=True))


@dataclass(frozen=True)
class Font:
    name: str
    size: float
    angle: int  # of its baseline, in degrees
    bold: bool
    mono: bool
    is_embedded: bool
    is_unpainted: bool


@dataclass
class Letters:
    text: str
    font: Font
    origin: tuple[float, float]
    rectangle: Rectangle
    spaced: bool


def read_letters(text_page: Any) -> list[Letters]:
    """Upright or not, each run of letters up to a space, a gap or a change of font."""
    runs: list[Letters] = []
    fonts: dict[int | None, Font] = {}
    box, x, y = pdfium.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    spaced = False
    for index in range(pdfium.FPDFText_CountChars(text_page)):
        code = pdfium.FPDFText_GetUnicode(text_page, index)
        letter = "-" if code in _LINE_END_HYPHENS else chr(min(code, 0x10FFFF))
        if letter.isspace():
            spaced = True
            continue
        holder = pdfium.FPDFText_GetTextObject(text_page, index)
        key = ctypes.cast(holder, ctypes.c_void_p).value
        if key not in fonts:
            fonts[key] = _font(text_page, index, holder)
        pdfium.FPDFText_GetLooseCharBox(text_page, index, box)
        pdfium.FPDFText_GetCharOrigin(text_page, index, x, y)
        rectangle = (box.left, box.bottom, box.right, box.top)
        new = Letters(_shown(letter, fonts[key]), fonts[key], (x.value, y.value), rectangle, spaced)
        if runs and not spaced and _continues(runs[-1], new):
            runs[-1].text += new.text
            runs[-1].rectangle = union(runs[-1].rectangle, rectangle)
        else:
            runs.append(new)
        spaced = False
    for run in runs:
        text = run.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        text = _COMPATIBILITY_FORMS.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)
        run.text = unicodedata.normalize("NFC", text.replace("\xad", "-"))
    return runs


def union(first: Rectangle, second: Rectangle) -> Rectangle:
    left, bottom = min(first[0], second[0]), min(first[1], second[1])
    return left, bottom, max(first[2], second[2]), max(first[3], second[3])


def _font(text_page: Any, index: int, holder: Any) -> Font:
    matrix, buffer = pdfium.FS_MATRIX(), ctypes.create_string_buffer(256)
    pdfium.FPDFText_GetMatrix(text_page, index, matrix)
    pdfium.FPDFText_GetFontInfo(text_page, index, buffer, len(buffer), ctypes.c_int())
    name = buffer.value.decode(errors="replace")
    size = pdfium.FPDFText_GetFontSize(text_page, index)
    # The height across the baseline, which slanting does not change.
    scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) / (math.hypot(matrix.a, matrix.b) or 1)
    mode = pdfium.FPDFTextObj_GetTextRenderMode(holder)
    return Font(
        name=name,
        size=max(round(abs(size) * scale, 1), 0.1),
        angle=round(math.degrees(math.atan2(matrix.b * size, matrix.a * size))) % 360,
        bold=bool(_BOLD.search(name)) or mode == pdfium.FPDF_TEXTRENDERMODE_FILL_STROKE,
        mono=bool(_MONO.search(name)),
        is_embedded=pdfium.FPDFFont_GetIsEmbedded(pdfium.FPDFTextObj_GetFont(holder)) == 1,
        is_unpainted=mode == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE,
    )


def _shown(letter: str, font: Font) -> str:
    if letter == "\x7f":
        return "•"  # as the Windows encoding of PDF draws it
    if "Dingbats" in font.name:
        return _ZAPF_DINGBATS.get(letter, letter)
    if "\uf020" <= letter <= "\uf0ff" or ("dings" in font.name and letter <= "\xff"):
        return symbol(letter, font.name)
    return letter


def _continues(run: Letters, new: Letters) -> bool:
    if run.font is not new.font and run.font != new.font:
        return False
    angle, size = math.radians(new.font.angle), new.font.size
    right, up = new.origin[0] - run.origin[0], new.origin[1] - run.origin[1]
    a, b = run.rectangle, new.rectangle
    gap = max(b[0] - a[2], a[0] - b[2], b[1] - a[3], a[1] - b[3])
    return abs(up * math.cos(angle) - right * math.sin(angle)) < 0.2 * size and gap < 0.2 * size
