"""Formatting quotes as an answer."""

import re

from agent.answer import Source
from agent.evidence.passage import as_source
from agent.quoting.weighing import Evidence
from rag.pages.page import Block

# Code and escapes stay as they are. Any other [1] in a page would look like a citation.
MARK_LIKE = re.compile(r"\\.|(`+).+?\1|\[(?P<numbers>[\d,\s–-]+)\](?P<link>\()?")


def quoted_answer(evidence: Evidence) -> tuple[str, list[Source]]:
    """Markdown in which each quote ends with its mark, and the source of each mark."""
    parts, sources = [], []
    for n, quote in enumerate(evidence.quotes, 1):
        text = "\n\n".join(map(_without_marks, quote.blocks))
        inline = quote.blocks[-1].kind in ("paragraph", "list")
        parts.append(f"{text} [{n}]" if inline else f"{text}\n\n[{n}]")
        sources.append(as_source(quote.hit).model_copy(update={"n": n, "snippet": quote.markdown}))
    return "\n\n".join(parts), sources


def _without_marks(block: Block) -> str:
    def escape(match: re.Match[str]) -> str:
        if not match["numbers"]:
            return match[0]
        escaped = rf"\[{match['numbers']}\]"
        return f"[{escaped}](" if match["link"] else escaped

    return block.markdown if block.kind == "code" else MARK_LIKE.sub(escape, block.markdown)
