"""A quote: whole lines of one section, with a mark wherever something is left out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from agent.quoting.excerpt import Size, choose_lines
from agent.quoting.layout import Layout
from agent.quoting.likeliest import Likeliest
from rag.library import Hit, View
from rag.pages.page import Block
from rag.pages.pieces import is_label, join

LONGEST_CODE = 1500  # characters; a longer listing is cut at a line


@dataclass(frozen=True)
class Gap:
    """Where text is left out."""

    lines: int  # how many items, rows or lines of a quoted group; 0 for other text


@dataclass(frozen=True)
class Quote:
    hit: Hit
    layout: Layout
    lines: tuple[int, ...]
    bold: tuple[str, ...]  # the Markdown of the likeliest sentences or rows

    @cached_property
    def parts(self) -> list[Block | Gap]:
        layout = self.layout
        # A label from further up is shown as a heading, and not as the start of its group.
        body = [n for n in self.lines if not is_label(layout.blocks[layout.lines[n].block])]
        cut = {each for line in body for each in layout.group(line)}.difference(self.lines)
        parts: list[Block | Gap] = []
        previous = min([*cut, *self.lines]) - 1
        for number, group in groupby(self.lines, key=lambda line: layout.lines[line].block):
            block, lines = layout.blocks[number], list(group)
            # A table's rows stay together under one header, and its gap comes after it.
            for run in [lines] if block.kind == "table" else _runs(lines):
                span = layout.block(run[0]) if block.kind == "table" else run
                if skipped := range(previous + 1, span[0]):
                    _add_gap(parts, len(cut.intersection(skipped)))
                kept, clipped = _clip(join(block, [layout.lines[line].piece for line in run]))
                parts.append(kept)
                if missing := clipped + len(span) - len(run):
                    _add_gap(parts, missing)
                previous = span[-1]
        if rest := sum(line > previous for line in cut):
            _add_gap(parts, rest)
        return parts

    @property
    def markdown(self) -> str:
        return "\n\n".join("…" if isinstance(part, Gap) else part.markdown for part in self.parts)

    @property
    def omitted(self) -> int:
        return sum(part.lines for part in self.parts if isinstance(part, Gap))

    def merged(self, other: "Quote") -> "Quote | None":
        """One quote for both, if they are from the same section."""
        if self._section != other._section:
            return None
        lines = tuple(sorted({*self.lines, *other.lines}))
        return replace(self, lines=lines, bold=self.bold + other.bold)

    @property
    def _section(self) -> object:
        return self.hit.source, self.hit.info.path, self.hit.chunk.headings, self.layout.blocks


def quote_around(hit: Hit, likeliest: Likeliest, asked: set[str], view: View, size: Size) -> Quote:
    """`likeliest` is in the hit's chunk, and `asked` holds the question's terms."""
    layout, chunk = _locate(hit, view)
    unit = likeliest.unit
    lines = choose_lines(layout, chunk, chunk[unit.position], asked, size)
    return Quote(hit, layout, tuple(lines), (unit.markdown,) if likeliest.stands_out else ())


def _locate(hit: Hit, view: View) -> tuple[Layout, list[int]]:
    """The chunk's section, and the line of each of the chunk's units. A chunk whose section is
    not found, as when its version has been pruned meanwhile, stands for a section itself."""
    page, chunk = view.page(hit.source, hit.info.path), hit.chunk
    sections = [s.blocks for s in page.sections if s.headings == chunk.headings] if page else []
    layouts = map(Layout, [*sections, chunk.blocks])
    return next((layout, lines) for layout in layouts if (lines := layout.find(chunk.blocks)))


def _runs(lines: Sequence[int]) -> list[list[int]]:
    by_offset = groupby(enumerate(lines), key=lambda each: each[1] - each[0])
    return [[line for _, line in run] for _, run in by_offset]


def _add_gap(parts: list[Block | Gap], lines: int) -> None:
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
