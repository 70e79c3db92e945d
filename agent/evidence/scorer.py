"""From a chunk's signals to the chance that it answers: a logistic regression for each set of
models. `python -m benchmarks.fit` writes weights.json; see docs/benchmarks.md."""

import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from agent.evidence.signals import Signals

WEIGHTS_FILE = Path(__file__).with_name("weights.json")


class Scorer(BaseModel, frozen=True):
    bias: float
    weights: dict[str, float]
    means: dict[str, float]  # a signal that was not measured counts as average

    def chance(self, signals: Signals) -> float:
        return (1 + math.tanh(self.odds(signals) / 2)) / 2

    def odds(self, signals: Signals) -> float:
        """As a logarithm."""
        return self.bias + sum(
            weight * (signals[name] - self.means[name])
            for name, weight in self.weights.items()
            if name in signals
        )


Scorers = Mapping[str, Scorer]
"""By the models that gave the signals, such as "keywords", "english" or "english thorough"."""


@cache
def fitted_scorers() -> Scorers:
    return read_scorers(WEIGHTS_FILE)


def read_scorers(file: Path) -> Scorers:
    return TypeAdapter(dict[str, Scorer]).validate_json(file.read_bytes())
