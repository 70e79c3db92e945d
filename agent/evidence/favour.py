"""What preferring or demoting a page does to the choice of an answer.

Adding to a chunk's chance would make a preferred page answer what it does not say. So favour only
sets the order in which pages get their turn, and each must then pass the scorer by itself.
"""

from collections.abc import Sequence

from agent.evidence.signals import Asked, Signals, search_signals
from rag.library import Hit, View
from rag.search.ranking import FAVOUR_LIFTS
from rag.search.steering import DEMOTED, PREFERRED

# Not the config's thresholds, so that a pilot's replies stay the same for every threshold.
ANSWERS = 0.5  # with this chance, less favoured pages are not read
PLAUSIBLE = 0.25  # with this chance, a demoted page can only come second


def measured(asked: Asked, hits: Sequence[Hit], view: View) -> list[tuple[Hit, Signals]]:
    """`hits` has the best match first. A page is not behind for its demoted copy matching better,
    and a preferred page has a head start."""
    signals = search_signals(asked, hits, view)
    if len(current := [n for n, hit in enumerate(hits) if hit.favour != DEMOTED]) < len(hits):
        among_current = search_signals(asked, [hits[n] for n in current], view)
        for n, own in zip(current, among_current, strict=True):
            signals[n] |= {name: own[name] for name in ("behind", "lead")}
    for hit, own in zip(hits, signals, strict=True):
        if hit.favour == PREFERRED:
            own["behind"] = max(0.0, own["behind"] - FAVOUR_LIFTS[PREFERRED])
    return list(zip(hits, signals, strict=True))
