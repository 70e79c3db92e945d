"""From the judges' ratings to scores, and how far the judges agree."""

from collections.abc import Sequence
from itertools import accumulate, combinations
from statistics import fmean, variance

from pydantic import BaseModel

from bot.evaluation.cases import JUDGED, Result


class PanelMeasure(BaseModel, frozen=True):
    scores: dict[str, float]  # by judge
    verdicts: int  # how many were given by two judges or more
    agreement: float | None  # 1 less the mean distance between two judges' ratings
    alpha: float | None  # Krippendorff's, which allows for agreement by chance


def score(measure: str, ratings: Sequence[float]) -> float:
    if not any(ratings):
        return 0
    if measure != "context_precision":
        return fmean(ratings)
    # The mean of precision@k over the places of the useful contexts.
    precisions = (useful / place for place, useful in enumerate(accumulate(ratings), 1))
    return fmean(precisions, ratings)


def summarise_panel(results: Sequence[Result]) -> dict[str, PanelMeasure]:
    """By measure. Empty unless two models judged."""
    judges = {name: None for each in results for by in each.verdicts.values() for name in by}
    if len(judges) < 2:
        return {}
    panel = {}
    for measure in JUDGED:
        given = [result.verdicts[measure] for result in results if measure in result.verdicts]
        # A reply that is not sure has a relevance of 0 without any judge being asked.
        unasked = [
            value
            for result in results
            if measure not in result.verdicts and (value := getattr(result, measure)) is not None
        ]
        scores = {
            name: round(fmean(own + unasked), 4)
            for name in judges
            if (own := [score(measure, each[name]) for each in given if name in each])
        }
        units = [
            unit for each in given if len(each) > 1 for unit in zip(*each.values(), strict=True)
        ]
        if scores:
            panel[measure] = PanelMeasure(
                scores=scores, verdicts=len(units), agreement=_agreement(units), alpha=alpha(units)
            )
    return panel


def _agreement(units: Sequence[Sequence[float]]) -> float | None:
    distances = [abs(one - other) for unit in units for one, other in combinations(unit, 2)]
    return round(1 - fmean(distances), 4) if distances else None


def alpha(units: Sequence[Sequence[float]]) -> float | None:
    """Krippendorff's alpha for interval data, which for yes and no is also the nominal one. Each
    unit holds two ratings or more. None if all are the same, as chance then explains it."""
    ratings = [rating for unit in units for rating in unit]
    if len(set(ratings)) < 2:
        return None
    within = fmean([variance(unit) for unit in units], [len(unit) for unit in units])
    return round(1 - within / variance(ratings), 4)
