"""CSV downloads that a spreadsheet opens as text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from fastapi import Response

# A cell starts after a quote, but where the list separator is `;` also after one of those.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[ \"]*[=+\-@＝＋－＠])")


class CsvResponse(Response):
    media_type = "text/csv"


def spreadsheet(name: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> Response:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([columns, *([_cell(value) for value in row] for row in rows)])
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    # Without the byte-order mark Excel reads UTF-8 in the machine's own code page.
    return CsvResponse(text.getvalue().encode("utf-8-sig"), headers=headers)


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def _cell(value: object) -> object:
    return _FORMULA.sub(r"\1'", value) if isinstance(value, str) else value
