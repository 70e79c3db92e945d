"""What a viewer draws over a page: form fields, typed notes, stamps and links."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pypdfium2.raw as pdfium

from rag.parsing.building import CHECKED, UNCHECKED
from rag.parsing.pdf.letters import Rectangle

_NOT_SHOWN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_DRAWN = (
    *(pdfium.FPDF_ANNOT_FREETEXT, pdfium.FPDF_ANNOT_STAMP, pdfium.FPDF_ANNOT_WATERMARK),
    *(pdfium.FPDF_ANNOT_STRIKEOUT, pdfium.FPDF_ANNOT_SQUARE),
)
_BOXES = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)
_CHOICES = (pdfium.FPDF_FORMFIELD_COMBOBOX, pdfium.FPDF_FORMFIELD_LISTBOX)
_PASSWORD_FIELD = 1 << 13


@dataclass
class Annotations:
    texts: list[tuple[Rectangle, str]] = field(default_factory=list)
    links: list[tuple[Rectangle, str]] = field(default_factory=list)
    drawn: bool = False  # some became part of the page, which has to be loaded again


def take_annotations(document: Any, page: Any) -> Annotations:
    """Removes them from the page in memory, or makes them part of its content."""
    found = Annotations()
    for index in reversed(range(pdfium.FPDFPage_GetAnnotCount(page))):
        annotation, box = pdfium.FPDFPage_GetAnnot(page, index), pdfium.FS_RECTF()
        pdfium.FPDFAnnot_GetRect(annotation, box)
        rectangle = (box.left, box.bottom, box.right, box.top)
        kind = pdfium.FPDFAnnot_GetSubtype(annotation)
        keep = False
        if not pdfium.FPDFAnnot_GetFlags(annotation) & _NOT_SHOWN:
            if kind == pdfium.FPDF_ANNOT_LINK:
                found.links.append((rectangle, _address(document, annotation)))
            elif kind == pdfium.FPDF_ANNOT_WIDGET:
                found.texts.append((rectangle, _value(document.formenv, annotation)))
            elif kind == pdfium.FPDF_ANNOT_FREETEXT and not pdfium.FPDFAnnot_HasKey(
                annotation, b"AP"
            ):
                found.texts.append((rectangle, _entry(annotation, b"Contents")))
            else:
                keep = kind in _DRAWN
        pdfium.FPDFPage_CloseAnnot(annotation)
        found.drawn |= keep
        if not keep:
            pdfium.FPDFPage_RemoveAnnot(page, index)
    if found.drawn:
        pdfium.FPDFPage_Flatten(page, pdfium.FLAT_NORMALDISPLAY)
    return found


def _value(form: Any, widget: Any) -> str:
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, widget) if form else -1
    if kind in _BOXES or _entry(widget, b"FT") == "Btn":
        if kind == pdfium.FPDF_FORMFIELD_PUSHBUTTON:
            return ""
        state = _entry(widget, b"AS") or _entry(widget, b"V")
        return UNCHECKED if state in ("", "Off") else CHECKED
    if kind < 0:
        return _entry(widget, b"V")
    if pdfium.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD_FIELD:
        return ""
    options = range(pdfium.FPDFAnnot_GetOptionCount(form, widget) if kind in _CHOICES else 0)
    chosen = [
        _text(pdfium.FPDFAnnot_GetOptionLabel, form, widget, option)
        for option in options
        if pdfium.FPDFAnnot_IsOptionSelected(form, widget, option)
    ]
    return ", ".join(chosen) or _text(pdfium.FPDFAnnot_GetFormFieldValue, form, widget)


def _address(document: Any, link: Any) -> str:
    action = pdfium.FPDFLink_GetAction(pdfium.FPDFAnnot_GetLink(link))
    buffer = ctypes.create_string_buffer(2000)
    pdfium.FPDFAction_GetURIPath(document, action, buffer, len(buffer))
    return buffer.value.decode(errors="replace")


def _entry(annotation: Any, key: bytes) -> str:
    return _text(pdfium.FPDFAnnot_GetStringValue, annotation, key)


def _text(function: Callable[..., int], *arguments: Any) -> str:
    length = function(*arguments, None, 0)
    buffer = (pdfium.FPDF_WCHAR * (length // 2))()
    function(*arguments, buffer, length)
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")
