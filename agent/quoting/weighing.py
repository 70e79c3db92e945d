"""Deciding whether the hits answer a question, and what to quote from them."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent.evidence import odds
from agent.evidence.passage import Passage
from agent.evidence.signals import gather
from agent.quoting.selection import Quote, choose
from rag.library import Hit, View

PASSAGES = 3
LARGEST_GAP = 8  # log odds; a chunk this far below the best is skipped, to save time


@dataclass(frozen=True)
class Evidence:
    confidence: float
    enough: bool
    quotes: tuple[Quote, ...]  # the best there are, even if they are not enough


def weigh(query: str, hits: Sequence[Hit], view: View, *, strict: bool = False) -> Evidence:
    best = sorted((hit for hit in hits if hit.chunk.blocks), key=lambda hit: -hit.match)
    best = [hit for hit in best[:PASSAGES] if best[0].match - hit.match < LARGEST_GAP]
    if not best:
        return Evidence(0.0, False, ())
    passages = [Passage.from_hit(hit, whole_wide_tables=True) for hit in best]
    signals = gather(query, best, passages, view)
    confidence = round(odds.confidence(signals), 3)
    least = view.settings.strict_confidence if strict else view.settings.min_confidence
    quotes = choose(best, passages, odds.unit_chances(signals), view)
    return Evidence(confidence, confidence >= least, tuple(quotes))
