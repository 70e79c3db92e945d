"""Lays out tables as text, since chat platforms cannot show tables."""

from collections.abc import Sequence
from dataclasses import replace
from unicodedata import east_asian_width

from adapters.markup.document import BLANK, Code, Line, Span, Style, merged

Cell = Sequence[Line]

_GRID_WIDTH = 44  # what a phone shows without wrapping
_GRID_ROWS = 30  # so that a grid fits one message, and its rows stay with the header
_POINTER = "←"  # stands for a row's bold, which a code block cannot show


def lay_out_table(rows: Sequence[Sequence[Cell]]) -> Sequence[Line | Code]:
    """Align a small table in a code block. Write others as `header: value` pairs."""
    header, *body = rows
    if not body:
        header, body = [() for _ in header], [header]
    elif grid := _grid(rows):
        return [grid]
    # Bold column names would hide a bold row.
    name_style: Style = "" if any(map(_is_bold, body)) else "bold"
    records = [record for row in body if (record := _record(header, row, name_style))]
    lines: list[Line] = []
    for record in records:
        if sum(len(line.text) for line in record) <= 2 * _GRID_WIDTH:
            lines.append(Line(_joined(record, " · "), prefix="• " if len(records) > 1 else ""))
        else:
            lines += [BLANK, *record] if lines else record
    return lines


def _grid(rows: Sequence[Sequence[Cell]]) -> Code | None:
    spans = [span for row in rows for cell in row for line in cell for span in line.spans]
    if not spans or not 2 < len(rows) <= _GRID_ROWS or not all(map(_allowed_in_grid, spans)):
        return None
    texts = [[" / ".join(line.text for line in cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    if sum(widths) + 2 * (len(widths) - 1) > _GRID_WIDTH:
        return None
    texts.insert(1, ["-" * width for width in widths])
    lines = ["  ".join(map(str.ljust, row, widths)) for row in texts]
    for number, row in enumerate(rows[1:], 2):
        lines[number] += f" {_POINTER}" if _is_bold(row) else ""
    return Code("\n".join(map(str.rstrip, lines)))


def _is_bold(row: Sequence[Cell]) -> bool:
    """Links and code carry no style, so they do not count."""
    spans = (span for cell in row for line in cell for span in line.spans)
    return {span.style for span in spans if not (span.url or span.code)} == {"bold"}


def _allowed_in_grid(span: Span) -> bool:
    """Code blocks show no links or strikethrough, and chat fonts misalign wide characters."""
    wide = any(east_asian_width(character) in "WF" for character in span.text)
    return not (wide or span.url or span.style == "strike")


def _record(header: Sequence[Cell], row: Sequence[Cell], name_style: Style) -> list[Line]:
    record: list[Line] = []
    for title, cell in zip(header, row, strict=True):
        if not cell:
            continue
        name = [
            span if span.url or span.code or span.style else replace(span, style=name_style)
            for span in _joined(title, " ")
        ]
        first = merged([*name, Span(": " if name else ""), *cell[0].spans])
        record += [Line(first), *cell[1:]]
    return record


def _joined(lines: Sequence[Line], separator: str) -> tuple[Span, ...]:
    return merged([span for line in lines for span in (Span(separator), *line.spans)][1:])
