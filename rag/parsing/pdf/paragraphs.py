"""Joins lines into paragraphs, and words that a line's end has split."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from rag.parsing.building import styled
from rag.parsing.pdf.words import MARKER, Line, Word
from rag.parsing.tree import Element, Node
from rag.text.scripts import CJK

_SENTENCE_END = re.compile(r"[.!?:。！？：][\"'”’)⁰¹²³⁴-⁹]*$")
_LETTERS = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_FIELD = re.compile(r"[A-Z][\w #/-]{1,24}: ")
_UNSPACED = re.compile(f"[{CJK}]")
# Words that nearly always keep a hyphen beside them.
_FIRST_HALF = re.compile(
    r"self|non|well|full|half|cross|long|short|high|low|one|two|three|four|five|third|twenty|\w"
)
_SECOND_HALF = re.compile(r"based|related|specific|wide|free|time|term|level|only|friendly|up|off")


@dataclass
class Paragraph:
    lines: list[Line]
    margin: float  # the right edge of its last line's column

    @property
    def size(self) -> float:
        return self.lines[0].size

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    @property
    def is_full(self) -> bool:
        return self.margin - self.lines[-1].right < 5 * self.size

    @property
    def has_ended(self) -> bool:
        return bool(_SENTENCE_END.search(self.lines[-1].text))

    def takes(self, line: Line, spacing: float) -> bool:
        """Whether the next line of the column continues it. `spacing` is the usual distance of
        two lines, in font sizes."""
        last = self.lines[-1]
        step = (line.bottom - last.bottom) / line.size
        if abs(line.size - last.size) > 0.6 or line.words[0].is_mark:
            return False
        if line.mono and last.mono:
            return step < 2.6 * spacing
        first_word = 2 * line.size if _UNSPACED.match(line.text) else line.words[0].width
        is_wrapped = self.margin - last.right < first_word + 2 * line.size
        if _FIELD.match(line.text) and _FIELD.match(self.lines[0].text):
            return False
        if any(b.left - a.right > 3 * last.size for a, b in pairwise(last.words[1:])):
            is_wrapped = False  # it reaches the margin only by a tab
        if marker(line):
            # In "from 9 to" and "17. Then", the number is part of the sentence.
            is_text = not self.has_ended and is_wrapped and not marker(self.lines[0])
            return is_text and line.text[0].isdigit() and step < 1.1 * spacing and not last.bold
        if re.search(r"\w-$", last.text) or (not self.has_ended and line.text[0].islower()):
            return step < max(1.3 * spacing, 2.3) and (is_wrapped or not line.mono)
        if step > 1.2 * spacing or line.bold != last.bold or line.mono != last.mono:
            return False
        if line.bold:
            return is_wrapped or abs(line.left + line.right - last.left - last.right) < 4
        is_indented = line.left - last.left > 0.8 * line.size and not marker(self.lines[0])
        return is_wrapped and not (self.has_ended and is_indented)

    def runs_into(self, following: "Paragraph") -> bool:
        """Whether it goes on in the next column or on the next page."""
        last, line = self.lines[-1], following.lines[0]
        if self.has_ended or marker(line) or abs(last.size - line.size) > 0.6:
            return False
        is_long = self.is_full and last.width > 12 * last.size
        return line.text[0].islower() or (is_long and line.bold == last.bold and not line.mono)


def marker(line: Line) -> re.Match[str] | None:
    """The bullet or number that starts a list's item."""
    if len(line.parts) < 2:
        return None
    (_, first), (space, second) = line.parts[:2]
    found = MARKER.fullmatch(first.text) if space else None
    is_spaced = second.left - first.right > 0.5 * first.size
    is_doubtful = re.fullmatch(r"o|[A-Z]\.|[\d.]+\d", first.text) and not is_spaced
    return None if is_doubtful else found


def usual_spacing(columns: Iterable[Sequence[Line]], size: float) -> float:
    steps = Counter(
        round((line.bottom - above.bottom) / size, 1)
        for column in columns
        for above, line in pairwise(column)
        if line.size == above.size == size and not _SENTENCE_END.search(above.text)
    )
    return next((step for step, _ in steps.most_common() if 0.9 < step < 2.6), 1.3)


class Speller:
    """Decides by the document's own words whether a hyphen at a line's end belongs to the word."""

    def __init__(self, words: Iterable[Word]) -> None:
        self._known: set[str] = set()
        for before, word in pairwise([None, *words]):
            if word and not word.text.endswith("-") and not (before and before.text.endswith("-")):
                self._known.update(_LETTERS.findall(word.text.lower()))

    def inline(self, lines: Sequence[Line], *, skip: int = 0, is_bold: bool = False) -> list[Node]:
        """The text without its first `skip` words. With `is_bold`, bold is not marked."""
        parts = list(lines[0].parts[skip:]) if lines else []
        texts = [space + word.text for space, word in parts]
        for line in lines[1:]:
            joint = "\n"
            if texts and re.search(r"\w[-‐]$", texts[-1]):
                joint = " " if re.match(r"(?:and|or|und|oder) ", line.text) else ""
                if not joint and self._is_split(texts[-1][:-1].strip(), line.text):
                    texts[-1] = texts[-1][:-1]
            elif (
                texts
                and re.search(r"://\S*[/_=?&]$|\d–$", texts[-1])
                and not line.text[0].isupper()
            ):
                joint = ""
            parts += line.parts
            texts += [
                (space if n else joint) + word.text for n, (space, word) in enumerate(line.parts)
            ]
        is_code = all(word.mono for _, word in parts)
        nodes: list[Node] = []
        for text, (_, word) in zip(texts, parts, strict=True):
            bold, code = word.bold and not is_bold, word.mono and not is_code
            content = styled([text], b=bold, code=code, s=word.struck)
            last = nodes[-1] if nodes else ""
            if word.href and isinstance(last, Element) and last.get("href") == word.href:
                last.children += content
            else:
                nodes += [Element("a", {"href": word.href}, content)] if word.href else content
        return nodes

    def _is_split(self, before: str, after: str) -> bool:
        start = re.fullmatch(r"\W*([^\W\d_]+)", before)
        end = re.match(r"[^\W\d_]+(?![\w-])", after)
        if not start or not end:
            return False
        first, second = start[1].lower(), end[0].lower()
        if f"{first}-{second}" in self._known or first + second in self._known:
            return f"{first}-{second}" not in self._known
        if end[0][0].isupper() != start[1].isupper() or _FIRST_HALF.fullmatch(first):
            return False
        are_words = min(len(first), len(second)) > 3 and {first, second} <= self._known
        return not (are_words or _SECOND_HALF.fullmatch(second))
