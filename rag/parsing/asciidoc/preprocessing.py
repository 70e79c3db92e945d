"""Fills in attributes, and takes out comments and what a condition excludes."""

import operator
import re
from collections.abc import Iterator

from rag.parsing.errors import SkipPageError

VERBATIM = re.compile(r"-{4,}|\.{4,}|\+{4,}|`{3}")
ENTRY = re.compile(r":(!?)(\w[\w-]*+)(!?):(?:\s+(.*))?")

_CONDITION = re.compile(r"(ifdef|ifndef|ifeval|endif)::([^\[\s]*+)\[(.*)\]")
_REFERENCE = re.compile(r"(\\?)\{(\w[\w-]*+)\}")
_COMPARISON = re.compile(r"(.{1,200}?)(==|!=|<=|>=|<|>)(.+)")
_COMPARE = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_BUILT_IN = {
    "empty": "",
    "blank": "",
    "zwsp": "",
    "wj": "",
    "sp": " ",
    "nbsp": "\xa0",
    "deg": "°",
    "amp": "&",
    "lt": "<",
    "gt": ">",
    "apos": "'",
    "quot": '"',
    "cpp": "C&#43;&#43;",
    "plus": "&#43;",
    "vbar": "&#124;",
    "asterisk": "&#42;",
    "caret": "&#94;",
    "tilde": "&#126;",
    "startsb": "&#91;",
    "endsb": "&#93;",
    "backtick": "&#96;",
    "backslash": "&#92;",
    "two-colons": "&#58;&#58;",
    "backend": "html5",
    "backend-html5": "",
    "outfilesuffix": ".html",
}
_MAX_GROWTH = 10 * 2**20


class Preprocessor:
    def __init__(self, omitted: set[str]) -> None:
        self._attributes = dict(_BUILT_IN)
        self._omitted = omitted
        self._growth = 0

    def lines(self, text: str) -> Iterator[str]:
        """Attribute entries stay, with their values filled in, for the ones that change parsing."""
        lines = self._included(text)
        closing, fills_in, options = "", False, ""
        for line in lines:
            if closing:
                closing = "" if line == closing else closing
                yield self._filled(line) if fills_in else line
            elif re.fullmatch("/{4,}", line):
                next((each for each in lines if each == line), None)
            elif line.startswith("//") and not line.startswith("///"):
                continue
            elif entry := ENTRY.fullmatch(line):
                value = entry[4] or ""
                while value.endswith(" \\"):
                    value = value[:-1] + next(lines, "").strip()
                self._attributes[entry[2].lower()] = value = self._filled(value)
                if entry[1] or entry[3]:
                    del self._attributes[entry[2].lower()]
                yield f":{entry[1] or entry[3]}{entry[2]}: {value}".rstrip()
            else:
                if VERBATIM.fullmatch(line) or line.startswith("```"):
                    closing = "```" if line[0] == "`" else line
                    fills_in = bool(re.search(r"subs=.*(?:attributes|normal)", options))
                options = options + line if line.startswith(("[", ".")) else ""
                yield self._filled(line)

    def _included(self, text: str) -> Iterator[str]:
        excluding: list[bool] = []
        for line in map(str.rstrip, text.split("\n")):
            if condition := _CONDITION.fullmatch(line):
                kind, names, content = condition.groups()
                if kind == "endif":
                    del excluding[-1:]
                    continue
                holds = not any(excluding[-1:]) and self._holds(kind, names.lower(), content)
                if kind == "ifeval" or not content:
                    excluding.append(not holds)
                elif holds:
                    yield content
            elif any(excluding[-1:]):
                continue
            elif re.fullmatch(r"include::[^\[]++\[.*\]", line):
                self._omitted.add("included file")
            else:
                yield line

    def _holds(self, kind: str, names: str, expression: str) -> bool:
        if kind != "ifeval":
            are_set = [name in self._attributes for name in re.split("[,+]", names)]
            return (all if "+" in names else any)(are_set) == (kind == "ifdef")
        comparison = _COMPARISON.fullmatch(self._filled(expression))
        if not comparison:
            return False
        left, right = (comparison[side].strip().strip("\"'") for side in (1, 3))
        if all(re.fullmatch(r"-?\d+(?:\.\d+)?", side) for side in (left, right)):
            return bool(_COMPARE[comparison[2]](float(left), float(right)))
        return bool(_COMPARE[comparison[2]](left, right))

    def _filled(self, line: str) -> str:
        return _REFERENCE.sub(self._value, line)

    def _value(self, reference: re.Match[str]) -> str:
        if reference[1]:
            return reference[0][1:]
        value = self._attributes.get(reference[2].lower())
        if value is None:
            self._omitted.add("attributes that are set elsewhere")
            return reference[0]
        self._growth += len(value)
        if self._growth > _MAX_GROWTH:
            raise SkipPageError("its attributes expand to more than 10 MB")
        return value
