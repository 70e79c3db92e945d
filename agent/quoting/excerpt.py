"""Choosing the lines of a section to quote, around the chunk that was found."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from agent.quoting.layout import Layout
from rag.pages.pieces import is_label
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
    warnings = [line for line in range(max(core[-1], chunk[-1])) if _is_warning(layout, line)]
    shown = _with_context(layout, core, warnings)
    shown |= _with_introductions(layout, _neighbours(layout, group))
    others = {layout.group(line) for line in chunk} - {group}
    after = sorted((each for each in others if each.start > likeliest), key=min)
    before = sorted((each for each in others if each.start < likeliest), key=min, reverse=True)
    for side in (after, before):
        for other in side:
            options = (other, [line for line in other if line in chunk])
            short = (lines for lines in options if layout.size(lines) <= size.room)
            grown = (shown | _with_context(layout, lines, warnings) for lines in short)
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


def _with_context(layout: Layout, lines: Sequence[int], warnings: Sequence[int]) -> set[int]:
    """Lines of one group with their introductions and, if the group is a procedure, the last
    two of the section's `warnings` that stand above them."""
    found = set(lines)
    if layout.is_procedure(group := layout.group(lines[0])):
        for line in [line for line in warnings if line < lines[0]][-2:]:
            found.update(_warning_text(layout, line, group))
    return _with_introductions(layout, found)


def _warning_text(layout: Layout, line: int, procedure: range) -> Sequence[int]:
    """A warning's whole group if that is short. Else its paragraph, or a title and the next."""
    group = layout.group(line)
    if group != procedure and layout.size(group) <= _LONGEST_WARNING:
        return group
    is_title = is_label(layout.blocks[layout.lines[line].block])
    return [line, line + 1] if is_title and line + 1 in group else [line]


def _neighbours(layout: Layout, group: range) -> set[int]:
    """The paragraph after a group may hold its exception, and the one before a procedure its
    precondition."""
    beside = [group.stop, group.start - 1] if layout.is_procedure(group) else [group.stop]
    found: set[int] = set()
    for line in filter(layout.is_paragraph, beside):
        neighbour = layout.group(line)
        starts_new_topic = line == group.stop and len(neighbour) > 1
        if not starts_new_topic and layout.size(neighbour) <= _LONGEST_NEIGHBOUR:
            found.update(neighbour)
    return found


def _is_warning(layout: Layout, line: int) -> bool:
    if layout.lines[line].kind != "paragraph":
        return False
    opening = layout.lines[line].markdown[:30]
    first = words(opening)[:2]
    return "⚠" in opening or not _WARNINGS.isdisjoint([*first[:1], "".join(first)])


def _with_introductions(layout: Layout, lines: Collection[int]) -> set[int]:
    return {*lines, *(each for line in lines for each in layout.introduction(line))}
