"""CSV and TSV files, as spreadsheets save them."""

import csv
import io
import re
from collections import Counter

from rag.parsing.errors import SkipPageError
from rag.parsing.tree import Element

_DELIMITERS = "\t;,|"
_SAMPLE = 50_000


def read_csv(text: str) -> Element:
    """One table under its header row. Titles and notes above the header become paragraphs."""
    if hint := re.match(r'"?sep=(.)"?[,;]*\n', text):
        delimiter, text = hint[1], text[hint.end() :]
    else:
        delimiter = max(
            _DELIMITERS, key=lambda candidate: _delimiter_score(text[:_SAMPLE], candidate)
        )
    rows = [[cell.strip() for cell in row] for row in _rows(text, delimiter)]
    rows = [row for row in rows if any(row)]
    used = {column for row in rows for column, cell in enumerate(row) if cell}
    rows = [[cell for column, cell in enumerate(row) if column in used] for row in rows]
    header = _header_row(rows)
    root = Element("div")
    root.children += [Element("p", children=[" ".join(row)]) for row in rows[:header]]
    table = Element("table")
    for number, row in enumerate(rows[header:]):
        cells = [Element("td" if number else "th", children=[cell]) for cell in row]
        table.children.append(Element("tr", children=[*cells]))
    root.children.append(table)
    return root


def _rows(text: str, delimiter: str) -> list[list[str]]:
    try:
        try:
            return _split(text, delimiter, strict=True)
        except csv.Error as error:
            if "end of data" in str(error):
                raise SkipPageError(
                    "a quotation mark in it is never closed; save it again as CSV"
                ) from error
            # Text after a closing quote does no harm.
            return _split(text, delimiter, strict=False)
    except (csv.Error, ValueError) as error:
        raise SkipPageError(f"it is not valid CSV ({error})") from error


def _split(text: str, delimiter: str, *, strict: bool) -> list[list[str]]:
    return list(
        csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)
    )


def _delimiter_score(sample: str, delimiter: str) -> tuple[int, int]:
    """How many rows this delimiter splits into the same number of cells, and that number."""
    widths = Counter(len(row) for row in _split(sample, delimiter, strict=False) if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _header_row(rows: list[list[str]]) -> int:
    """The first row with over half as many filled cells as the fullest of the first 20."""
    filled = [sum(map(bool, row)) for row in rows[:20]]
    needed = min(max(filled, default=0), max(2, max(filled, default=0) // 2 + 1))
    return next((number for number, count in enumerate(filled) if count >= needed), 0)
