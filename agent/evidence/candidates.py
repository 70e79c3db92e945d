"""Ranking search's best chunks by the chance that each answers the question."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agent.evidence import scorer
from agent.evidence.signals import (
    Asked,
    Signals,
    judge_reads,
    judge_signals,
    reader_signals,
    search_signals,
)
from rag.library import Hit, View
from rag.text.terms import terms

_MOST = 4
_BEHIND = 8  # in search's log odds; a chunk further behind the best almost never answers
_AT_ONCE = 2  # fixed, so that a reply does not depend on the number of cores
_HOPELESS = 0.02  # by search's signals alone; the judge is not asked
_SETTLED = 0.7  # once a chunk has this chance, the judge reads no further ones
_LONG_QUESTION = 10  # terms
_IDENTIFIER = re.compile(r"(?<![\w.-])(?:[A-Za-z]+[_-]?\d{3,}\w*|v?\d+\.\d+\.\d+)", re.ASCII)


@dataclass(frozen=True)
class Candidate:
    hit: Hit
    chance: float


def shortlist(hits: Sequence[Hit]) -> list[Hit]:
    best = sorted((hit for hit in hits if hit.chunk.blocks), key=lambda hit: -hit.match)
    return [hit for hit in best[:_MOST] if best[0].match - hit.match < _BEHIND]


def first_signals(asked: Asked, hits: Sequence[Hit], view: View) -> tuple[str, list[Signals]]:
    """The name of the scorer for search's signals, and the signals of each shortlisted chunk."""
    ordered = sorted((hit for hit in hits if hit.chunk.blocks), key=lambda hit: -hit.match)
    signals = search_signals(asked, ordered[:_MOST], view)[: len(shortlist(hits))]
    return view.language if signals and "relevance" in signals[0] else "keywords", signals


def rank_candidates(asked: Asked, hits: Sequence[Hit], view: View) -> list[Candidate]:
    """Likeliest first. Empty if none of the hits can be the answer."""
    scorers, listed = scorer.fitted_scorers(), shortlist(hits)
    if not (listed and asked.weights) or _lacks_identifier(asked, listed):
        return []
    models, signals = first_signals(asked, hits, view)
    chances = [scorers[models].chance(each) for each in signals]
    hopeful = [
        n for n, chance in enumerate(chances) if chance >= _HOPELESS and models != "keywords"
    ]

    if hopeful and (found := view.judge()):
        effort, judge = found
        readable = [n for n in hopeful if judge_reads(asked, listed[n])]
        for start in range(0, len(readable), _AT_ONCE):
            batch = readable[start : start + _AT_ONCE]
            verdicts = judge_signals(asked, [listed[n] for n in batch], judge)
            for n, verdict in zip(batch, verdicts, strict=True):
                chances[n] = scorers[f"{models} {effort}"].chance(signals[n] | verdict)
            if max(chances[n] for n in batch) >= _SETTLED:
                break
    elif hopeful and (reader := view.reader()):
        readings = reader_signals(asked, [listed[n] for n in hopeful], reader)
        for n, reading in zip(hopeful, readings, strict=True):
            chances[n] = scorers["english fast"].chance(signals[n] | reading)
    return sorted(map(Candidate, listed, chances), key=lambda candidate: -candidate.chance)


def _lacks_identifier(asked: Asked, hits: Sequence[Hit]) -> bool:
    """Models take ERR_4012 for ERR_4021. A long question may just mention a code in passing."""
    wanted = {terms(name)[0] for name in _IDENTIFIER.findall(asked.text[:300])}
    if not wanted or len({*terms(asked.text)}) > _LONG_QUESTION:
        return False
    return all(wanted.isdisjoint(terms(hit.text)) for hit in hits)
