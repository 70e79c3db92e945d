"""Choosing the lines of a section to quote, around the chunk that was found."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from agent.quoting.layout import Layout
from rag.text.terms import terms
from rag.text.wordlists import by_language
from rag.text.words import words

_LONGEST_NEIGHBOUR = 400  # of a paragraph that is added because it stands beside the answer
_LONGEST_WARNING = 1000
_WARNINGS = frozenset().union(*by_language("warnings").values())


@dataclass(frozen=True)
class Size:
    """In characters."""

    longest: int  # a group that is longer is cut
    room: int  # what the quote may grow to with the other groups of its chunk


def choose_lines(
    layout: Layout, chunk: Sequence[int], likeliest: int, asked: Collection[str], size: Size
) -> list[int]:
    """The group of the `likeliest` line, with all that qualifies it. Then the other groups of
    the chunk, nearest first, while the quote stays within its room."""
    group = layout.group(likeliest)
    if (named := _named_rows(layout, likeliest, asked)) and layout.size(named) <= size.longest:
        core = [line for line in group if line in named or line not in layout.block(likeliest)]
    else:
        core = list(group)
    if layout.size(core) > size.longest:
        core = list(_part(layout, group, chunk, likeliest, size.longest))
    shown = _with_introductions(layout, core) | _qualifiers(layout, group)
    others = {layout.group(line) for line in chunk} - {group}
    after = sorted((each for each in others if each.start > likeliest), key=min)
    before = sorted((each for each in others if each.start < likeliest), key=min, reverse=True)
    for side in (after, before):
        for other in side:
            options = (other, [line for line in other if line in chunk])
            grown = (shown | _with_introductions(layout, lines) for lines in options)
            if (fitting := next((e for e in grown if layout.size(e) <= size.room), None)) is None:
                break
            shown = fitting
    return sorted(shown)


def _part(
    layout: Layout, group: range, chunk: Sequence[int], likeliest: int, longest: int
) -> range:
    """The lines to show of a group that is too long."""
    first, last = max(group.start, chunk[0]), min(group[-1], chunk[-1])
    if not layout.is_procedure(group):
        return range(first, last + 1)
    # Steps are followed in order, so start at the first one if that still reaches the likeliest.
    if layout.size(range(group.start, likeliest + 1)) <= longest:
        first, last = group.start, likeliest
    while last + 1 in group:
        following = layout.item(last + 1)[-1]
        if layout.size(range(first, following + 1)) > longest:
            break
        last = following
    return range(first, last + 1)


def _named_rows(layout: Layout, likeliest: int, asked: Collection[str]) -> list[int]:
    """The rows whose first cell the question names, if the likeliest is one of them."""
    if layout.lines[likeliest].kind != "table":
        return []
    names = {
        row: set(terms(layout.lines[row].markdown.split(" | ")[0]))
        for row in layout.block(likeliest)
    }
    named = [row for row, name in names.items() if name and name.issubset(asked)]
    return named if likeliest in named else []


def _qualifiers(layout: Layout, group: range) -> set[int]:
    """The paragraph after a group may hold its exception, and the one before a procedure its
    precondition. A procedure also gets the warnings that stand anywhere above it."""
    beside, warnings = [group.stop], []
    if layout.is_procedure(group):
        beside.append(group.start - 1)
        above = (line for line in range(group.start) if _is_warning(layout, line))
        warnings = [layout.group(line) for line in above][-2:]
    found = {line for each in warnings if layout.size(each) <= _LONGEST_WARNING for line in each}
    for line in filter(layout.is_paragraph, beside):
        neighbour = layout.group(line)
        starts_new_topic = line == group.stop and len(neighbour) > 1
        if not starts_new_topic and layout.size(neighbour) <= _LONGEST_NEIGHBOUR:
            found.update(neighbour)
    return found


def _is_warning(layout: Layout, line: int) -> bool:
    opening = layout.lines[line].markdown[:30]
    first = words(opening)[:2]
    is_marked = "⚠" in opening or not _WARNINGS.isdisjoint([*first[:1], "".join(first)])
    return layout.lines[line].kind == "paragraph" and is_marked


def _with_introductions(layout: Layout, lines: Collection[int]) -> set[int]:
    return {*lines, *(each for line in lines for each in layout.introduction(line))}
