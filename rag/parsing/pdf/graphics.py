"""The rules, dots and pictures that are drawn on a page, in the page's own coordinates."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import pypdfium2.raw as pdfium
from pypdfium2 import PdfMatrix

from rag.parsing.pdf.letters import Rectangle

_THICKEST_RULE = 3
_MAX_SEGMENTS = 2000  # more than that is a drawing, not a table

Point = tuple[float, float]


@dataclass
class Graphics:
    rules: list[Rectangle] = field(default_factory=list)
    dots: list[Rectangle] = field(default_factory=list)  # may be the bullets of a list
    squares: list[Rectangle] = field(default_factory=list)  # may be check boxes
    pictures: list[Rectangle] = field(default_factory=list)
    shapes: int = 0


def read_graphics(page: Any) -> Graphics:
    found = Graphics()
    matrices = [PdfMatrix()]
    for drawn in page.get_objects():
        if drawn.type == pdfium.FPDF_PAGEOBJ_TEXT or drawn.type == pdfium.FPDF_PAGEOBJ_SHADING:
            continue
        matrix = drawn.get_matrix().multiply(matrices[drawn.level])
        if drawn.type == pdfium.FPDF_PAGEOBJ_FORM:
            matrices[drawn.level + 1 :] = [matrix]
        elif drawn.type == pdfium.FPDF_PAGEOBJ_IMAGE:
            found.pictures.append(matrix.on_rect(0, 0, 1, 1))
        elif drawn.type == pdfium.FPDF_PAGEOBJ_PATH:
            found.shapes += pdfium.FPDFPath_CountSegments(drawn)
            _add_path(drawn, matrix, found)
    return found


def _add_path(path: Any, matrix: PdfMatrix, found: Graphics) -> None:
    fill, stroke = ctypes.c_int(), ctypes.c_int()
    pdfium.FPDFPath_GetDrawMode(path, fill, stroke)
    for points in _outlines(path, matrix):
        left, bottom, right, top = bounds = _bounds(points)
        short, long = sorted((right - left, top - bottom))
        if (5 if stroke.value else 7) < short <= long < min(15, short * 1.15) and _is_square(
            points
        ):
            found.squares.append(bounds)
        elif 2 < short <= long < min(7, short * 1.2):
            found.dots.append(bounds)
        elif short <= _THICKEST_RULE:
            found.rules.append(bounds)
        elif stroke.value:
            sides = (_bounds(list(side)) for side in pairwise(points))
            found.rules += [s for s in sides if min(s[2] - s[0], s[3] - s[1]) < 1]


def _outlines(path: Any, matrix: PdfMatrix) -> Iterator[list[Point]]:
    count = pdfium.FPDFPath_CountSegments(path)
    x, y = ctypes.c_float(), ctypes.c_float()
    points: list[Point] = []
    for index in range(count if count < _MAX_SEGMENTS else 0):
        segment = pdfium.FPDFPath_GetPathSegment(path, index)
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        if points and pdfium.FPDFPathSegment_GetType(segment) == pdfium.FPDF_SEGMENT_MOVETO:
            yield points
            points = []
        points.append(matrix.on_point(x.value, y.value))
    if points:
        yield points


def _is_square(points: list[Point]) -> bool:
    """Its corners may be rounded."""
    left, _, right, _ = _bounds(points)
    sides = (sorted((abs(a[0] - b[0]), abs(a[1] - b[1]))) for a, b in pairwise(points))
    return sum(across < 0.2 and along > 0.5 * (right - left) for across, along in sides) >= 3


def _bounds(points: list[Point]) -> Rectangle:
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)
