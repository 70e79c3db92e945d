"""An evaluation as JSON, and as one HTML file that needs no script and no network."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from bot.evaluation.cases import Result
from bot.evaluation.comparison import Comparison
from bot.evaluation.measures import (
    MEASURES,
    SEARCH_DEPTH,
    SHARES,
    Measure,
    helps,
    is_shown,
    misses,
    rank,
)
from bot.evaluation.panel import summarise_panel
from bot.evaluation.run import Evaluation

MEANINGS = {
    "hit@1": "the page is first in search",
    "hit@3": "it is among the first three",
    "hit@5": "it is among the first five",
    "mrr": "the mean of 1 / its rank",
    "recall@5": "expected pages among the first five",
    "trusted": "sure replies that hold the answer",
    "right": "answerable questions answered right",
    "wrong": "answerable questions answered, but not right",
    "helped": "answerable questions shown the answer, sure or not",
    "whole": "replies that hold every part of the answer",
    "follow-ups": "follow-ups answered right",
    "follow-ups-helped": "follow-ups shown the answer, sure or not",
    "declined": "unanswerable questions with no sure reply",
    "silent": "unanswerable questions with no quote at all",
    "checks": "terms, status and trace as expected",
    "faithfulness": "sentences that the language model found supported",
    "answer_relevance": "how near the reply is to what was asked",
    "context_precision": "useful passages come first in search",
    "context_recall": "parts of the right answer that search found",
    "length": "characters in a reply, on average",
    "search_p50_ms": "median search",
    "search_p95_ms": "95th percentile",
    "answer_p50_ms": "median answer",
    "answer_p95_ms": "95th percentile",
}
_BINS = 10
_CALIBRATION_BINS = 5  # few, because a team has tens of questions and not thousands
# By the name of their style, worst first.
_VERDICTS = {"bad": "wrong", "plain": "not answered", "warn": "unsure", "good": "right"}


@dataclass(frozen=True)
class Plot:
    """Stacked columns. Each series has a style, a name, and a count for each label."""

    title: str
    labels: Sequence[str]
    series: Sequence[tuple[str, str, Sequence[int]]]

    @property
    def totals(self) -> list[int]:
        return [sum(column) for column in zip(*(each[2] for each in self.series), strict=True)]


@dataclass(frozen=True)
class Bin:
    """Sure and unsure replies of about the same confidence."""

    confidence: float  # their mean
    right: float  # the share of them that hold the answer
    count: int


def measured(evaluation: Evaluation) -> list[str]:
    """The measures that either side of a comparison has."""
    other = evaluation.comparison.measures if evaluation.comparison else {}
    return [name for name in MEASURES if name in evaluation.measures or name in other]


def panel_table(results: Sequence[Result]) -> list[list[str]]:
    """A header and a row for each judged measure, or nothing if there was no panel."""
    panel = summarise_panel(results)
    judges = list({name: None for each in panel.values() for name in each.scores})
    rows = [["Panel", *judges, "Agreement", "Alpha", "Verdicts"]]
    for measure, each in panel.items():
        values = [*map(each.scores.get, judges), each.agreement, each.alpha]
        cells = ["-" if value is None else f"{value:.2f}" for value in values]
        rows.append([measure, *cells, str(each.verdicts)])
    return rows if panel else []


def figure(name: str, measure: Measure | None) -> str:
    return f"{measure.value:.{2 if name in SHARES else 0}f}" if measure else "-"


def as_json(evaluation: Evaluation) -> dict[str, Any]:
    return {
        "passed": not evaluation.failures,
        "failures": evaluation.failures,
        "warnings": evaluation.warnings,
        **_scored(evaluation.measures, evaluation.results),
        "fit": evaluation.fit,
        "calibration": _calibration(evaluation.results),
        "comparison": _compared(evaluation.comparison) if evaluation.comparison else None,
    }


def _scored(measures: dict[str, Measure], results: Sequence[Result]) -> dict[str, Any]:
    return {
        "measures": {name: round(each.value, 4) for name, each in measures.items()},
        "counts": {name: each.count for name, each in measures.items()},
        "panel": summarise_panel(results),
        "results": [
            {
                **result.case.model_dump(include={"id", "question"}),
                "misses": misses(result),
                "rank": rank(result.case, result.found or ()),
                **result.model_dump(exclude={"case"}),
            }
            for result in results
        ],
    }


def _compared(comparison: Comparison) -> dict[str, Any]:
    return {
        "better": [each.with_model.case.id for each in comparison.better],
        "worse": [each.with_model.case.id for each in comparison.worse],
        "written": comparison.written,
        "tokens": comparison.tokens,
        "without_model": _scored(comparison.measures, comparison.without_model),
    }


def as_html(evaluation: Evaluation, name: str) -> str:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    results = evaluation.results
    plots = [_ranks(results), _confidences(results), _times(results)]
    missed = [(result, reasons) for result in results if (reasons := misses(result))]
    # A wrong answer is worse than a declined question, and that is worse than a low rank.
    missed.sort(key=lambda miss: [*_VERDICTS].index(_verdict(miss[0])))
    return templates.get_template("report.html").render(
        name=name,
        made=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        evaluation=evaluation,
        meanings=MEANINGS,
        shares=SHARES,
        figure=figure,
        plots=[plot for plot in plots if any(plot.totals)],
        calibration=_calibration(results),
        missed=missed,
        misses=misses,
        panel=panel_table(results),
        names=measured(evaluation),
        verdict=_verdict,
    )


def _verdict(result: Result) -> str:
    case, answer = result.case, result.answer
    if not answer or not is_shown(answer):
        return "plain"
    if answer.status == "unsure":
        return "warn"
    is_labelled = case.answerable or case.unanswerable
    return "bad" if is_labelled and not helps(case, answer) else "good"


def _calibration(results: Sequence[Result]) -> list[Bin]:
    bins = defaultdict(list)
    for result in results:
        case, answer = result.case, result.answer
        if answer and is_shown(answer) and (case.answerable or case.unanswerable):
            number = min(int(answer.confidence * _CALIBRATION_BINS), _CALIBRATION_BINS - 1)
            bins[number].append((answer.confidence, helps(case, answer)))
    return [
        Bin(
            confidence=round(fmean(confidence for confidence, _ in replies), 3),
            right=round(fmean(right for _, right in replies), 3),
            count=len(replies),
        )
        for _, replies in sorted(bins.items())
    ]


def _ranks(results: Sequence[Result]) -> Plot:
    ranks = Counter(rank(each.case, each.found) for each in results if each.found is not None)
    places = range(1, SEARCH_DEPTH + 1)
    return Plot(
        "Rank of the expected page",
        [*map(str, places), "none"],
        [
            ("good", "found", [*(ranks[place] for place in places), 0]),
            ("bad", "not found", [0] * SEARCH_DEPTH + [ranks[None]]),
        ],
    )


def _confidences(results: Sequence[Result]) -> Plot:
    counts = Counter(
        (_verdict(each), min(int(each.answer.confidence * _BINS), _BINS - 1))
        for each in results
        if each.answer and (each.case.answerable or each.case.unanswerable)
    )
    names = {style: _VERDICTS[style] for style in ("good", "bad", "warn", "plain")}
    return Plot(
        "Answers by confidence",
        [f"{step / _BINS:.1f}" for step in range(_BINS)],
        [(style, name, [counts[style, n] for n in range(_BINS)]) for style, name in names.items()],
    )


def _times(results: Sequence[Result]) -> Plot:
    answers = [each.answer_ms for each in results if each.answer_ms is not None]
    times = answers or [each.search_ms for each in results if each.search_ms is not None]
    steps = (step * 10**power for power in range(7) for step in (1, 2, 5))
    width = next(step for step in steps if step * _BINS >= max(times, default=0))
    counts, edges = np.histogram(times, bins=_BINS, range=(0, width * _BINS))
    return Plot(
        f"{'Answer' if answers else 'Search'} time, ms",
        [f"{edge:g}" for edge in edges[:-1]],
        [("accent", "questions", counts.tolist())],
    )
