"""Which other units of its passage a quote needs to make sense. Units are given by position."""

import re
from itertools import groupby

from agent.evidence.passage import Passage, Unit
from rag.pages.page import Block
from rag.pages.pieces import join
from rag.text.scripts import WIDE_CHARACTER
from rag.text.sentences import reading_length

LONGEST_LABEL = 60
REFERS_BACK = re.compile(
    r"(?:This|That|These|Those|It|They|He|She|His|Her|Their|Its|Otherwise|However|But|Then|So"
    r"|Instead|If not|If so|In that case|For example|Also)\b|[(（]|这|该|此|其|但|否则|然后"
)


def with_context(passage: Passage, first: int, last: int) -> list[int]:
    """A run of units, with whatever introduces it and whatever it introduces."""
    while is_lead_in(passage.units[last]):
        last += 1
    shown = list(range(first, last + 1))
    if _refers_back(passage.units[first]):
        shown.insert(0, first - 1)
    while (before := _introduction(passage.units[shown[0]])) is not None:
        shown.insert(0, before)
    return shown


def unit_size(unit: Unit) -> int:
    """Its characters in a message, where a wide one counts twice."""
    return len(unit.markdown) + len(WIDE_CHARACTER.findall(unit.markdown))


def quote_size(passage: Passage, shown: list[int]) -> int:
    units = [passage.units[i] for i in shown]
    tables = {unit.block for unit in units if unit.kind == "table"}
    headers = ("".join(passage.blocks[n].markdown.split("\n", 2)[:2]) for n in tables)
    return sum(map(unit_size, units)) + sum(map(reading_length, headers))


def quoted_blocks(passage: Passage, shown: list[int]) -> list[Block]:
    by_block = groupby((passage.units[i] for i in shown), lambda unit: unit.block)
    return [join(passage.blocks[n], [unit.piece for unit in units]) for n, units in by_block]


def siblings(unit: Unit) -> list[int]:
    """The units of the same block."""
    return [each.position for each in unit.passage.units if each.block == unit.block]


def is_lead_in(unit: Unit) -> bool:
    if unit is unit.passage.units[-1]:
        return False
    following = unit.passage.units[unit.position + 1]
    if unit.text.endswith((":", "：")):
        return unit.kind != "code"
    if unit.text.endswith("；"):  # the sentence continues
        return (unit.block, unit.piece.line) == (following.block, following.piece.line)
    return unit.block != following.block and _is_label(unit)


def _is_label(unit: Unit) -> bool:
    """A line such as "**Eligibility**", which serves as a heading."""
    is_whole = unit.kind == "paragraph" and len(siblings(unit)) == 1
    is_bold = unit.passage.blocks[unit.block].markdown.startswith("**")
    is_short = unit_size(unit) < LONGEST_LABEL
    return is_whole and is_bold and is_short and unit.text[-1:] not in ".。!！"


def _refers_back(unit: Unit) -> bool:
    return unit.piece.start != unit.piece.line and bool(REFERS_BACK.match(unit.text))


def _introduction(unit: Unit) -> int | None:
    """The start of a list item, the item above a nested one, or the line before a block."""
    units, start = unit.passage.units, siblings(unit)[0]
    if unit.kind == "list":
        for earlier in reversed(units[start : unit.position]):
            starts_item = earlier.piece.start == earlier.piece.line
            is_own_item = earlier.piece.line == unit.piece.line
            if starts_item and (is_own_item or earlier.indent < unit.indent):
                return earlier.position
    before = start - 1
    if before < 0 or units[before].kind in ("table", "code"):
        return None
    if unit.kind == "code":
        return before
    adjoins = unit.kind != "paragraph" or unit.position == start
    return before if adjoins and is_lead_in(units[before]) else None
