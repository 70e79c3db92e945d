"""Choosing `search.min_confidence` and `search.unsure_confidence` for a team's own questions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from pydantic import BaseModel

from agent.answer import Answer
from agent.evidence.candidates import rank_candidates
from agent.evidence.signals import Asked
from agent.quoting.compose import quoted_answer
from agent.quoting.weighing import Band, band_of, choose_quotes, confidence_in
from bot.evaluation.cases import Case
from bot.evaluation.measures import helps
from rag.library import View
from rag.search.settings import SearchSettings
from storage.errors import ConfigError

_FEWEST = 5  # answerable questions, and as many unanswerable ones
_FOLDS = 5
_THRESHOLDS = [step / 100 for step in range(101)]
_HELP_WORTH = 6  # a quote that holds the answer makes up for this many that do not
_TIE = 1e-9


@dataclass(frozen=True)
class Trial:
    """What the bot would quote if it never declined."""

    answerable: bool
    right: bool  # its sure reply holds the answer
    confidence: float | None  # None if there is nothing to quote
    helps: bool = False  # its unsure reply does, which may have a second quote

    def band(self, settings: SearchSettings) -> Band:
        return "nothing" if self.confidence is None else band_of(self.confidence, settings)


@dataclass(frozen=True)
class _Scores:
    right: float
    declined: float
    helped: float
    silent: float
    worth: int  # of all the quotes that are shown

    @property
    def balance(self) -> float:
        return self.right + self.declined


class Point(BaseModel, frozen=True):
    threshold: float
    right: float
    declined: float


class UnsurePoint(BaseModel, frozen=True):
    threshold: float
    helped: float
    silent: float


class UnsureFit(BaseModel, frozen=True):
    """Of `unsure_confidence`. All but `current` go with the suggested `min_confidence`."""

    current: UnsurePoint
    best: UnsurePoint
    held_out_helped: float
    held_out_silent: float
    suggested: float
    curve: list[UnsurePoint]


class Fit(BaseModel, frozen=True):
    current: Point
    best: Point
    # Cross-validated: each question is scored by a threshold that was fitted without it.
    held_out_right: float
    held_out_declined: float
    suggested: float  # the best threshold if it also gains when held out, else the current one
    curve: list[Point]
    unsure: UnsureFit

    @property
    def advice(self) -> str:
        def line(key: str, fit: Fit | UnsureFit, first: str, second: str) -> str:
            now, best, figures = dict(fit.current), dict(fit.best), dict(fit)
            keep = fit.suggested == fit.current.threshold
            return (
                f"search.{key} is {fit.current.threshold:g}: {first} {now[first]:.2f}, {second} "
                f"{now[second]:.2f}. The best fit is {fit.best.threshold:g}: {best[first]:.2f} "
                f"and {best[second]:.2f}, or {figures[f'held_out_{first}']:.2f} and "
                f"{figures[f'held_out_{second}']:.2f} on questions held out of the fit. "
                + ("Keep it as it is." if keep else f"Set it to {fit.suggested:g}.")
            )

        sure = line("min_confidence", self, "right", "declined")
        return f"{sure}\n{line('unsure_confidence', self.unsure, 'helped', 'silent')}"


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
    asked, hits = Asked.read(case.question, view), view.retrieve(case.question)
    if not (candidates := rank_candidates(asked, hits, view)):
        return Trial(case.answerable, right=False, confidence=None)

    def holds_answer(band: Band) -> bool:
        text, sources = quoted_answer(choose_quotes(asked, candidates, hits, view, band).quotes)
        return helps(case, Answer(status="answered", answer=text, sources=sources))

    if not case.answerable:
        return Trial(answerable=False, right=False, confidence=confidence_in(candidates))
    return Trial(True, holds_answer("sure"), confidence_in(candidates), holds_answer("unsure"))


def fit(trials: Sequence[Trial], current: SearchSettings) -> Fit:
    """`min_confidence` is fitted first, and `unsure_confidence` below the suggested value."""
    # Sorting stratifies the folds: each gets answerable and unanswerable questions.
    trials = sorted(trials, key=lambda trial: trial.answerable)
    options = [current.model_copy(update={"min_confidence": each}) for each in _THRESHOLDS]
    best, held_out = _choose(trials, options, lambda scores: scores.balance)
    suggested = best if held_out.balance > _score(trials, current).balance + _TIE else current

    def point(settings: SearchSettings) -> Point:
        scores = _score(trials, settings)
        return Point(
            threshold=settings.min_confidence, right=scores.right, declined=scores.declined
        )

    return Fit(
        current=point(current),
        best=point(best),
        held_out_right=held_out.right,
        held_out_declined=held_out.declined,
        suggested=suggested.min_confidence,
        curve=[point(each) for each in options],
        unsure=_fit_unsure(trials, current, suggested),
    )


def _fit_unsure(
    trials: Sequence[Trial], current: SearchSettings, sure: SearchSettings
) -> UnsureFit:
    thresholds = (each for each in _THRESHOLDS if each <= sure.min_confidence)
    options = [sure.model_copy(update={"unsure_confidence": each}) for each in thresholds]
    best, held_out = _choose(trials, options, lambda scores: scores.worth)
    suggested = best if held_out.worth > _score(trials, sure).worth else sure

    def point(settings: SearchSettings) -> UnsurePoint:
        scores = _score(trials, settings)
        return UnsurePoint(
            threshold=settings.unsure_confidence, helped=scores.helped, silent=scores.silent
        )

    return UnsureFit(
        current=point(current),
        best=point(best),
        held_out_helped=held_out.helped,
        held_out_silent=held_out.silent,
        suggested=suggested.unsure_confidence,
        curve=[point(each) for each in options],
    )


def _choose(
    trials: Sequence[Trial], options: Sequence[SearchSettings], goal: Callable[[_Scores], float]
) -> tuple[SearchSettings, _Scores]:
    """The best option for all the trials, and the cross-validated scores of choosing so."""

    def best(some: Sequence[Trial]) -> SearchSettings:
        values = [goal(_score(some, option)) for option in options]
        least = max(values) - _TIE
        equals = [option for option, value in zip(options, values, strict=True) if value > least]
        return equals[len(equals) // 2]  # the middle one has the most margin

    chosen = [
        best([trial for n, trial in enumerate(trials) if n % _FOLDS != fold])
        for fold in range(_FOLDS)
    ]
    held_out = [(trial, trial.band(chosen[n % _FOLDS])) for n, trial in enumerate(trials)]
    return best(trials), _tally(held_out)


def _score(trials: Sequence[Trial], settings: SearchSettings) -> _Scores:
    return _tally([(trial, trial.band(settings)) for trial in trials])


def _tally(replies: Sequence[tuple[Trial, Band]]) -> _Scores:
    answerable = [(trial, band) for trial, band in replies if trial.answerable]
    unanswerable = [band for trial, band in replies if not trial.answerable]
    held = [t.right if band == "sure" else t.helps for t, band in replies if band != "nothing"]
    return _Scores(
        right=fmean(trial.right and band == "sure" for trial, band in answerable),
        declined=fmean(band != "sure" for band in unanswerable),
        helped=sum(held) / len(answerable),
        silent=fmean(band == "nothing" for band in unanswerable),
        worth=sum(_HELP_WORTH if each else -1 for each in held),
    )
