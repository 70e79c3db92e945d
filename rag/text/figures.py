"""Parsing figures, written in digits, English words or Chinese numerals, and their units."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ENGLISH = {
    **{word: value for value, word in enumerate(_SMALL.split())},
    **{word: 10 * value for value, word in enumerate(_TENS.split(), 2)},
}
_SCALES = {"hundred": 100, "thousand": 1000, "k": 1000, "million": 10**6, "billion": 10**9}
_SCALES |= {"十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
_DIGITS = {**{digit: value for value, digit in enumerate("零一二三四五六七八九")}, "〇": 0, "两": 2}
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
        ("year yr", "months", 12),
        ("% percent", "%", 1),
        ("$ usd dollar 美元", "$", 1),
        ("€ eur euro 欧元", "€", 1),
        ("£ gbp 英镑", "£", 1),
        ("¥ ￥ cny rmb yuan 元", "¥", 1),
        ("kb kib", "bytes", 1),
        ("mb mib", "bytes", 2**10),
        ("gb gib", "bytes", 2**20),
        ("tb tib", "bytes", 2**30),
        ("km kilometre kilometer 公里 千米", "km", 1),
        ("mile 英里", "miles", 1),
        ("次", "times", 1),
        ("人", "people", 1),
        ("位", "places", 1),
        ("册 本", "books", 1),
    ]
    for name in names.split()
}

_WORD = "|".join(sorted(_ENGLISH, key=len, reverse=True))
_SCALE = "hundred|thousand|million|billion"
_SYMBOLS = "|".join(name for name in _UNITS if not name.isascii())
_FIGURE = re.compile(
    r"(?P<currency>[$€£¥￥] ?|\b(?:usd|eur|gbp|cny|rmb) ?)?"
    r"(?P<number>(?P<digits>\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)*)"
    rf"(?:(?:st|nd|rd|th)\b|\s?(?P<scale>(?:{_SCALE}|k)\b|[万萬亿億]|千(?![米克瓦])))?"
    rf"|\b(?P<english>(?:{_WORD})(?:[ -](?:{_SCALE})(?:(?: and)? (?:{_WORD}))?"
    rf"|(?<=ty)[ -](?:{_WORD}))*)\b"
    # A numeral is part of many Chinese words, so it counts only before a measure word.
    r"|(?P<chinese>[零〇一二两三四五六七八九十][零〇一二两三四五六七八九十百千万亿]*)"
    r"(?=[个天日年月周次元人名位岁号点倍件张份条项门本册台层楼期届级类种秒%]"
    r"|小时|分钟|学分|公里|美元|欧元|工作日))",
    re.IGNORECASE,
)
_UNIT = re.compile(
    r"\)?[ -]?(?:(?:business|working|work|calendar|full|consecutive|paid) |个(?!月))?"
    rf"(%|{_SYMBOLS}|[a-z]{{2,20}})",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Figure:
    start: int  # with its currency or unit
    end: int
    text: str
    value: str  # the same for 1,500, 1500.00, 1.5 thousand and 一千五百
    is_spelled: bool  # in words
    kind: str = ""  # what it measures, if its unit is known; figures of one kind can be compared
    amount: float = 0  # in the usual unit of that kind
    noun: str = ""  # the word after it, which it may count

    @property
    def may_be_article(self) -> bool:
        """In words, 1 often means no more than "a"."""
        return self.is_spelled and self.value == "1"


def find_figures(text: str) -> Iterator[Figure]:
    """Every number, including those within dates, times and codes."""
    for match in _FIGURE.finditer(text):
        value, (start, end) = _value(match), match.span()
        after = None if match["currency"] else _UNIT.match(text, end)
        word = after[1] if after else (match["currency"] or "").strip()
        kind, size = _UNITS.get(word.lower().removesuffix("s"), ("", 0))
        if kind and value.count(".") < 2:
            end = after.end() if after else end
            amount = round(float(value) * size, 6)
            yield Figure(start, end, text[start:end], value, not match["digits"], kind, amount)
        else:
            yield Figure(start, end, match[0], value, not match["digits"], noun=word)


def _value(match: re.Match[str]) -> str:
    if match["digits"]:
        return _digits(match["digits"], _SCALES.get((match["scale"] or "").lower(), 1))
    if match["english"]:
        return str(_number_from_words(re.findall(r"\w+", match["english"].lower()), _ENGLISH))
    if set(match["chinese"]) <= _DIGITS.keys():
        return str(int("".join(str(_DIGITS[digit]) for digit in match["chinese"][:30])))
    return str(_number_from_words(list(match["chinese"][:30]), _DIGITS))


def _digits(digits: str, scale: int) -> str:
    digits = digits.replace(",", "")
    # Version 3.10 is not version 3.1, but 150.00 is 150.
    if (
        digits.count(".") > 1
        or len(digits) > 20
        or (scale == 1 and re.search(r"\.\d*[1-9]", digits))
    ):
        return digits
    return f"{(Decimal(digits) * scale).normalize():f}"


def _number_from_words(parts: list[str], values: dict[str, int]) -> int:
    total = group = last = 0
    for part in parts:
        scale = _SCALES.get(part, 0)
        if not scale:
            last += values.get(part, 0)
        elif part in "十百千" or part == "hundred":
            group, last = group + (last or 1) * scale, 0
        else:
            total, group, last = total + ((group + last) or 1) * scale, 0, 0
    return total + group + last
