"""Deciding between a sure reply, an unsure one and none, and what it quotes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from agent.evidence.candidates import Candidate
from agent.evidence.passage import Passage
from agent.evidence.reading import Reading
from agent.evidence.signals import Asked
from agent.quoting.excerpt import Size
from agent.quoting.likeliest import Likeliest, likeliest_units
from agent.quoting.quote import Quote, quote_around
from agent.quoting.siblings import differing_siblings
from rag.library import Hit, View
from rag.search.settings import SearchSettings
from rag.text.terms import terms

Band = Literal["sure", "unsure", "nothing"]

FIRST = Size(longest=1500, room=1000)
_SECOND = Size(longest=900, room=400)
_SIDE_BY_SIDE = Size(longest=900, room=0)
_CLOSE = {"sure": 0.55, "unsure": 0.3}  # of the best chance, for a second quote to be shown
_SHORT_INTRODUCTION = 500  # characters
_MOST_SIBLINGS = 3
_SAME_TEXT = 0.8  # the share of terms at which a second quote only repeats the first


@dataclass(frozen=True)
class Evidence:
    confidence: float  # the chance that the best chunk answers
    band: Band
    quotes: tuple[Quote, ...] = ()
    varies: bool = False  # the quotes are siblings that answer differently
    parts: tuple["Evidence", ...] = ()  # for each question, if there are several

    @property
    def enough(self) -> bool:
        return self.band == "sure"


def weigh(query: str, hits: Sequence[Hit], view: View, *, strict: bool = False) -> Evidence:
    """`strict` is for a question that nobody put to the bot: it needs more confidence, and
    gets no unsure reply."""
    return weigh_readings([Reading.of(query, hits, view)], view, strict=strict)


def weigh_readings(
    readings: Sequence[Reading], view: View, *, strict: bool = False, tentative: bool = False
) -> Evidence:
    """`readings` has one for each question of a message. The best of them sets the band, and
    with `tentative` counts as sure whatever its confidence."""
    parts = []
    found = [reading.candidates(view) for reading in readings]
    highest = max(map(confidence_in, found), default=0.0)
    for reading, candidates in zip(readings, found, strict=True):
        confidence = confidence_in(candidates)
        band = band_of(confidence, view.settings, strict=strict) if candidates else "nothing"
        band = "sure" if tentative and confidence == highest else band
        size = _SECOND if readings[1:] else FIRST
        parts.append(choose_quotes(reading.asked, candidates, reading.hits, view, band, size))
    if len(parts) == 1:
        return parts[0]
    parts = _without_repeats(parts)
    best = max(parts, key=lambda part: part.confidence)
    quotes = tuple(quote for part in parts for quote in part.quotes)
    return Evidence(best.confidence, best.band, quotes, any(p.varies for p in parts), (*parts,))


def _without_repeats(parts: Sequence[Evidence]) -> list[Evidence]:
    """Each keeps its best quote, so that the reply stays short. One from the same section as an
    earlier question's goes into that quote."""
    kept: list[Evidence] = []
    for part in parts:
        quotes = part.quotes if part.varies else part.quotes[:1]
        for n, earlier in enumerate(kept):
            if len(quotes) == len(earlier.quotes) == 1 and (
                both := earlier.quotes[0].merged(*quotes)
            ):
                kept[n], quotes = replace(earlier, quotes=(both,)), ()
        kept.append(replace(part, quotes=quotes))
    return kept


def confidence_in(candidates: Sequence[Candidate]) -> float:
    return round(candidates[0].chance, 3) if candidates else 0.0


def band_of(confidence: float, settings: SearchSettings, *, strict: bool = False) -> Band:
    if confidence >= max(settings.min_confidence, settings.strict_confidence if strict else 0):
        return "sure"
    return "unsure" if confidence >= settings.unsure_confidence and not strict else "nothing"


def choose_quotes(
    asked: Asked,
    candidates: Sequence[Candidate],
    hits: Sequence[Hit],
    view: View,
    band: Band,
    size: Size = FIRST,
) -> Evidence:
    """The best chunk, and beside it either its differing siblings, a close runner-up, or the
    subsection that it introduces."""
    confidence = confidence_in(candidates)
    if band == "nothing" or not candidates:
        return Evidence(confidence, "nothing")
    best, wanted = candidates[0], set(terms(asked.text))
    close = [
        each.hit
        for each in candidates[1:]
        if each.chance >= _CLOSE[band] * best.chance and not repeats(each.hit, best.hit.chunk.text)
    ][:1]
    answer, *others = likeliest_units(asked, [best.hit, *close], view)

    if band == "sure" and (
        siblings := differing_siblings(asked, best.hit, answer.unit, hits, view)
    ):
        shown = [(best.hit, answer), *((hit, Likeliest(u)) for hit, u in siblings[:_MOST_SIBLINGS])]
        quotes = tuple(quote_around(hit, unit, wanted, view, _SIDE_BY_SIDE) for hit, unit in shown)
        return Evidence(confidence, band, quotes, varies=True)

    quotes = (quote_around(best.hit, answer, wanted, view, size),)
    seconds = list(zip(close, others, strict=True)) or _first_subsection(best.hit, view)
    for hit, unit in seconds:
        second = quote_around(hit, unit, wanted, view, _SECOND)
        quotes = (merged,) if (merged := quotes[0].merged(second)) else (quotes[0], second)
    return Evidence(confidence, band, quotes)


def _first_subsection(hit: Hit, view: View) -> list[tuple[Hit, Likeliest]]:
    """A short introduction matches a question well, but often only announces what follows."""
    chunks, depth = view.chunks(hit.source, hit.info.path), len(hit.chunk.headings)
    if len(hit.chunk.text) > _SHORT_INTRODUCTION or hit.chunk not in chunks[:-1]:
        return []
    following = replace(hit, chunk=chunks[chunks.index(hit.chunk) + 1])
    headings = following.chunk.headings
    if not (following.chunk.blocks and headings[depth:] and headings[:depth] == hit.chunk.headings):
        return []
    return [(following, Likeliest(Passage.from_hit(following).units[0], stands_out=False))]


def repeats(hit: Hit, text: str) -> bool:
    own, first = set(terms(hit.chunk.text)), set(terms(text))
    figures = {term for term in own - first if term[0].isdigit()}
    return not figures and len(own & first) >= _SAME_TEXT * len(own)
