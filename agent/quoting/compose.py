"""Laying quotes out as an answer: each under its headings, and ending with its mark."""

import re
from collections.abc import Sequence

from agent.answer import Source
from agent.evidence.passage import as_source
from agent.quoting.quote import Gap, Quote, Text
from rag.pages.page import Block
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
        blocks = [_gap_block(p) if isinstance(p, Gap) else _with_bold(p) for p in quote.parts]
        text = "\n\n".join([f"### {escape_markdown(place)}", *map(_without_marks, blocks)])
        inline = blocks[-1].kind in ("paragraph", "list")
        parts.append(f"{text} [{n}]" if inline else f"{text}\n\n[{n}]")
        changes = {"n": n, "snippet": quote.markdown, "omitted": quote.omitted}
        sources.append(as_source(quote.hit).model_copy(update=changes))
    return "\n\n".join(parts), sources


def _with_bold(text: Text) -> Block:
    block = text.block
    for span in reversed(text.bold):  # so that the earlier positions stay true
        block = Block(kind=block.kind, markdown=_bold(block, span))
    return block


def _gap_block(gap: Gap) -> Block:
    return Block(kind="paragraph", markdown=f"… (+{gap.lines})" if gap.lines else "…")


def _bold(block: Block, span: range) -> str:
    """The block's Markdown with this part in bold, unless that changes any of its words."""
    text = block.markdown
    sentence = text[span.start : span.stop]
    if block.kind == "table":
        cells = re.split(r"(?<!\\)\|", sentence)[1:-1]
        options = ["| " + " | ".join(_strong(cell.strip()) for cell in cells) + " |"]
    else:
        # Markdown closes no bold after punctuation unless a space follows, and Chinese has none.
        options = [_strong(sentence), _strong(sentence[:-1]) + sentence[-1]]
    before = plain_text(text)
    marked = (text[: span.start] + option + text[span.stop :] for option in options)
    return next((each for each in marked if plain_text(each) == before), text)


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
