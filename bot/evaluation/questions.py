"""Reading a question file: JSON Lines, a JSON list, or a table saved from a spreadsheet."""

import csv
import io
import json
import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

from agent.answer import Status
from bot.evaluation.cases import Case
from rag.text.decoding import read_text
from storage.errors import ConfigError, WikiBotError

_WORDS = tomllib.loads(Path(__file__).with_name("columns.toml").read_text("utf-8"))
_NAMES: dict[str, list[str]] = _WORDS["fields"]
_FIELDS = {
    name.replace("_", ""): field for field, names in _NAMES.items() for name in (field, *names)
}
# A column `call` or `preference` is no misspelling.
_SPELT = [key for key, field in _FIELDS.items() if field not in ("all", "reference")]
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
_NO_PAGE = frozenset(_WORDS["no_page"])
_CODE_FENCE = re.compile(r"\A\s*```\w*$|^```\s*\Z", re.MULTILINE)
_ITEMS = re.compile(r"[|\n]")
# A comma may be part of a page's name, but not once the name has ended.
_AFTER_FILE_NAME = re.compile(r"(\.(?:mdx?|html?|txt|rst|csv|pdf|docx))\s*[,;，；]", re.IGNORECASE)
_BETWEEN_RECORDS = re.compile(r"(?:[\s,\ufeff\x1a\x1e]|(?://|#)[^\n]*)*")

Record = tuple[int, Mapping[str, Any]]  # with its line


class _LineError(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")


def read_questions(path: Path) -> list[Case]:
    if path.suffix.lower() in _WORKBOOKS:
        raise ConfigError(f"{path} is a workbook. Save its sheet of questions as CSV.")
    try:
        text = unicodedata.normalize("NFC", read_text(path))
    except WikiBotError as error:
        raise ConfigError(str(error)) from error
    return parse_questions(text, str(path))


def parse_questions(text: str, name: str) -> list[Case]:
    """`name` is what an error calls the text."""
    text = _CODE_FENCE.sub("", text)  # as when copied from a chat
    records = _json_records if _is_json(text) else _table_records
    try:
        cases = [_case(*record) for record in records(text)]
    except _LineError as error:
        raise ConfigError(f"{name}, {error}") from error
    if not cases:
        raise ConfigError(f"{name} holds no questions. Add one on each line.")
    return cases


def is_question_file(text: str) -> bool:
    """Whether it is JSON or has a `question` heading, as opposed to bare lines."""
    try:
        return _is_json(_CODE_FENCE.sub("", text)) or bool(_find_header(text))
    except _LineError:
        return False


def _is_json(text: str) -> bool:
    return bool(re.match(r"\{|\[\s*[{\]\"]", text[_skip(text, 0) :]))


def _skip(text: str, position: int) -> int:
    match = _BETWEEN_RECORDS.match(text, position)
    return match.end() if match else position


def _json_records(text: str) -> Iterator[Record]:
    """Objects one after another, however they are spread over lines, perhaps in a list."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
    position, line, counted = _skip(text, 0), 1, 0
    while position < len(text):
        line += text.count("\n", counted, position)
        counted = position
        if text[position] in "[]":
            position = _skip(text, position + 1)
            continue
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            problem = f"this is not JSON ({error.msg}, at {error.lineno}:{error.colno})."
            raise _LineError(line, f'{problem} Write {{"question": "..."}}.') from error
        except RecursionError as error:
            raise _LineError(line, "this is nested too deeply to be a question.") from error
        wrapped = value.get("questions") if isinstance(value, dict) else None
        for each in wrapped if isinstance(wrapped, list) else [value]:
            yield line, each if isinstance(each, dict) else {"question": each}
        position = _skip(text, position)


def _table_records(text: str) -> Iterator[Record]:
    if not text.strip():
        return
    delimiter, header_line, header = _find_header(text)
    fields = [_field(name, header_line) for name in header]
    if twice := [field for field in fields if field and fields.count(field) > 1]:
        raise _LineError(header_line, f"two columns mean `{twice[0]}`. Rename or remove one.")
    for line, cells in _rows(text, delimiter):
        if line <= header_line or cells == header or not any(cells):
            continue
        if any(cells[len(header) :]):
            if len(header) > 1:
                problem = f"it has {len(cells)} cells under {len(header)} headings."
                raise _LineError(line, f"{problem} Quote any cell that holds {delimiter!r}.")
            cells = [text.split("\n")[line - 1].strip()]  # a plain list of questions
        cells += [""] * (len(header) - len(cells))
        record = {field: cell for field, cell in zip(fields, cells, strict=False) if field}
        if any(record.values()):
            yield line, record


def _find_header(text: str) -> tuple[str, int, list[str]]:
    """A title or notes may come above the header, and the delimiter depends on the locale."""
    found = []
    for delimiter in ",;\t|":
        for line, row in enumerate(text.split("\n", 50)[:50], 1):
            cells = next(csv.reader([row[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
            fields = {_FIELDS.get(_key(cell)) for cell in cells} - {None}
            if "question" in fields:
                found.append((len(fields), len(cells), -line, delimiter, cells))
    if not found:
        raise _LineError(1, "no column is headed `question`. Add a header: question,pages,answers")
    _, _, line, delimiter, cells = max(found, key=lambda each: each[:3])
    return delimiter, -line, [cell.strip() for cell in cells]


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    # The last line shows whether a quote was left open and has consumed the rest of the file.
    reader = csv.reader(io.StringIO(f"{text}\n\x1a"), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if cells and cells[-1].endswith("\n\x1a"):
                raise _LineError(line, "a quote is never closed. Close it or double it.")
            yield line, [cell.replace("\x1a", "").strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise _LineError(line, f"{error}. Check its quotes.") from error


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _field(name: str, line: int) -> str | None:
    """Other columns are the team's own notes, but a misspelt one would change the scores."""
    key = _key(name)
    if key not in _FIELDS and (near := get_close_matches(key, _SPELT, n=1, cutoff=0.85)):
        raise _LineError(line, f"`{name}` is not known. Did you mean `{_FIELDS[near[0]]}`?")
    return _FIELDS.get(key)


def _case(line: int, record: Mapping[str, Any]) -> Case:
    values = {field: value for name, value in record.items() if (field := _field(name, line))}
    question = values.get("question")
    if not isinstance(question, str) or not question.strip():
        raise _LineError(line, "it has no question. Add one, or remove the line.")
    status = str(values.get("status") or "").strip().lower() or None
    if status and status not in get_args(Status):
        raise _LineError(line, f"status `{status}` is not one of {', '.join(get_args(Status))}.")
    lists = {
        field: _items(values.get(field), field, line)
        for field in _NAMES.keys() - {"id", "question", "reference", "status"}
    }
    pages = tuple(page for page in lists["pages"] if page.lower() not in _NO_PAGE)
    reference = values.get("reference")
    return Case.model_validate(
        lists
        | {
            "id": str(values.get("id") or f"line {line}").strip(),
            "question": question.strip(),
            "pages": pages if "pages" in values else None,
            "reference": reference.strip() if isinstance(reference, str) else "",
            "status": status,
        }
    )


def _items(value: Any, field: str, line: int) -> tuple[str, ...]:
    if isinstance(value, str):
        value = _split(value, field)
    if field == "history" and isinstance(value, list):
        value = [_user_text(turn) for turn in value]
    if not isinstance(value, list | None) or not all(isinstance(each, str) for each in value or ()):
        raise _LineError(line, f"`{field}` must be text, or a list of texts.")
    return tuple(each.strip() for each in value or () if each.strip())


def _split(cell: str, field: str) -> Sequence[Any]:
    if cell.startswith("[") and cell.endswith("]"):  # a list, as a script exports it
        try:
            return list(json.loads(cell, parse_int=str, parse_float=str))
        except (ValueError, RecursionError):
            if quoted := re.findall(r"""'([^']*)'|"([^"]*)\"""", cell):
                return [single or double for single, double in quoted]
    if field == "pages":
        cell = _AFTER_FILE_NAME.sub(r"\1|", cell)
    if field == "trace_steps":
        cell = re.sub(r"[\s,;>-]+", "|", cell.lower())
    return _ITEMS.split(cell)


def _user_text(turn: Any) -> Any:
    """The bot gives its own answers, so only the user's turns are replayed."""
    if not isinstance(turn, dict):
        return turn
    return turn.get("text", turn.get("content")) if turn.get("role", "user") == "user" else ""
