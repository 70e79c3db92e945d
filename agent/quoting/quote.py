"""A quote: whole lines of one section, with a mark wherever something is left out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from agent.quoting.excerpt import Size, choose_lines
from agent.quoting.layout import Layout, Line, Place
from agent.quoting.likeliest import Likeliest
from rag.library import Hit, View
from rag.pages.page import Block
from rag.pages.pieces import ITEM, is_label, join

LONGEST_CODE = 1500  # characters; a longer listing is cut at a line


@dataclass(frozen=True)
class Gap:
    """Where text is left out."""

    lines: int  # how many items, rows or lines of a quoted group; 0 for other text


@dataclass(frozen=True)
class Text:
    """Quoted lines of one block."""

    block: Block
    bold: tuple[range, ...]  # in the block's Markdown, in order


@dataclass(frozen=True)
class Bold:
    """A likeliest sentence or row."""

    place: Place
    markdown: str  # without its list marker


@dataclass(frozen=True)
class Quote:
    hit: Hit
    layout: Layout
    lines: tuple[int, ...]
    bold: frozenset[Bold]
    clips_code: bool = True
    continues: bool = False  # an earlier quote has shown what it skips, so that is not counted

    @cached_property
    def parts(self) -> list[Text | Gap]:
        layout = self.layout
        # A label from further up is shown as a heading, and not as the start of its group.
        body = [n for n in self.lines if not is_label(layout.blocks[layout.lines[n].block])]
        groups = {layout.group(line) for line in body}
        cut = {line for group in groups for line in group}.difference(self.lines)
        if self.continues:
            cut = {line for line in cut if line > self.lines[-1]}
        parts: list[Text | Gap] = []
        previous = min([*cut, *self.lines]) - 1
        for number, group in groupby(self.lines, key=lambda line: layout.lines[line].block):
            block, lines = layout.blocks[number], list(group)
            # A table's rows stay together under one header, and its gap comes after it.
            for run in [lines] if block.kind == "table" else _runs(layout, lines):
                span = layout.block(run[0]) if block.kind == "table" else run
                skipped = range(previous + 1, span[0])
                # Two runs of one list with nothing between would be read, and numbered, as one.
                if skipped or run[0] != lines[0]:
                    _add_gap(parts, len(cut.intersection(skipped)))
                quoted = [layout.lines[line] for line in run]
                joined = _joined(block, quoted)
                kept, clipped = _clip(joined) if self.clips_code else (joined, 0)
                parts.append(Text(kept, self._bold_ranges(kept, quoted)))
                if missing := clipped + len(cut.intersection(span)):
                    _add_gap(parts, missing)
                previous = span[-1]
        if rest := sum(line > previous for line in cut):
            _add_gap(parts, rest)
        return parts

    @property
    def markdown(self) -> str:
        return "\n\n".join(
            "…" if isinstance(part, Gap) else part.block.markdown for part in self.parts
        )

    @property
    def omitted(self) -> int:
        return sum(part.lines for part in self.parts if isinstance(part, Gap))

    def merged(self, other: "Quote") -> "Quote | None":
        """One quote for both, if they are from the same section."""
        if self._section != other._section:
            return None
        lines = tuple(sorted({*self.lines, *other.lines}))
        return replace(self, lines=lines, bold=self.bold | other.bold)

    def _bold_ranges(self, joined: Block, lines: Sequence[Line]) -> tuple[range, ...]:
        """By position, since the same words may stand elsewhere in the quote."""
        ranges = []
        for bold in sorted(self.bold, key=lambda each: each.place.end):
            if joined.kind != "code" and (own := self.layout.lines[bold.place.line]) in lines:
                *before, last = (line for line in lines if line.piece.start < bold.place.end)
                last = replace(last, piece=replace(last.piece, end=bold.place.end))
                end = len(_joined(self.layout.blocks[own.block], [*before, last]).markdown)
                if joined.markdown.endswith(bold.markdown, 0, end):
                    ranges.append(range(end - len(bold.markdown), end))
        return tuple(ranges)

    @property
    def _section(self) -> object:
        return self.hit.source, self.hit.info.path, self.hit.chunk.headings, self.layout.blocks


def quote_around(hit: Hit, likeliest: Likeliest, asked: set[str], view: View, size: Size) -> Quote:
    """`likeliest` is in the hit's chunk, and `asked` holds the question's terms."""
    layout, places = locate(hit, view)
    unit, place = likeliest.unit, places[likeliest.unit.position]
    lines = choose_lines(layout, [each.line for each in places], place.line, asked, size)
    marker = ITEM.match(unit.markdown) if unit.kind == "list" else None
    sentence = unit.markdown[marker.end() if marker else 0 :].strip()
    bold = [Bold(place, sentence)] if sentence and likeliest.stands_out else []
    return Quote(hit, layout, tuple(lines), frozenset(bold))


def locate(hit: Hit, view: View) -> tuple[Layout, list[Place]]:
    """The chunk's section, and the place of each of the chunk's units. A chunk whose section is
    not found, as when its version has been pruned meanwhile, stands for a section itself."""
    page, chunk = view.page(hit.source, hit.info.path), hit.chunk
    sections = [s.blocks for s in page.sections if s.headings == chunk.headings] if page else []
    # A short section's text may also be part of another that has the same headings.
    sections.sort(key=lambda blocks: blocks != chunk.blocks)
    layouts = map(Layout, [*sections, chunk.blocks])
    return next((layout, places) for layout in layouts if (places := layout.find(chunk.blocks)))


def _runs(layout: Layout, lines: Sequence[int]) -> list[list[int]]:
    """Adjacent lines. A run that starts among nested items ends with them, since they are shown
    without their indent."""
    runs = [[lines[0]]]
    for line in lines[1:]:
        run = runs[-1]
        if line == run[-1] + 1 and layout.lines[line].indent >= layout.lines[run[0]].indent:
            run.append(line)
        else:
            runs.append([line])
    return runs


def _joined(block: Block, lines: Sequence[Line]) -> Block:
    """An item whose start is left out has an ellipsis after its marker."""
    joined = join(block, [line.piece for line in lines])
    if lines[0].continues_item and (marker := ITEM.match(joined.markdown)):
        return Block(kind="list", markdown=f"{marker[0]}… {joined.markdown[marker.end() :]}")
    return joined


def _add_gap(parts: list[Text | Gap], lines: int) -> None:
    if parts and isinstance(last := parts[-1], Gap):
        parts[-1] = Gap(last.lines + lines)
    else:
        parts.append(Gap(lines))


def _clip(block: Block) -> tuple[Block, int]:
    """A listing that fits, and how many of its lines are missing."""
    if block.kind != "code":
        return block, 0
    opening, *lines, fence = block.markdown.split("\n")
    if len(code := "\n".join(lines)) <= LONGEST_CODE:
        return block, 0
    kept = code[:LONGEST_CODE].split("\n")[:-1]  # never half of a command
    markdown = "\n".join([opening, *kept, "…", fence])
    return Block(kind="code", markdown=markdown), len(lines) - len(kept)
