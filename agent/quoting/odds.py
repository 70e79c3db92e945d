"""From signals to chances: which unit holds the answer, and whether any does.

The weights are logistic fits across the benchmark's sets; docs/benchmarks.md tells how.
"""

import math

import numpy as np

from agent.quoting.signals import Signals

LONG_QUESTION = 10  # terms


def unit_chances(signals: Signals) -> np.ndarray:
    """They sum to 1."""
    if signals.margin is None:
        odds = 0.5 * signals.match + 5 * signals.overlap + 6 * signals.closeness
    else:
        odds = 0.23 * signals.match + 2 * signals.overlap + 5 * signals.closeness
        odds += 0.22 * signals.margin
    weights = np.exp(odds - odds.max())
    return np.asarray(weights / weights.sum())


def confidence(signals: Signals) -> float:
    """The chance that the passages answer, where half of all questions have no answer."""
    if not signals.length or (signals.lacks_identifier and signals.length <= LONG_QUESTION):
        return 0.0
    if signals.relevance is None:
        return _logistic(8 * (signals.coverage - 0.45))
    if signals.margin is None:
        return _logistic(0.7 * signals.relevance + 1.7)
    # Every extra word of chat lowers the reranker's score without making the answer less likely.
    wordiness = math.log(min(signals.length + 1, LONG_QUESTION))
    on_topic = _logistic(0.33 * signals.relevance + 2 * signals.similarity + 2.2 * wordiness - 3.8)
    return on_topic * _logistic(0.17 * float(signals.margin.max()) + 2.6)


def _logistic(odds: float) -> float:
    return (1 + math.tanh(odds / 2)) / 2
