"""Parsing the amounts in a sentence into comparable units."""

import re
from dataclasses import dataclass

_NUMBER_WORDS = {
    word: value
    for words in (
        "one two three four five six seven eight nine ten eleven twelve",
        "一 二 三 四 五 六 七 八 九 十",
    )
    for value, word in enumerate(words.split(), 1)
} | {"两": 2, "fifteen": 15, "twenty": 20, "thirty": 30, "sixty": 60, "ninety": 90}
# Each unit with its kind and size, so that two weeks and 14 days agree.
_UNITS = {
    name: (kind, size)
    for names, kind, size in [
        ("second sec 秒", "hours", 1 / 3600),
        ("minute min 分钟", "hours", 1 / 60),
        ("hour hr 小时", "hours", 1),
        ("day 天 工作日", "days", 1),
        ("week 周", "days", 7),
        ("month 个月", "months", 1),
        ("year", "months", 12),
        ("% percent", "%", 1),
        ("$ usd dollar 美元", "$", 1),
        ("€ eur euro 欧元", "€", 1),
        ("£ gbp", "£", 1),
        ("¥ ￥ cny rmb 元", "¥", 1),
        ("kb kib", "bytes", 1),
        ("mb mib", "bytes", 2**10),
        ("gb gib", "bytes", 2**20),
        ("tb tib", "bytes", 2**30),
        ("次", "times", 1),
        ("人", "people", 1),
        ("位", "places", 1),
        ("册 本", "books", 1),
    ]
    for name in names.split()
}
_SCALES = {"k": 1e3, "thousand": 1e3, "million": 1e6, "billion": 1e9, "万": 1e4}
_SYMBOLS = "|".join(name for name in _UNITS if not name.isascii())
_FIGURE = re.compile(
    rf"""(?P<currency>[$€£¥￥][ ]?)?
    (?<![A-Za-z\d_.,:/\#十百千第-])
    (?P<number>\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?|\d{{1,9}}(?:\.\d+)?|{"|".join(_NUMBER_WORDS)})
    (?![\d:/]|[.,]\d)(?:[ ]?(?P<scale>k\b|thousand|million|billion|万))?\)?
    (?:(?:[ -]|(?<![a-z]))
       (?:(?:business|working|work|calendar|full|consecutive|paid)[ ]|个(?!月))?
       (?P<unit>%|{_SYMBOLS}|[a-z]{{2,20}}))?""",
    re.VERBOSE | re.IGNORECASE,
)

_RATE = re.compile(
    r"(?:\b(?:an?|per|each|every) |/|每个?)"
    r"(hour|night|day|week|month|year|小时|[晚天日周月年])(?![a-z])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Figure:
    text: str
    kind: str  # figures of one kind can be compared
    value: float
    start: int
    end: int


def figures(sentence: str) -> list[Figure]:
    """Sums of money, durations, sizes, shares and counts of things; no dates or versions."""
    found = []
    for match in _FIGURE.finditer(sentence):
        number, unit = match["number"].lower(), (match["currency"] or match["unit"] or "").strip()
        value = _NUMBER_WORDS.get(number) or float(number.replace(",", ""))
        value *= _SCALES.get((match["scale"] or "").lower(), 1)
        if known := _UNITS.get(unit.lower().removesuffix("s")):
            kind, value = known[0], value * known[1]
        elif _is_plural(unit) and number.replace(",", "").isdecimal() and not 1900 <= value <= 2100:
            kind = unit
        else:
            continue
        end = (
            match.end("scale" if match["scale"] else "number") if match["currency"] else match.end()
        )
        found.append(
            Figure(sentence[match.start() : end], kind, round(value, 6), match.start(), end)
        )
    return found


def periods(sentence: str) -> frozenset[str]:
    """The periods of its rates, because €40 a day and €900 a month do not disagree."""
    return frozenset(period.lower() for period in _RATE.findall(sentence))


def _is_plural(word: str) -> bool:
    return word.islower() and len(word) > 4 and word.endswith("s") and not word.endswith("ss")
