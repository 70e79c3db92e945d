"""Fitting one scorer: logistic regression with an L2 penalty, by Newton's method."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agent.evidence.scorer import Scorer
from agent.evidence.signals import Signals

PENALTY = 3.0  # on the weights of standardised signals


@dataclass(frozen=True)
class Example:
    """One chunk, for one question."""

    wiki: str
    signals: Signals
    holds_answer: bool
    weight: float


def fit_scorer(examples: Sequence[Example], names: Sequence[str]) -> Scorer:
    values = np.array([[each.signals.get(name, np.nan) for name in names] for each in examples])
    labels = np.array([each.holds_answer for each in examples], float)
    counts = np.array([each.weight for each in examples])
    means, scales = np.nanmean(values, axis=0), np.nanstd(values, axis=0).clip(1e-6)
    inputs = np.c_[np.nan_to_num((values - means) / scales), np.ones(len(values))]
    penalty = np.diag([*[PENALTY] * len(names), 1e-6])
    weights = np.zeros(len(names) + 1)
    for _ in range(25):
        chances = 1 / (1 + np.exp(-inputs @ weights))
        gradient = inputs.T @ (counts * (chances - labels)) + penalty @ weights
        curvature = (inputs.T * (counts * chances * (1 - chances))) @ inputs + penalty
        weights -= np.linalg.solve(curvature, gradient)
    return Scorer(
        bias=round(weights[-1], 4),
        weights=dict(zip(names, (weights[:-1] / scales).round(4).tolist(), strict=True)),
        means=dict(zip(names, means.round(4).tolist(), strict=True)),
    )
