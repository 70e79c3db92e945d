"""One page as a viewer shows it: upright, with its form fields and without hidden text."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from PIL.Image import Image

from rag.parsing.building import CHECKED, UNCHECKED
from rag.parsing.pdf.annotations import take_annotations
from rag.parsing.pdf.graphics import read_graphics
from rag.parsing.pdf.letters import Letters, Rectangle, read_letters, union
from rag.parsing.pdf.ocr import Recogniser
from rag.parsing.pdf.words import Box, Word, attach_marks, usual_size
from rag.parsing.pictures import encoded

_CAPITAL = 0.7  # the height of a capital letter, as a share of the font's size
_UNREADABLE = re.compile("[\x00-\x1f\x80-\x9f\ue000-\uf8ff\ufffd]")
_LEADER = re.compile(r"_{3,}|\.{5,}|…{2,}")
_MAX_PIXELS = 2400  # of a rendered page's longer side
_NEAR = (-1, 0, 1)
_TICKS = frozenset("xX✓✔✕✖✗✘×")
_MOST_PICTURES = 20  # of a page
_LEAST_CONTRAST = 16
_FEWEST_WORDS = 15  # a scan may have a stamp or a page number as real text


@dataclass
class PdfPage:
    number: int
    height: float
    words: list[Word] = field(default_factory=list)
    turned: list[Word] = field(default_factory=list)  # whole lines that run in another direction
    rules: list[Box] = field(default_factory=list)
    is_scan: bool = False  # it shows text that it does not hold as text
    is_partial: bool = False  # OCR could not read all of it
    pictures: list[tuple[Box, bytes]] = field(default_factory=list)


class _View:
    """Maps the page's own coordinates to those of a reader who has turned it upright."""

    def __init__(self, page: Any, angle: int) -> None:
        self.angle = angle
        self._bounds = page.get_bbox()
        self.whole = self.box(self._bounds)
        self.scale = min(2, _MAX_PIXELS / max(self.whole.width, self.whole.height, 1))
        rotation = (angle - page.get_rotation()) % 360
        self.image: Image = page.render(self.scale, rotation, may_draw_forms=False).to_pil()
        self._grey = self.image.convert("L")

    def point(self, x: float, y: float) -> tuple[float, float]:
        left, bottom, right, top = self._bounds
        return {
            0: (x - left, top - y),
            90: (y - bottom, x - left),
            180: (right - x, y - bottom),
            270: (top - y, right - x),
        }[self.angle]

    def box(self, rectangle: Rectangle) -> Box:
        (x1, y1), (x2, y2) = self.point(*rectangle[:2]), self.point(*rectangle[2:])
        return Box(min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))

    def pixels(self, box: Box) -> tuple[int, int, int, int]:
        left, top = (int(max(side, 0) * self.scale) for side in (box.left, box.top))
        right = min(int(box.right * self.scale) + 1, self.image.width)
        bottom = min(int(box.bottom * self.scale) + 1, self.image.height)
        return left, top, max(right, left + 1), max(bottom, top + 1)

    def is_dark(self, box: Box) -> bool:
        extremes: Any = self._grey.crop(self.pixels(box)).getextrema()
        return bool(extremes[1] < 200)

    def shows(self, box: Box) -> bool:
        """False where text is white on white, covered, on a hidden layer or off the page."""
        if not self.whole.holds(box):
            return False
        extremes: Any = self._grey.crop(self.pixels(box)).getextrema()
        return bool(extremes[1] - extremes[0] >= _LEAST_CONTRAST)


def read_page(document: Any, number: int, recogniser: Recogniser) -> PdfPage:
    page = document[number - 1]
    annotations = take_annotations(document, page)
    if annotations.drawn:
        page.close()
        page = document[number - 1]
    runs, graphics = read_letters(page.get_textpage()), read_graphics(page)
    view = _View(page, _usual_angle(runs, page.get_rotation()))
    page.close()
    pictures = [view.box(each) for each in graphics.pictures]
    is_picture = (
        sum(p.width * p.height for p in pictures) > view.whole.width * view.whole.height / 2
    )
    found = PdfPage(number, view.whole.height, rules=[view.box(each) for each in graphics.rules])
    garbled = _garbled_fonts(runs)
    # A scanner lays the text that it recognised over the picture, unpainted.
    shown = [run for run in runs if is_picture or not run.font.is_unpainted]
    _add_words(found, [run for run in shown if run.font.name not in garbled], view)
    has_little_text = len("".join(word.text for word in found.words)) < _FEWEST_WORDS * 5
    is_drawn = graphics.shapes > 1000 or (bool(pictures) and not found.words)
    found.is_scan = bool(garbled) or (has_little_text and (is_picture or is_drawn))
    if found.is_scan and recogniser.is_ready:
        found.words, found.is_partial = recogniser.read(view.image, view.scale)
        found.is_scan, found.turned = False, []
        return found
    for box in pictures[:_MOST_PICTURES]:
        # One with text over it is a background.
        is_figure = min(box.width, box.height) > 30 and not any(map(box.holds, found.words))
        if is_figure and not found.is_scan and view.shows(box):
            found.pictures.append((box, encoded(view.image.crop(view.pixels(box)))))
    attach_marks(found.words)
    _mark_struck_words(found)
    for rectangle, href in annotations.links:
        for word in filter(view.box(rectangle).holds, found.words):
            word.href = href
    for rectangle, value in annotations.texts:
        found.words += _typed(view.box(rectangle), value, found.words)
    for square in graphics.squares if len(graphics.squares) < 200 else ():
        _add_check_box(found, view.box(square), view)
    if len(graphics.dots) < 200:
        found.words += [*_bullets([view.box(each) for each in graphics.dots], found.words)]
    return found


def _garbled_fonts(runs: list[Letters]) -> set[str]:
    """Fonts that do not say which letters their shapes are. One that only draws bullets has few."""
    texts: dict[str, str] = {}
    for run in runs:
        texts[run.font.name] = texts.get(run.font.name, "") + run.text
    return {
        name
        for name, text in texts.items()
        if len(_UNREADABLE.findall(text)) > len(text) / 10 and len(set(text)) > 10
    }


def _usual_angle(runs: list[Letters], default: int) -> int:
    angles = Counter(round(run.font.angle / 90) % 4 * 90 for run in runs)
    return angles.most_common(1)[0][0] if angles else default


def _add_words(page: PdfPage, runs: list[Letters], view: _View) -> None:
    seen: set[tuple[str, int, int]] = set()
    slanted: list[Letters] = []
    for order, run in enumerate(runs):
        box, font = view.box(run.rectangle), run.font
        is_upright = min((font.angle - view.angle) % 360, (view.angle - font.angle) % 360) < 10
        if is_upright:
            baseline = view.point(*run.origin)[1]
            box = Box(box.left, baseline - _CAPITAL * font.size, box.right, baseline)
        # Without its font, a script may not be drawn here although a viewer draws it.
        is_drawable = (font.is_embedded or run.text.isascii()) and re.search(r"\w", run.text)
        is_shown = view.shows(box if is_drawable else view.box(run.rectangle))
        if not (is_shown or (not run.text.isascii() and not is_drawable and view.whole.holds(box))):
            continue
        text = _UNREADABLE.sub("", _LEADER.sub(" ", run.text)).strip()
        # Text is drawn twice to make it bold or give it a shadow.
        places = {(text, round(box.left) + x, round(box.bottom) + y) for x in _NEAR for y in _NEAR}
        if text == "." and order and runs[order - 1].text == ".":
            continue  # the dots that lead to a page number
        if not text or not seen.isdisjoint(places):
            continue
        seen.add((text, round(box.left), round(box.bottom)))
        if is_upright:
            page.words.append(_word(box, text, font.size, order, font.bold, font.mono, run.spaced))
        elif slanted and _follows(slanted[-1], run):
            slanted[-1].text += " " * run.spaced + text
            slanted[-1].rectangle = union(slanted[-1].rectangle, run.rectangle)
        else:
            slanted.append(run)
    page.turned = [_word(view.box(run.rectangle), run.text, run.font.size, 0) for run in slanted]


def _follows(line: Letters, run: Letters) -> bool:
    a, b = line.rectangle, run.rectangle
    gap = max(b[0] - a[2], a[0] - b[2], b[1] - a[3], a[1] - b[3])
    return line.font.angle == run.font.angle and gap < 0.5 * run.font.size


def _word(box: Box, text: str, size: float, order: int, *style: bool) -> Word:
    bold, mono, spaced = style or (False, False, True)
    return Word(box.left, box.top, box.right, box.bottom, text, size, order, bold, mono, spaced)


def _mark_struck_words(page: PdfPage) -> None:
    rules = [rule for rule in page.rules if rule.width > rule.height][:500]
    for rule in rules:
        crossed = [
            word
            for word in page.words
            if word.top + 0.25 * word.height < rule.top < word.bottom - 0.25 * word.height
            and rule.left - 2 < word.left < word.right < rule.right + 0.5 * word.size
        ]
        # A line of a chart or a table runs on past the words that it crosses.
        if sum(word.width for word in crossed) > 0.6 * rule.width:
            for word in crossed:
                word.struck = True


def _typed(box: Box, text: str, words: list[Word]) -> Iterator[Word]:
    """A field's value, on the baseline of its label."""
    if not (text := " ".join(text.split())):
        return
    beside = [word for word in words if box.top < word.bottom - 2 < min(box.bottom, box.top + 24)]
    label = min(beside, key=lambda word: abs(word.right - box.left), default=None)
    size = label.size if label else usual_size(words)
    baseline = label.bottom if label else box.top + size
    right = box.right if text in (CHECKED, UNCHECKED) else box.left + len(text) * size / 2
    place = Box(box.left, baseline - _CAPITAL * size, min(right, box.right), baseline)
    yield _word(place, text, size, label.order if label else len(words))


def _add_check_box(page: PdfPage, square: Box, view: _View) -> None:
    """A printed form draws its boxes as squares. One is checked if anything is drawn in it."""
    row = [w for w in page.words if square.top < w.bottom and w.top < square.bottom]
    inside = [word for word in row if square.holds(word)]
    gaps = (max(w.left - square.right, square.left - w.right) for w in row if w not in inside)
    if min(gaps, default=99) > 2 * square.width or any(w.text not in _TICKS for w in inside):
        return
    rim = square.width / 4
    middle = Box(square.left + rim, square.top + rim, square.right - rim, square.bottom - rim)
    if not view.shows(middle) and view.is_dark(middle):
        return  # a bullet, or the key of a chart
    page.words = [word for word in page.words if word not in inside]
    page.words += _typed(square, CHECKED if view.shows(middle) else UNCHECKED, page.words)


def _bullets(dots: list[Box], words: list[Word]) -> Iterator[Word]:
    """Browsers draw a list's bullets as shapes."""
    for dot in dots:
        row = [word for word in words if word.top < dot.top + dot.height / 2 < word.bottom]
        near = [word for word in row if word.right > dot.left - word.size]
        first = min(near, key=lambda word: word.left, default=None)
        if first and 0 < first.left - dot.right < 1.5 * first.size:
            place = Box(dot.left, first.top, dot.right, first.bottom)
            yield _word(place, "•", first.size, first.order)
