"""Choosing the one or two runs of text that are likeliest to answer and short enough to read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from agent.evidence.passage import Passage
from agent.quoting.passages import (
    is_lead_in,
    quote_size,
    quoted_blocks,
    siblings,
    unit_size,
    with_context,
)
from rag.library import Hit, View
from rag.pages.page import Block
from rag.text.sentences import reading_length
from rag.text.terms import terms

BUDGET = 680
STEPS_BUDGET = 1500  # larger, because a procedure should not be cut short
LONGEST_CODE = 2500
# Subtracted from a quote's probability of answering: for each character, and for a second quote.
CHARACTER_COST = 0.0001
QUOTE_COST = 0.05
PREAMBLE_COST = 1.5  # text before the answer costs this much more than text after it
WEAK_ROW = 0.3  # of the best row's chance
MOST_UNITS = 25
STEP = re.compile(r"\d+[.)] ")


@dataclass(frozen=True)
class Quote:
    hit: Hit
    blocks: tuple[Block, ...]

    @property
    def markdown(self) -> str:
        return "\n\n".join(block.markdown for block in self.blocks)


@dataclass(frozen=True)
class Window:
    """A run of units that could be quoted."""

    hit: Hit
    passage: Passage
    shown: list[int]
    size: int
    value: float
    best: int  # its likeliest unit
    peak: float  # and that unit's chance


def choose(
    hits: Sequence[Hit], passages: Sequence[Passage], chances: np.ndarray, view: View
) -> list[Quote]:
    """There is a passage for each hit. `chances` has one value for each unit of each passage."""
    ends = np.cumsum([len(passage.units) for passage in passages])
    options = [
        list(_windows(hit, passage, own))
        for hit, passage, own in zip(hits, passages, np.split(chances, ends[:-1]), strict=True)
    ]
    choices = [(window,) for windows in options for window in windows]
    pairs = [
        (first, second)
        for number, windows in enumerate(options)
        for first in windows
        for others in options[number + 1 :]
        for second in others
        if first.size + second.size <= BUDGET
    ]
    single = max(choices, key=lambda choice: choice[0].value)[0]
    chosen = [single]
    for first, second in sorted(pairs, key=lambda pair: -pair[0].value - pair[1].value)[:20]:
        gain = first.value + second.value - QUOTE_COST - single.value
        if gain > 0 and not _are_duplicates(first, second):
            chosen = sorted((first, second), key=lambda window: -window.peak)
            break
    return _complete_lists(chosen, view)


def _windows(hit: Hit, passage: Passage, chances: np.ndarray) -> Iterator[Window]:
    """The runs that fit and that no shorter run beats. The likeliest unit counts even if it is
    too long, since code cannot be cut."""
    best = int(chances.argmax())
    near = range(max(0, best - MOST_UNITS // 2), min(len(chances), best + MOST_UNITS // 2))
    windows = []
    for first in near:
        for last in range(first, near.stop):
            shown = _without_weak_rows(passage, with_context(passage, first, last), chances)
            length = quote_size(passage, shown)
            if length > BUDGET and not first == last == best:
                break
            preamble = sum(unit_size(passage.units[i]) for i in range(first, min(best, last)))
            cost = CHARACTER_COST * min(length + PREAMBLE_COST * preamble, BUDGET)
            own = [i for i in shown if i >= first]  # the added context does not count
            value = float(chances[own].sum()) - cost
            peak = own[int(chances[own].argmax())]
            windows.append(Window(hit, passage, shown, length, value, peak, float(chances[peak])))
    best_value = -1.0
    for window in sorted(windows, key=lambda window: (window.size, -window.value)):
        if window.value > best_value:
            best_value = window.value
            yield window


def _without_weak_rows(passage: Passage, shown: list[int], chances: np.ndarray) -> list[int]:
    """Unlike sentences, rows can be left out from between others."""
    rows = [i for i in shown if passage.units[i].kind == "table"]
    return [i for i in shown if i not in rows or chances[i] >= WEAK_ROW * chances[rows].max()]


def _are_duplicates(first: Window, second: Window) -> bool:
    one, other = (
        {term for i in window.shown for term in terms(window.passage.units[i].text)}
        for window in (first, second)
    )
    return len(one & other) >= 0.8 * min(len(one), len(other))


def _complete_lists(windows: list[Window], view: View) -> list[Quote]:
    """Use the rest of the budget to complete lists. Numbered steps get a larger budget."""
    room = BUDGET - sum(window.size for window in windows)
    quotes: list[Quote] = []
    for window in windows:
        passage, shown = window.passage, window.shown
        items = _items(passage, shown)
        steps = [i for i in items if STEP.match(passage.units[i].markdown)]
        extra_room = STEPS_BUDGET - BUDGET if len(steps) > 1 and not quotes else 0
        if _is_enumeration(window, items):
            first = siblings(passage.units[steps[0]])[0] if len(steps) > 1 else items[-1]
            whole = with_context(passage, first, siblings(passage.units[items[-1]])[-1])
            fuller = sorted({*shown, *whole})
            if (extra := quote_size(passage, fuller) - window.size) <= room + extra_room:
                shown, room = fuller, room - extra
        blocks = quoted_blocks(passage, shown)
        if extra_room and shown[-1] == len(passage.units) - 1:
            blocks += _further_steps(window.hit, view, room + extra_room)
        quotes.append(Quote(window.hit, tuple(map(_clip, blocks))))
    return _merged(quotes, view)


def _items(passage: Passage, shown: list[int]) -> list[int]:
    """The shown units that start a list item."""
    pieces = {i: passage.units[i].piece for i in shown if passage.units[i].kind == "list"}
    return [i for i, piece in pieces.items() if piece.start == piece.line]


def _is_enumeration(window: Window, items: list[int]) -> bool:
    """Whether the answer is a list as a whole, rather than one of its items."""
    units = window.passage.units
    depths = [units[i].indent for i in items]
    return bool(items) and (depths.count(depths[-1]) > 1 or is_lead_in(units[window.best]))


def _merged(quotes: list[Quote], view: View) -> list[Quote]:
    """Two quotes from one section need one link, and read best in the page's order."""
    hit = quotes[0].hit
    places = {(each.hit.source, each.hit.info.path, each.hit.chunk.headings) for each in quotes}
    if len(places) == len(quotes):
        return quotes
    order = {chunk: n for n, chunk in enumerate(view.chunks(hit.source, hit.info.path))}
    ordered = sorted(quotes, key=lambda quote: order.get(quote.hit.chunk, 0))
    return [Quote(hit, tuple(dict.fromkeys(block for each in ordered for block in each.blocks)))]


def _further_steps(hit: Hit, view: View, room: int) -> list[Block]:
    """The steps that continue in the section's next chunk."""
    chunks = view.chunks(hit.source, hit.info.path)
    following = chunks[chunks.index(hit.chunk) + 1 :][:1] if hit.chunk in chunks else []
    steps = []
    for block in (b for c in following if c.headings == hit.chunk.headings for b in c.blocks):
        room -= reading_length(block.markdown)
        if room < 0 or block.markdown.startswith("1.") or not STEP.match(block.markdown):
            break
        steps.append(block)
    return steps


def _clip(block: Block) -> Block:
    """A listing too long for any chat is cut at a line, and the link has the rest."""
    if len(block.markdown) <= LONGEST_CODE:
        return block
    start = block.markdown[:LONGEST_CODE]
    if block.kind != "code":
        return Block(kind=block.kind, markdown=start.rpartition(" ")[0] + " …")
    kept = start.rpartition("\n")[0] if start.count("\n") > 1 else start
    fence = block.markdown.rpartition("\n")[2]
    return Block(kind="code", markdown=f"{kept}\n…\n{fence}")
