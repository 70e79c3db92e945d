"""Turning signals into probabilities: which unit has the answer, and whether any does.

The weights are logistic fits across the benchmark's sets; see docs/benchmarks.md.
"""

import math

import numpy as np

from agent.evidence.signals import Signals

LONG_QUESTION = 10  # terms
USUAL_COVERAGE = 0.45  # assumed when question and passage are in different scripts


def unit_chances(signals: Signals) -> np.ndarray:
    """The probability that each unit has the answer. They sum to 1."""
    if signals.relevance is None:
        odds = signals.match + 3 * signals.overlap
    elif signals.margin is None:
        odds = 0.5 * signals.match + 5 * signals.overlap + 6 * signals.closeness
    else:
        odds = 0.23 * signals.match + 2 * signals.overlap + 5 * signals.closeness
        odds += 0.22 * signals.margin
    # The models score a table's rows alike, so prefer the row that the question names.
    is_row = signals.kind == "table"
    odds -= 3 * (is_row & (signals.overlap < signals.overlap[is_row].max(initial=0)))
    weights = np.exp(odds - odds.max())
    return np.asarray(weights / weights.sum())


def confidence(signals: Signals) -> float:
    """The probability that the passages answer, if half of all questions are unanswerable."""
    if not signals.length or (signals.lacks_identifier and signals.length <= LONG_QUESTION):
        return 0.0
    if signals.relevance is None:
        # Pairs of Chinese characters span word boundaries, so a good match covers fewer of them.
        return _logistic(8 * (signals.coverage - (0.42 if signals.is_foreign else 0.55)))
    if signals.margin is None:
        coverage = USUAL_COVERAGE if signals.crosses_scripts else signals.coverage
        match = float(signals.match.max())
        return _logistic(0.32 * signals.relevance + 4.4 * coverage + 0.1 * match - 2.7)
    # Cubed, because covering nearly all of the question is much stronger evidence than half.
    focus = signals.focus**3
    on_topic = _logistic(0.24 * signals.relevance + 6 * signals.similarity + 2.4 * focus - 1.7)
    # A passage can be on topic without answering. The reader detects that, but only for what it
    # was trained on: a full factual question about prose.
    is_prose = signals.kind[unit_chances(signals).argmax()] == "paragraph"
    trust = 0.88 if signals.is_factual and signals.length > 2 and is_prose else 0.14
    return on_topic * (1 - trust * _logistic(-0.17 * float(signals.margin.max()) - 0.15))


def _logistic(odds: float) -> float:
    return (1 + math.tanh(odds / 2)) / 2
