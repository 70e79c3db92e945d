"""Shows a cell's value as its number format says, with English names and separators."""

import operator
import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

_TOKEN = re.compile(
    r'"[^"]*"|\[[^\]]*\]|[\\_*].|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|.',
    re.IGNORECASE | re.DOTALL,
)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)\]")
_COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_DATE_PART = re.compile(r"y+|m+|d+|h+|s+|\[(?:h+|m+|s+)\]", re.IGNORECASE)
# Excel shows these in the order of each reader's own country, so they become ISO dates.
_LOCAL_DATES = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
_DIGITS = ("0", "#", "?")
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)
_DAYS_TO_1904 = 1462
_EPOCH = datetime(1899, 12, 30)


def displayed(value: object, code: str, *, is_1904: bool = False) -> str:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(_LOCAL_DATES.get(code, code)):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, date | time | timedelta):
        return _date(_moment(value), sections[0])
    if not isinstance(value, int | float):
        if len(sections) < 4 and "@" not in sections[-1]:
            return str(value)
        return "".join(str(value) if token == "@" else _literal(token) for token in sections[-1])
    tokens, keeps_sign = _section(value, sections)
    if any(map(_DATE_PART.fullmatch, tokens)) and 0 <= value < 2_900_000:
        return _date(_EPOCH + timedelta(days=value + _DAYS_TO_1904 * is_1904), tokens)
    text = " ".join(_number(Decimal(f"{abs(value):.15g}"), tokens).split())
    return f"-{text}" if value < 0 and keeps_sign and re.search("[1-9]", text) else text


def _section(value: float, sections: list[list[str]]) -> tuple[list[str], bool]:
    """The part of a format for this value, and whether a minus sign has to be added."""
    conditions = [_CONDITION.search("".join(section)) for section in sections]
    if any(conditions):
        for section, condition in zip(sections, conditions, strict=True):
            if not condition or _COMPARE[condition[1]](value, float(condition[2])):
                return section, "-" not in section and "(" not in section
    if value < 0 and len(sections) > 1 and "@" not in sections[1]:
        # A colour cannot be quoted, so a negative number that is only red gets its sign.
        return sections[1], not re.search(r"[-−(▲△▼a-zA-Z]", _own_text(sections[1], sections[0]))
    is_zero = value == 0 and len(sections) > 2 and "@" not in sections[2]
    return sections[2 if is_zero else 0], True


def _own_text(section: list[str], other: list[str]) -> str:
    return "".join(_literal(token) for token in section if token not in other)


def _literal(token: str) -> str:
    if token[0] == "[":
        return token[2:-1].partition("-")[0] if token[1] == "$" else ""  # a currency or a colour
    if token[0] in "_*":
        return " "
    return token[1:] if token[0] == "\\" else token.strip('"')


def _number(value: Decimal, tokens: list[str]) -> str:
    value *= 100 ** tokens.count("%")
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        general = f"{Decimal(f'{value:.10g}').normalize() if value % 1 else value:f}"
        return "".join(general if t.lower() in ("general", "@") else _literal(t) for t in tokens)
    first, end = places[0] - (tokens[places[0] - 1 : places[0]] == ["."]), places[-1] + 1
    if fraction := re.search(r"([#0?]+ +)?[#0?]+/([#0?]+|\d+)", "".join(map(_literal, tokens))):
        return "".join(map(_literal, tokens)).replace(fraction[0], _fraction(value, fraction))
    while tokens[end : end + 1] == [","]:
        value, tokens = value / 1000, tokens[:end] + tokens[end + 1 :]
    pattern, exponent = tokens[first:end], ""
    if marks := [n for n, token in enumerate(pattern) if token.lower() in ("e+", "e-")]:
        power = value.adjusted() if value else 0
        exponent = f"E{power:+0{len(pattern) - marks[0]}}"
        value, pattern = value.scaleb(-power), pattern[: marks[0]]
    before, after = ("".join(map(_literal, part)) for part in (tokens[:first], tokens[end:]))
    return before + _digits(value, pattern) + exponent + after


def _digits(value: Decimal, pattern: list[str]) -> str:
    point = pattern.index(".") if "." in pattern else len(pattern)
    decimals = [token for token in pattern[point:] if token in _DIGITS]
    rounded = value.quantize(Decimal(1).scaleb(-len(decimals)), context=_ROUNDING)
    whole, _, rest = f"{rounded:f}".partition(".")
    rest = rest.rstrip("0").ljust(decimals.count("0"), "0")
    whole = whole.lstrip("0").zfill(pattern[:point].count("0"))
    if "," in pattern[:point]:
        whole = re.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",", whole)
    else:
        # Digits fill their places from the right, around any dashes or spaces between them.
        filled = ""
        for token in reversed(pattern[1:point]):
            if token in _DIGITS:
                whole, filled = whole[:-1], whole[-1:] + filled
            else:
                filled = _literal(token) + filled
        whole += filled
    return f"{whole}.{rest}" if rest else whole


def _fraction(value: Decimal, pattern: re.Match[str]) -> str:
    fixed = int(pattern[2]) if pattern[2].isdecimal() else 0
    nearest = Fraction(value).limit_denominator(10 ** len(pattern[2]) - 1)
    below = fixed or nearest.denominator
    above = round(value * below)
    whole, above = divmod(above, below) if pattern[1] else (0, above)
    return f"{whole or ''} {above}/{below}" if above else str(whole)


def _moment(value: date | time | timedelta) -> datetime:
    if isinstance(value, timedelta):
        return _EPOCH + value
    if isinstance(value, time):
        return datetime.combine(_EPOCH, value)
    return value if isinstance(value, datetime) else datetime.combine(value, time())


def _date(moment: datetime, tokens: list[str]) -> str:
    if "0" not in tokens:
        moment = (moment + timedelta(milliseconds=500)).replace(microsecond=0)
    parts = [token.lower().strip("[]") for token in tokens if _DATE_PART.fullmatch(token)]
    if not parts:
        return moment.isoformat(" ").removesuffix(" 00:00:00")
    has_noon = any(token.lower() in ("am/pm", "a/p") for token in tokens)
    seconds = int((moment - _EPOCH).total_seconds())
    fraction = iter(f"{moment.microsecond:06}")
    shown, index = [], -1
    for token in tokens:
        if token.lower() in ("am/pm", "a/p"):
            shown.append("AM" if moment.hour < 12 else "PM")
        elif not _DATE_PART.fullmatch(token):
            shown.append(next(fraction, "0") if token == "0" else _literal(token))
        elif (part := parts[index := index + 1]) and token[0] == "[":
            total = abs(seconds) // {"h": 3600, "m": 60, "s": 1}[part[0]]
            shown.append(f"{'-' * (seconds < 0)}{total:0{len(part)}}")
        else:
            # "m" is the minute after an hour or before a second, and else the month.
            before, after = "".join(parts[index - 1 : index]), "".join(parts[index + 1 :])
            is_minute = before.startswith("h") or after.startswith("s")
            clock = _EPOCH + timedelta(seconds=-seconds) if moment < _EPOCH else moment
            shown.append(_date_part(clock, part, is_minute=is_minute, has_noon=has_noon))
    return "".join(shown).strip()


def _date_part(moment: datetime, part: str, *, is_minute: bool, has_noon: bool) -> str:
    letter, length = part[0], len(part)
    if letter == "y":
        return str(moment.year)[-2 if length < 3 else 0 :]
    if letter in "md" and length > 2:
        name = moment.strftime("%B" if letter == "m" else "%A")
        return name[:3] if length == 3 else name
    numbers = {
        "m": moment.minute if is_minute else moment.month,
        "d": moment.day,
        "h": (moment.hour - 1) % 12 + 1 if has_noon else moment.hour,
        "s": moment.second,
    }
    return f"{numbers[letter]:0{min(length, 2)}}"
