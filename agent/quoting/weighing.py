"""Deciding between a sure reply, an unsure one and none, and what it quotes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from agent.evidence.candidates import Candidate, rank_candidates
from agent.evidence.signals import Asked
from agent.quoting.likeliest import Likeliest, likeliest_units
from agent.quoting.quote import Quote, quote_around
from agent.quoting.siblings import differing_siblings
from rag.library import Hit, View
from rag.search.settings import SearchSettings
from rag.text.terms import terms

Band = Literal["sure", "unsure", "nothing"]

# Characters that a quote may grow to with the text around its answer. The answer's own group
# is shown whole even if it is longer.
_ROOM = 1000
_SECOND_ROOM = 500
_CLOSE = {"sure": 0.7, "unsure": 0.3}  # of the best chance, for a second quote to be shown
_MOST_SIBLINGS = 3
_SAME_TEXT = 0.8  # the share of terms at which a second quote only repeats the first


@dataclass(frozen=True)
class Evidence:
    confidence: float  # the chance that the best chunk answers
    band: Band
    quotes: tuple[Quote, ...] = ()
    varies: bool = False  # the quotes are siblings that answer differently

    @property
    def enough(self) -> bool:
        return self.band == "sure"


def weigh(query: str, hits: Sequence[Hit], view: View, *, strict: bool = False) -> Evidence:
    """`strict` is for a question that nobody put to the bot: it needs more confidence, and
    gets no unsure reply."""
    asked = Asked.read(query, view)
    candidates = rank_candidates(asked, hits, view)
    confidence = confidence_in(candidates)
    band = band_of(confidence, view.settings, strict=strict) if candidates else "nothing"
    return choose_quotes(asked, candidates, hits, view, band)


def confidence_in(candidates: Sequence[Candidate]) -> float:
    return round(candidates[0].chance, 3) if candidates else 0.0


def band_of(confidence: float, settings: SearchSettings, *, strict: bool = False) -> Band:
    if confidence >= (settings.strict_confidence if strict else settings.min_confidence):
        return "sure"
    return "unsure" if confidence >= settings.unsure_confidence and not strict else "nothing"


def choose_quotes(
    asked: Asked, candidates: Sequence[Candidate], hits: Sequence[Hit], view: View, band: Band
) -> Evidence:
    """The best chunk, and beside it either its differing siblings or a close runner-up."""
    confidence = confidence_in(candidates)
    if band == "nothing" or not candidates:
        return Evidence(confidence, "nothing")
    best, wanted = candidates[0], set(terms(asked.text))
    close = [
        each.hit
        for each in candidates[1:]
        if each.chance >= _CLOSE[band] * best.chance and not _repeats(each.hit, best.hit)
    ][:1]
    answer, *others = likeliest_units(asked, [best.hit, *close], view)

    siblings = (
        differing_siblings(asked, best.hit, answer.unit, hits, view) if band == "sure" else []
    )
    if siblings:
        shown = [(best.hit, answer), *((hit, Likeliest(u)) for hit, u in siblings[:_MOST_SIBLINGS])]
        quotes = tuple(quote_around(hit, unit, wanted, view, 0) for hit, unit in shown)
        return Evidence(confidence, band, quotes, varies=True)

    quotes = (quote_around(best.hit, answer, wanted, view, _ROOM),)
    for hit, unit in zip(close, others, strict=True):
        second = quote_around(hit, unit, wanted, view, _SECOND_ROOM)
        quotes = (merged,) if (merged := quotes[0].merged(second)) else (quotes[0], second)
    return Evidence(confidence, band, quotes)


def _repeats(hit: Hit, best: Hit) -> bool:
    own, first = set(terms(hit.chunk.text)), set(terms(best.chunk.text))
    figures = {term for term in own - first if term[0].isdigit()}
    return not figures and len(own & first) >= _SAME_TEXT * len(own)
