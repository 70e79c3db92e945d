"""The document model that every chat platform can show: lines of styled text, and code blocks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from string import punctuation
from typing import Literal
from urllib.parse import quote, unquote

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

    @property
    def readable_url(self) -> str:
        """The URL as written, if encoding changed only its non-ASCII letters."""
        only_letters = all(character.isascii() or character.isalpha() for character in self.text)
        written = (
            only_letters and " " not in self.text and quote(self.text, punctuation) == self.url
        )
        return self.text if written else self.url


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
    """Join adjacent spans that have the same formatting, and drop empty spans."""
    runs = groupby((span for span in spans if span.text), attrgetter("style", "code", "url"))
    return tuple(Span("".join(span.text for span in run), *formatting) for formatting, run in runs)
