"""Fit the scorers in agent/review/weights.json, and print how review does on data left out.

python -m benchmarks.review WIKI.jsonl... --also SET.jsonl --wikis FOLDER --work FOLDER [--write]

Each wiki's drafts are scored by a fit on the other sets. The drafts of real models in `--also` are
split by question into folds, each scored by a fit on the rest. See docs/review.md.
"""

import argparse
import asyncio
import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import numpy as np
from pydantic import Field

from agent.evidence.scorer import Scorer
from agent.evidence.signals import Signals
from agent.review import judging, reviewer
from agent.review.names import most_common_names
from agent.review.openers import split_opener
from agent.review.reviewer import Reviewer
from agent.review.verdict import Verdict
from agent.settings import LlmSettings
from benchmarks.question_sets import QuestionSet, print_table
from benchmarks.regression import Example, fit_scorer
from benchmarks.remembering import RememberingModels
from benchmarks.review_replay import replay
from benchmarks.review_sets import Sentence, read_set, sample

# New words count only where nothing is cited. The wikis' false sentences are near copies, so a fit
# would count new words in favour of a cited sentence.
SIGNALS = (
    "judge",
    "plausible",
    "edited copy",
    "contradiction",
    "absolutes",
    "rival figure",
    "lost condition",
    "lost hedge",
    "other polarity",
    "uncited",
)
YES_SIGNALS = ("judge", "negative")
# The threshold is set where this share of the wikis' false sentences is caught in the fit.
CATCH = {"balanced": 0.84, "thorough": 0.92}
FOLDS = 5


class Recorder(Scorer, frozen=True):
    """Lets everything through, and keeps the signals that it was asked about."""

    bias: float = 0
    weights: dict[str, float] = Field(default_factory=dict)
    means: dict[str, float] = Field(default_factory=dict)
    seen: list[Signals] = Field(default_factory=list)

    def chance(self, signals: Signals) -> float:
        self.seen.append(signals)
        return 1


@dataclass(frozen=True)
class Reading:
    sentence: Sentence
    fold: str
    is_from_wiki: bool
    signals: Signals | None  # None if the exact checks decide it
    yes_signals: Signals | None
    is_stopped: bool  # by the exact checks


Review = Callable[[Sentence, dict[str, Scorer]], list[Verdict]]


def read(sentence: Sentence, is_from_wiki: bool, effort: str, review: Review) -> Reading:
    main, yes = Recorder(), Recorder()
    verdicts = review(sentence, {effort: main, f"{effort} yes": yes})
    fold = sentence.set_name if is_from_wiki else str(sentence.number % FOLDS)
    is_stopped = not is_kept(verdicts)
    signals = None if is_stopped else min(main.seen, key=lambda s: s["judge"], default=None)
    return Reading(sentence, fold, is_from_wiki, signals, next(iter(yes.seen), None), is_stopped)


def fit(readings: Sequence[Reading], effort: str) -> dict[str, Scorer]:
    examples = [
        Example(each.fold, each.signals, each.sentence.is_supported, 1)
        for each in readings
        if each.signals
    ]
    scorer = fit_scorer(examples, SIGNALS)
    chances = [
        scorer.chance(each.signals) if each.signals else float(not each.is_stopped)
        for each in readings
        if each.is_from_wiki and not each.sentence.is_supported
    ]
    threshold = float(np.quantile(chances, CATCH[effort]))
    bias = round(scorer.bias - float(np.log(threshold / (1 - threshold))), 4)
    answers = [
        (each.fold, each.yes_signals, bool(split_opener(each.sentence.text)[0]))
        for each in readings
        if each.yes_signals and each.sentence.is_supported
    ]
    # Yes and no weigh the same, however many there are of each.
    counts = Counter(says_yes for _, _, says_yes in answers)
    openers = [Example(*each, len(answers) / counts[each[2]]) for each in answers]
    return {
        effort: scorer.model_copy(update={"bias": bias}),
        f"{effort} yes": fit_scorer(openers, YES_SIGNALS),
    }


def is_kept(verdicts: Sequence[Verdict]) -> bool:
    return not any(verdict.fault for verdict in verdicts)


def outcomes(
    reading: Reading, scorers: dict[str, Scorer], review: Review
) -> Iterator[tuple[str, bool]]:
    """The rows of the table that this sentence counts in, and whether review got it right."""
    sentence = reading.sentence
    verdicts = review(sentence, scorers)
    is_right = is_kept(verdicts) == sentence.is_supported
    if not is_right:
        print(sentence.kind, sentence.text, [v.fault for v in verdicts], file=sys.stderr)
    measure = "Kept" if sentence.is_supported else "Caught"
    if not reading.is_from_wiki:
        yield f"{sentence.set_name}: {measure.lower()}", is_right
        return
    yield f"{measure}, {sentence.kind}", is_right
    if not sentence.is_supported:
        yield measure, is_right
    elif is_right and (says_yes := split_opener(sentence.text)[0]) is not None:
        yield "Yes or no: kept", shows_opener(verdicts)
        reverse = re.sub(r"\w+", "No" if says_yes else "Yes", sentence.text, count=1)
        yield (
            "Yes or no: caught when reversed",
            not shows_opener(review(replace(sentence, text=reverse), scorers)),
        )


def replayed(
    sentences: Sequence[Sentence],
    scorers: dict[str, Scorer],
    options: argparse.Namespace,
    effort: str,
) -> Iterator[tuple[str, bool]]:
    name = sentences[0].set_name
    wiki = QuestionSet(options.wikis / name, options.work.absolute() / name)
    with patch.object(reviewer, "fitted_scorers", return_value=scorers):
        shown = asyncio.run(replay(sentences, wiki, RememberingModels(options.work, effort)))
    for sentence, is_shown in shown:
        measure = f"kept, {sentence.kind}" if sentence.is_supported else "caught"
        yield f"End to end: {measure}", is_shown == sentence.is_supported


def shows_opener(verdicts: Sequence[Verdict]) -> bool:
    return is_kept(verdicts) and split_opener(verdicts[0].content.text)[0] is not None


def reviewing(options: argparse.Namespace, effort: str) -> Review:
    models = RememberingModels(options.work, effort)
    names = {}
    for path in options.sets:
        lines = (options.wikis / path.stem / "pages.jsonl").read_text("utf-8").splitlines()
        names[path.stem] = most_common_names([json.loads(line)["text"] for line in lines])

    def review(sentence: Sentence, scorers: dict[str, Scorer]) -> list[Verdict]:
        team = names.get(sentence.set_name, [])
        checker = Reviewer(models, LlmSettings(), lambda: team, scorers)
        return checker.review(sentence.text, sentence.passages, sentence.question)

    return review


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path, help="labelled drafts, one file a wiki")
    parser.add_argument("--also", type=Path, required=True, help="labelled drafts of real models")
    parser.add_argument("--wikis", type=Path, required=True, help="has NAME/pages.jsonl of each")
    parser.add_argument("--work", type=Path, required=True, help="keeps the models' outputs")
    parser.add_argument("--efforts", nargs="+", choices=list(CATCH), default=list(CATCH))
    parser.add_argument("--questions", type=int, default=sys.maxsize, help="of each wiki")
    parser.add_argument(
        "--sample", nargs=2, type=int, default=[180, 140], help="of --also: true, false"
    )
    parser.add_argument("--end-to-end", type=int, default=0, help="questions of each to replay")
    parser.add_argument("--write", action="store_true", help="store the fit on all sets")
    options = parser.parse_args()
    fitted = dict(judging.fitted_scorers())
    table: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for effort in options.efforts:
        review = reviewing(options, effort)
        wikis = [each for path in options.sets for each in read_set(path)]
        wikis = [each for each in wikis if each.number < options.questions]
        others = sample(read_set(options.also), *options.sample)
        readings = [read(each, each in wikis, effort, review) for each in [*wikis, *others]]
        for fold in sorted({each.fold for each in readings}):
            scorers = fit([each for each in readings if each.fold != fold], effort)
            for reading in (each for each in readings if each.fold == fold):
                for row, is_right in outcomes(reading, scorers, review):
                    table[row][effort].append(is_right)
            if own := [e for e in wikis if e.set_name == fold and e.number < options.end_to_end]:
                for row, is_right in replayed(own, scorers, options, effort):
                    table[row][effort].append(is_right)
        fitted |= fit(readings, effort)
    rows = [
        [row, *(f"{fmean(each):.2f} ({len(each)})" for each in cells.values())]
        for row, cells in sorted(table.items())
    ]
    print_table(["", *options.efforts], rows)
    if options.write:
        content = {name: each.model_dump() for name, each in sorted(fitted.items())}
        judging.WEIGHTS_FILE.write_text(json.dumps(content, indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    main()
