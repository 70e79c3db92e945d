"""Choosing `search.min_confidence` for a team's own questions."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from pydantic import BaseModel

from agent.answer import Answer
from agent.quoting.compose import quoted_answer
from agent.quoting.weighing import weigh
from bot.evaluation.cases import Case
from bot.evaluation.measures import is_right
from rag.library import View
from storage.errors import ConfigError

_FEWEST = 5  # answerable questions, and as many unanswerable ones
_FOLDS = 5


@dataclass(frozen=True)
class Trial:
    """What the bot would quote if it never declined."""

    answerable: bool
    right: bool
    confidence: float | None  # None if there is nothing to quote

    def answers_at(self, threshold: float) -> bool:
        return self.confidence is not None and self.confidence >= threshold


class Point(BaseModel, frozen=True):
    threshold: float
    right: float
    declined: float


class Fit(BaseModel, frozen=True):
    current: Point
    best: Point
    # Cross-validated: each question is judged by a threshold that was fitted without it.
    held_out_right: float
    held_out_declined: float
    curve: list[Point]

    @property
    def advice(self) -> str:
        now, best = self.current, self.best
        held_out = f"{self.held_out_right:.2f} and {self.held_out_declined:.2f}"
        gains = self.held_out_right + self.held_out_declined > now.right + now.declined + 1e-9
        return (
            f"search.min_confidence is {now.threshold:g}: right {now.right:.2f}, declined "
            f"{now.declined:.2f}. The best fit is {best.threshold:g}: {best.right:.2f} and "
            f"{best.declined:.2f}, or {held_out} on questions held out of the fit. "
            + (f"Set it to {best.threshold:g}." if gains else "Keep it as it is.")
        )


def cases_to_fit(cases: Sequence[Case]) -> list[Case]:
    usable = [case for case in cases if not case.history and (case.answerable or case.unanswerable)]
    answerable = sum(case.answerable for case in usable)
    if min(answerable, len(usable) - answerable) < _FEWEST:
        raise ConfigError(
            f"Fitting needs at least {_FEWEST} questions that the wiki answers and {_FEWEST} that "
            f"it does not (with empty `pages`). There are {answerable} and "
            f"{len(usable) - answerable}."
        )
    return usable


def try_quoting(case: Case, view: View) -> Trial:
    evidence = weigh(case.question, view.retrieve(case.question), view)
    if not evidence.quotes:
        return Trial(case.answerable, right=False, confidence=None)
    text, sources = quoted_answer(evidence.quotes)
    answer = Answer(status="answered", answer=text, sources=sources)
    return Trial(case.answerable, case.answerable and is_right(case, answer), evidence.confidence)


def fit(trials: Sequence[Trial], current: float) -> Fit:
    # Sorting stratifies the folds: each gets answerable and unanswerable questions.
    trials = sorted(trials, key=lambda trial: trial.answerable)
    thresholds = [
        _best([trial for n, trial in enumerate(trials) if n % _FOLDS != fold]).threshold
        for fold in range(_FOLDS)
    ]
    right, declined = _score([(trial, thresholds[n % _FOLDS]) for n, trial in enumerate(trials)])
    return Fit(
        current=_point(trials, current),
        best=_best(trials),
        held_out_right=right,
        held_out_declined=declined,
        curve=_curve(trials),
    )


def _best(trials: Sequence[Trial]) -> Point:
    """The highest mean of right and declined; on a tie, the middle threshold, for most margin."""
    curve = _curve(trials)
    highest = max(point.right + point.declined for point in curve)
    equals = [point for point in curve if point.right + point.declined > highest - 1e-9]
    return equals[len(equals) // 2]


def _curve(trials: Sequence[Trial]) -> list[Point]:
    return [_point(trials, step / 100) for step in range(101)]


def _point(trials: Sequence[Trial], threshold: float) -> Point:
    right, declined = _score([(trial, threshold) for trial in trials])
    return Point(threshold=threshold, right=right, declined=declined)


def _score(judged: Sequence[tuple[Trial, float]]) -> tuple[float, float]:
    return (
        fmean(trial.right and trial.answers_at(at) for trial, at in judged if trial.answerable),
        fmean(not trial.answers_at(at) for trial, at in judged if not trial.answerable),
    )
