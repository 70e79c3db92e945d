"""The line of a chunk that is shown in a list of results."""

import re
from collections.abc import Mapping

from rag.text.terms import fold

LENGTH = 220
BREAK = re.compile(r"(?<=[.!?]) +(?=[A-Z])|(?<=[。！？])|\n+")


def snippet(text: str, weights: Mapping[str, float]) -> str:
    """From the sentence that holds most of the query. Stems are sought as substrings, which is
    near enough and ten times as quick as stemming the chunk."""
    sentences = [sentence for sentence in BREAK.split(text[:5000]) if sentence.strip()]
    stems = {term.removesuffix("i"): weight for term, weight in weights.items()}
    scores = [
        sum(weight for stem, weight in stems.items() if stem in sentence)
        for sentence in map(fold, sentences)
    ]
    start = scores.index(max(scores)) if scores else 0
    line = " ".join(" ".join(sentences[start:]).split())
    length = LENGTH if len(line.encode()) < 2 * len(line) else LENGTH // 2
    if len(line) <= length:
        return line
    space = line.rfind(" ", length - 30, length)
    return line[: space if space > 0 else length].rstrip(" ,;:，") + "…"
