"""An evaluation as JSON, and as one HTML file that needs no script and no network."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from bot.evaluation.cases import Result
from bot.evaluation.measures import SEARCH_DEPTH, SHARES, is_right, misses, rank
from bot.evaluation.run import Evaluation

MEANINGS = {
    "hit@1": "the page is first in search",
    "hit@3": "it is among the first three",
    "hit@5": "it is among the first five",
    "mrr": "the mean of 1 / its rank",
    "recall@5": "expected pages among the first five",
    "right": "answerable questions answered right",
    "wrong": "answerable questions answered, but not right",
    "follow-ups": "follow-ups answered right",
    "declined": "unanswerable questions left unanswered",
    "checks": "terms, status and trace as expected",
    "faithfulness": "sentences that the judge found supported",
    "search_p50_ms": "median search",
    "search_p95_ms": "95th percentile",
    "answer_p50_ms": "median answer",
    "answer_p95_ms": "95th percentile",
}
_BINS = 10


@dataclass(frozen=True)
class Plot:
    """Stacked columns. Each series has a style, a name, and a count for each label."""

    title: str
    labels: Sequence[str]
    series: Sequence[tuple[str, str, Sequence[int]]]

    @property
    def totals(self) -> list[int]:
        return [sum(column) for column in zip(*(each[2] for each in self.series), strict=True)]


def as_json(evaluation: Evaluation) -> dict[str, Any]:
    return {
        "passed": not evaluation.failures,
        "failures": evaluation.failures,
        "warnings": evaluation.warnings,
        "measures": {name: round(each.value, 4) for name, each in evaluation.measures.items()},
        "counts": {name: each.count for name, each in evaluation.measures.items()},
        "fit": evaluation.fit,
        "results": [
            {
                **result.case.model_dump(include={"id", "question"}),
                "misses": misses(result),
                "rank": rank(result.case, result.found or ()),
                **result.model_dump(exclude={"case"}),
            }
            for result in evaluation.results
        ],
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
    missed.sort(key=lambda miss: ["bad", "plain", "good"].index(_verdict(miss[0])))
    return templates.get_template("report.html").render(
        name=name,
        made=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        evaluation=evaluation,
        meanings=MEANINGS,
        shares=SHARES,
        plots=[plot for plot in plots if any(plot.totals)],
        missed=missed,
        verdict=_verdict,
    )


def _verdict(result: Result) -> str:
    case, answer = result.case, result.answer
    if not answer or answer.status != "answered":
        return "plain"
    return "good" if not case.unanswerable and is_right(case, answer) else "bad"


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
    names = {"good": "right", "bad": "wrong", "plain": "not answered"}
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
