"""Choosing the one or two runs of text that are likeliest to answer and short enough to read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from agent.quoting.passages import Passage
from rag.library import Hit, View
from rag.pages import Block
from rag.search.pieces import size
from rag.search.terms import terms

BUDGET = 680
STEPS_BUDGET = 1500  # half a procedure is worse than a long answer
LONGEST_CODE = 2500
# What reading costs, as a chance of holding the answer: for each character, and for a second quote.
CHARACTER_COST = 0.0001
QUOTE_COST = 0.05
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
    passage: Passage
    shown: list[int]
    size: int
    value: float
    peak: float


def choose(passages: Sequence[Passage], chances: np.ndarray, view: View) -> list[Quote]:
    """`chances` has one value for each unit of each passage."""
    ends = np.cumsum([len(passage.units) for passage in passages])
    options = [
        list(_windows(passage, own))
        for passage, own in zip(passages, np.split(chances, ends[:-1]), strict=True)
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
        if gain > 0 and not _say_the_same(first, second):
            chosen = sorted((first, second), key=lambda window: -window.peak)
            break
    return _round_off(chosen, view)


def _windows(passage: Passage, chances: np.ndarray) -> Iterator[Window]:
    """The runs that fit and that no shorter run beats. The likeliest unit counts even if it is
    too long, since code cannot be cut."""
    best = int(chances.argmax())
    near = range(max(0, best - MOST_UNITS // 2), min(len(chances), best + MOST_UNITS // 2))
    windows = []
    for first in near:
        for last in range(first, near.stop):
            shown = passage.complete(first, last)
            length = passage.size(shown)
            if length > BUDGET and not first == last == best:
                break
            value = float(chances[shown].sum()) - CHARACTER_COST * min(length, BUDGET)
            windows.append(Window(passage, shown, length, value, float(chances[shown].max())))
    record = -1.0
    for window in sorted(windows, key=lambda window: (window.size, -window.value)):
        if window.value > record:
            record = window.value
            yield window


def _say_the_same(first: Window, second: Window) -> bool:
    one, other = (
        {term for i in window.shown for term in terms(window.passage.units[i].text)}
        for window in (first, second)
    )
    return len(one & other) >= 0.8 * min(len(one), len(other))


def _round_off(windows: list[Window], view: View) -> list[Quote]:
    """Spend the room that is left on finishing lists and paragraphs. Steps get extra room."""
    room = BUDGET - sum(window.size for window in windows)
    quotes = []
    for window in windows:
        passage, shown = window.passage, window.shown
        is_procedure = not quotes and _is_procedure(passage, shown)
        room += STEPS_BUDGET - BUDGET if is_procedure else 0
        for ahead, end in ((True, -1), (False, 0)):
            if passage.kind(shown[end]) == "table":
                continue
            rest = passage.siblings(shown[end])
            first, last = (shown[0], rest[-1]) if ahead else (rest[0], shown[-1])
            fuller = sorted({*shown, *passage.complete(first, last)})
            if (extra := passage.size(fuller) - passage.size(shown)) <= room:
                shown, room = fuller, room - extra
        blocks = passage.quote(shown)
        if is_procedure and shown[-1] == len(passage.units) - 1:
            blocks += _further_steps(passage.hit, view, room)
        quotes.append(Quote(passage.hit, tuple(map(_clip, blocks))))
        if is_procedure:
            room -= STEPS_BUDGET - BUDGET
    return quotes


def _is_procedure(passage: Passage, shown: list[int]) -> bool:
    """Whether the quote shows more than one numbered step."""
    lines = {(unit.block, unit.piece.line) for unit in (passage.units[i] for i in shown)}
    return sum(bool(STEP.match(passage.blocks[n].markdown, line)) for n, line in lines) > 1


def _further_steps(hit: Hit, view: View, room: int) -> list[Block]:
    """The steps that carry on in the section's next chunk."""
    chunks = view.chunks(hit.source, hit.info.path)
    following = chunks[chunks.index(hit.chunk) + 1 :][:1] if hit.chunk in chunks else []
    steps = []
    for block in (b for c in following if c.headings == hit.chunk.headings for b in c.blocks):
        room -= size(block.markdown)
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
