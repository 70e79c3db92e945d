"""What each threshold would do: how many questions are answered, and how many of those rightly."""

import math
from collections.abc import Sequence

from pydantic import BaseModel, Field

LOWEST_THRESHOLD = 0.1
_Z = 1.96  # for a 95% interval


class Point(BaseModel):
    threshold: float
    answered: int
    marked: int = Field(description="Of the answered.")
    right: int = Field(description="Of the marked.")
    low: float | None = Field(
        description="Of the 95% Wilson interval for the share that is right. It counts an answer "
        "without a mark as wrong, and `high` counts it as right."
    )
    high: float | None


def curve(answers: Sequence[tuple[float, bool | None]]) -> list[Point]:
    """`answers` has the confidence of each, and whether it is right. A point for each hundredth."""
    points = []
    for hundredths in range(round(LOWEST_THRESHOLD * 100), 101):
        threshold = hundredths / 100
        posted = [is_right for confidence, is_right in answers if confidence >= threshold]
        right = posted.count(True)
        marked = right + posted.count(False)
        # The most confident are marked first, so the marked say nothing about the rest.
        low = wilson(right, len(posted))[0] if marked else None
        high = wilson(right + len(posted) - marked, len(posted))[1] if marked else None
        counts = {"answered": len(posted), "marked": marked, "right": right}
        points.append(Point(threshold=threshold, low=low, high=high, **counts))
    return points


def wilson(right: int, total: int) -> tuple[float, float]:
    """Unlike the usual interval, it stays wide when a few marks all agree."""
    centre = right + _Z**2 / 2
    spread = _Z * math.sqrt(right * (total - right) / total + _Z**2 / 4)
    low, high = ((centre + side * spread) / (total + _Z**2) for side in (-1, 1))
    return round(max(low, 0.0), 3), round(high, 3)
