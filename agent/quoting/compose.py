"""Laying quotes out as an answer: each under its headings, and ending with its mark."""

import re
from collections.abc import Sequence

from agent.answer import Source
from agent.evidence.passage import as_source
from agent.quoting.quote import Gap, Quote
from rag.pages.page import Block
from rag.pages.pieces import ITEM
from rag.pages.plain import escape_markdown, plain_text

# Code and escapes stay as they are. Any other [1] would pass for a citation.
_MARK_LIKE = re.compile(r"\\.|(`+).+?\1|\[(?P<numbers>[\d,\s–-]+)\](?P<link>\()?")
_STRONG = re.compile(r"(\\.|(`+).+?\2)|\*\*")


def quoted_answer(quotes: Sequence[Quote], first_mark: int = 1) -> tuple[str, list[Source]]:
    """The Markdown, and the source of each mark. A cut is marked as in "… (+3)",
    which the bot puts into the asker's language."""
    parts, sources = [], []
    for n, quote in enumerate(quotes, first_mark):
        place = " › ".join(dict.fromkeys([quote.hit.info.title, *quote.hit.chunk.headings]))
        blocks = _with_bold(quote)
        text = "\n\n".join([f"### {escape_markdown(place)}", *map(_without_marks, blocks)])
        inline = blocks[-1].kind in ("paragraph", "list")
        parts.append(f"{text} [{n}]" if inline else f"{text}\n\n[{n}]")
        changes = {"n": n, "snippet": quote.markdown, "omitted": quote.omitted}
        sources.append(as_source(quote.hit).model_copy(update=changes))
    return "\n\n".join(parts), sources


def _with_bold(quote: Quote) -> list[Block]:
    blocks = [_gap_block(part) if isinstance(part, Gap) else part for part in quote.parts]
    for sentence in quote.bold:
        for number, block in enumerate(blocks):
            if block.kind != "code" and (marked := _bold(block, sentence.strip())):
                blocks[number] = Block(kind=block.kind, markdown=marked)
                break
    return blocks


def _gap_block(gap: Gap) -> Block:
    return Block(kind="paragraph", markdown=f"… (+{gap.lines})" if gap.lines else "…")


def _bold(block: Block, sentence: str) -> str | None:
    """The block with the sentence in bold, if it is there and that changes none of its words."""
    marker = ITEM.match(sentence) if block.kind == "list" else None
    sentence = sentence[marker.end() :] if marker else sentence
    if not sentence or sentence not in block.markdown:
        return None
    if block.kind == "table":
        cells = re.split(r"(?<!\\)\|", sentence)[1:-1]
        options = ["| " + " | ".join(_strong(cell.strip()) for cell in cells) + " |"]
    else:
        # Markdown closes no bold after punctuation unless a space follows, and Chinese has none.
        options = [_strong(sentence), _strong(sentence[:-1]) + sentence[-1]]
    before = plain_text(block.markdown)
    marked = (block.markdown.replace(sentence, option, 1) for option in options)
    return next((each for each in marked if plain_text(each) == before), None)


def _strong(markdown: str) -> str:
    plain = _STRONG.sub(lambda match: match[1] or "", markdown)  # bold cannot be nested
    return f"**{plain}**" if plain else ""


def _without_marks(block: Block) -> str:
    def escaped(match: re.Match[str]) -> str:
        if not match["numbers"]:
            return match[0]
        brackets = rf"\[{match['numbers']}\]"
        return f"[{brackets}](" if match["link"] else brackets

    return block.markdown if block.kind == "code" else _MARK_LIKE.sub(escaped, block.markdown)
