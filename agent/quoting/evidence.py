"""Whether the hits answer a question, and with which words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from agent.quoting.passages import Quote, choose, split_hit
from rag.library import Hit, View
from rag.search.terms import terms


@dataclass(frozen=True)
class Evidence:
    confidence: float
    enough: bool
    quotes: tuple[Quote, ...]  # the best there are, even if they are not enough


def weigh(query: str, hits: Sequence[Hit], view: View, *, strict: bool = False) -> Evidence:
    hits = [hit for hit in hits if hit.chunk.blocks][:2]
    if not hits:
        return Evidence(0.0, False, ())
    weights = {term: view.rarity(term) for term in terms(query)}

    def coverage(text: str) -> float:
        return sum(weights.get(term, 0) for term in set(terms(text))) / (sum(weights.values()) or 1)

    units = [unit for number, hit in enumerate(hits) for unit in split_hit(number, hit)]
    for unit in units:
        unit.worth = (0.2 + coverage(unit.text)) / (1 + unit.hit)
    relevance = hits[0].relevance
    odds = 8 * (coverage(hits[0].text) - 0.4) if relevance is None else (relevance + 1) / 2
    confidence = 1 / (1 + math.exp(-odds))
    least = view.settings.strict_confidence if strict else view.settings.min_confidence
    return Evidence(confidence, confidence >= least, tuple(choose(hits, units)))
