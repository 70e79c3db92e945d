"""Cutting a page into the chunks that are searched."""

import math
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType

from pydantic import BaseModel

from rag.pages.page import Block, Page, Picture, Section
from rag.pages.pieces import ITEM, Piece, is_label, join, split_block
from rag.pages.plain import plain_text
from rag.text.sentences import reading_length

CHUNKER_VERSION = 2
CHUNK_SIZE = 900  # about 200 tokens, which the embedder reads whole
LONGEST_LEAD_IN = 250
_MOST_PICTURES = 3


class Chunk(BaseModel, frozen=True):
    """Part of one section. Its blocks are valid Markdown: rows keep their table's header, and
    code is never cut."""

    headings: tuple[str, ...]
    url: str | None
    blocks: tuple[Block, ...]
    text: str  # the blocks without markup
    context: str = ""  # helps to find the chunk, and is never quoted
    pictures: tuple[Picture, ...] = ()

    @property
    def markdown(self) -> str:
        return "\n\n".join(block.markdown for block in self.blocks)

    def heading_path(self, title: str) -> str:
        return " > ".join((title, *self.headings))

    def embedding_text(self, title: str) -> str:
        return "\n".join(filter(None, (self.heading_path(title), self.context, self.text)))


def chunk_page(page: Page, contexts: Mapping[int, str] = MappingProxyType({})) -> list[Chunk]:
    """`contexts` holds, by section number, a line that says what the section is about."""
    chunks = []
    for number, section in enumerate(page.sections):
        if not section.blocks and _is_parent_of_next(
            section, page.sections[number + 1 : number + 2]
        ):
            continue
        if section.pictures and not (section.blocks or _is_new(section, page.sections[:number])):
            continue
        chunks += [
            Chunk(
                headings=section.headings,
                url=section.url or page.info.url,
                blocks=tuple(blocks),
                text="\n".join(plain_text(block.markdown) for block in blocks),
                context=contexts.get(number, ""),
                pictures=_pictures_beside(blocks, section),
            )
            for blocks in _group(section.blocks)
        ]
    return chunks or [Chunk(headings=(), url=page.info.url, blocks=(), text="")]


def _pictures_beside(blocks: Sequence[Block], section: Section) -> tuple[Picture, ...]:
    """All of a section's pictures if it has few, and else those next to these blocks."""
    if len(section.pictures) <= _MOST_PICTURES:
        return section.pictures
    ends = [block.markdown.rpartition("\n")[2] for block in blocks if block.kind != "code"]

    def is_beside(picture: Picture) -> bool:
        around = section.blocks[max(picture.block - 1, 0) : picture.block + 1]
        return any(each in blocks or end in each.markdown for each in around for end in ends)

    return tuple(filter(is_beside, section.pictures))[:_MOST_PICTURES]


def _is_new(section: Section, earlier: Sequence[Section]) -> bool:
    return bool(section.headings) and all(each.headings != section.headings for each in earlier)


def _is_parent_of_next(section: Section, following: Sequence[Section]) -> bool:
    depth = len(section.headings)
    return any(other.headings[:depth] == section.headings for other in following)


def _group(blocks: Sequence[Block]) -> Iterator[list[Block]]:
    parts = [part for block in blocks for part in _cut(block)]
    sizes = [reading_length(part.markdown) for part in parts]
    group: list[Block] = []
    filled, remaining = 0, sum(sizes)
    for part, part_size in zip(parts, sizes, strict=True):
        if group and _is_full(filled, part_size, remaining):
            # What introduces a list, a table or a command goes with it, and a question with its
            # answer.
            is_introduced = part.kind != "paragraph" or is_label(group[-1])
            lead_in = _lead_in(group[-1]) if is_introduced else None
            if group != [lead_in]:
                yield group[:-1] if group[-1] == lead_in else group
                remaining -= filled
                group = [lead_in] if lead_in else []
                filled = reading_length(lead_in.markdown) if lead_in else 0
                remaining += filled
        group.append(part)
        filled += part_size
    yield group


def _is_full(filled: int, following: int, remaining: int) -> bool:
    """Aim at even parts, so that the last one is not tiny."""
    if remaining <= CHUNK_SIZE or filled < CHUNK_SIZE / 6:
        return False
    even = remaining / math.ceil(remaining / CHUNK_SIZE)
    return filled + following > CHUNK_SIZE * 1.15 or filled + following / 2 > even


def _lead_in(block: Block) -> Block | None:
    if block.kind != "paragraph":
        return None
    if reading_length(block.markdown) <= LONGEST_LEAD_IN:
        return block
    last = join(block, split_block(block)[-1:])
    return last if last.markdown.rstrip("*_").endswith((":", "：")) else None


def _cut(block: Block) -> Iterator[Block]:
    remaining = reading_length(block.markdown)
    if remaining <= CHUNK_SIZE or block.kind == "code":
        yield block
        return
    taken: list[Piece] = []
    filled = 0
    for run in _item_groups(block):
        run_size = reading_length(block.markdown[run[0].start : run[-1].end])
        if taken and _is_full(filled, run_size, remaining):
            yield join(block, taken)
            taken, filled, remaining = [], 0, remaining - filled
        taken += run
        filled += run_size
    yield join(block, taken)


def _item_groups(block: Block) -> Iterator[list[Piece]]:
    """Pieces that should stay together: a list item with those under it, if they fit."""
    text = block.markdown
    items: list[list[Piece]] = []
    for piece in split_block(block):
        marker = ITEM.match(text, piece.start) if piece.start == piece.line else None
        if block.kind != "list" or not items or (marker and not marker[1]):
            items.append([])
        items[-1].append(piece)
    for item in items:
        if reading_length(text[item[0].start : item[-1].end]) <= CHUNK_SIZE:
            yield item
        else:
            yield from ([piece] for piece in item)
