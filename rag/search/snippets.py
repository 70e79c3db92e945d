"""The line of a chunk that is shown in a list of results."""

from collections.abc import Mapping

from rag.search.bm25 import rank_texts
from rag.text.sentences import sentence_ranges

LENGTH = 220


def snippet(text: str, weights: Mapping[str, float]) -> str:
    """Starts at the sentence that best matches the query, given as a weight for each term."""
    text = text[:5000]
    sentences = [text[start:end] for start, end in sentence_ranges(text)]
    best = rank_texts(weights, sentences, weights.__getitem__)[0]
    line = " ".join("".join(sentences[best:]).split())
    length = LENGTH if len(line.encode()) < 2 * len(line) else LENGTH // 2
    if len(line) <= length:
        return line
    space = line.rfind(" ", length - 30, length)
    return line[: space if space > 0 else length].rstrip(" ,;:，") + "…"
