"""What every chat platform can show: lines of styled text, and code blocks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal
from urllib.parse import unquote

Style = Literal["", "bold", "italic", "strike"]


@dataclass(frozen=True)
class Span:
    text: str
    style: Style = ""
    code: bool = False
    url: str = ""

    @property
    def is_bare_link(self) -> bool:
        return bool(self.url) and unquote(self.text) == unquote(self.url)


@dataclass(frozen=True)
class Line:
    spans: tuple[Span, ...] = ()
    prefix: str = ""  # a list's indent and marker
    quoted: bool = False

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


@dataclass(frozen=True)
class Code:
    text: str
    language: str = ""


Document = Sequence[Line | Code]

BLANK = Line()


def merged(spans: Iterable[Span]) -> tuple[Span, ...]:
    """Join neighbours that look alike, and drop empty spans."""
    groups = groupby((span for span in spans if span.text), lambda span: replace(span, text=""))
    return tuple(replace(look, text="".join(span.text for span in run)) for look, run in groups)
