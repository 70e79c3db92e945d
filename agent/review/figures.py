"""Parsing numbers written in digits, in English words or in Chinese numerals."""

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
_SCALES = {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}
_SCALES |= {"十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
_DIGITS = {**{digit: value for value, digit in enumerate("零一二三四五六七八九")}, "〇": 0, "两": 2}

_WORD = "|".join(sorted(_ENGLISH, key=len, reverse=True))
_SCALE = "hundred|thousand|million|billion"
_FIGURE = re.compile(
    r"(?P<digits>\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)*)"
    rf"(?:(?:st|nd|rd|th)\b|\s?(?P<scale>(?:{_SCALE})\b|[万萬亿億]|千(?![米克瓦])))?"
    rf"|\b(?P<english>(?:{_WORD})(?:[ -](?:{_SCALE})(?:(?: and)? (?:{_WORD}))?"
    rf"|(?<=ty)[ -](?:{_WORD}))*)\b"
    # A numeral is part of many Chinese words, so it counts only before a measure word.
    r"|(?P<chinese>[零〇一二两三四五六七八九十][零〇一二两三四五六七八九十百千万亿]*)"
    r"(?=[个天日年月周次元人名位岁号点倍件张份条项门本台层楼期届级类种%]|小时|分钟|学分|公里|美元|欧元|工作日)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Figure:
    start: int
    end: int
    value: str  # the same for 1,500, 1500.00, 1.5 thousand and 一千五百
    may_be_article: bool  # "one" and 一 often mean "a"


def find_figures(text: str) -> Iterator[Figure]:
    for match in _FIGURE.finditer(text):
        if digits := match["digits"]:
            value = _digits(digits, _SCALES.get((match["scale"] or "").lower(), 1))
        elif match["english"]:
            value = str(_number_from_words(re.findall(r"\w+", match["english"].lower()), _ENGLISH))
        elif set(match["chinese"]) <= _DIGITS.keys():
            value = str(int("".join(str(_DIGITS[digit]) for digit in match["chinese"][:30])))
        else:
            value = str(_number_from_words(list(match["chinese"][:30]), _DIGITS))
        yield Figure(match.start(), match.end(), value, not digits and value == "1")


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
