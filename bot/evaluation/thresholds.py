"""Limits on measures, which decide whether an evaluation passes."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel

from bot.evaluation.measures import MEASURES, SHARES, Measure
from storage.errors import ConfigError


class Threshold(BaseModel, frozen=True):
    bound: Literal["min", "max"]
    name: str
    value: float

    def failure(self, measures: Mapping[str, Measure]) -> str | None:
        """A threshold on something that was not measured fails, so it cannot pass unnoticed."""
        if (measure := measures.get(self.name)) is None:
            return f"{self.name} was not measured: no question in this run counts towards it."
        margin = measure.value - self.value if self.bound == "min" else self.value - measure.value
        if margin > -1e-9:
            return None
        side = "below the minimum" if self.bound == "min" else "above the maximum"
        return f"{self.name} is {round(measure.value, 3):g}, {side} of {self.value:g}."


def parse_threshold(bound: Literal["min", "max"], text: str) -> Threshold:
    name, _, number = (part.strip() for part in text.lower().partition("="))
    if name not in MEASURES:
        raise ConfigError(
            f"--{bound} takes NAME=VALUE, as in hit@5=0.9, and not '{text}'. "
            f"The names are {', '.join(MEASURES)}."
        )
    try:
        value = float(number.removesuffix("%")) / (100 if number.endswith("%") else 1)
    except ValueError:
        value = -1
    if not 0 <= value <= (1 if name in SHARES else 1e9):
        unit = "characters" if name == "length" else "milliseconds"
        wanted = "a share from 0 to 1" if name in SHARES else f"a number of {unit}"
        raise ConfigError(f"--{bound} {name} needs {wanted}, and not '{number}'.")
    return Threshold(bound=bound, name=name, value=value)
