"""Fit the scorers in agent/evidence/weights.json, and print how they do on wikis left out.

python -m benchmarks.fit WIKI... --also SET... --off-topic SET --work FOLDER [--write]

Each set is scored, through the whole bot, with scorers fitted on the other sets. The wikis are
also pooled by language. See docs/benchmarks.md.
"""

import asyncio
import json
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch

from agent.answer import Answer
from agent.evidence import scorer
from agent.evidence.candidates import MOST_READ, SecondOpinion, Shortlist
from agent.evidence.passage import as_source
from agent.evidence.signals import Asked, Signals
from benchmarks.quality import baseline_results, indexed, parser
from benchmarks.question_sets import QuestionSet, print_table
from benchmarks.regression import Example, fit_scorer
from benchmarks.remembering import RememberingModels
from bot.access.audiences import LOCAL_USER
from bot.evaluation.cases import Case, Result
from bot.evaluation.measures import helps, is_shown, summarise
from bot.evaluation.run import Plan
from rag.library import Hit, View
from rag.models.heads import Embedder
from rag.models.store import ModelError, Models

_SEARCH = ("behind", "lead", "relevance")
_ENGLISH_JUDGED = ("behind", "lead", "similarity", "judge")
SIGNALS = {
    "keywords": ("behind", "lead", "coverage", "other_script"),
    "english": (*_SEARCH, "similarity"),
    "english fast": (*_SEARCH, "similarity", "reader"),
    "english balanced": _ENGLISH_JUDGED,
    "english thorough": _ENGLISH_JUDGED,
    "multilingual": (*_SEARCH, "coverage", "other_script"),
    "multilingual balanced": (*_SEARCH, "judge"),
    "multilingual thorough": (*_SEARCH, "judge"),
}
EFFORTS = ("keywords", "fast", "balanced", "thorough")  # "keywords" has no model at all
SHOWN = ("trusted", "right", "declined", "helped", "silent", "whole", "length")
# Questions on other subjects teach the first scorer what need not be read by the judge.
OFF_TOPIC, OFF_TOPIC_COUNT = "off-topic", 30
OTHER_SETS_WEIGHT = 0.25  # of a question, beside one from a team's wiki

Examples = dict[str, list[Example]]  # by scorer


class NoModels(Models):
    """Questions get keyword search only, as while the models are being fetched."""

    def embedder(self, name: str, *, wait: bool = True) -> Embedder:
        if wait:  # only the indexer waits
            return super().embedder(name)
        raise ModelError("There are no models in this run.")


def examples_of(case: Case, view: View, effort: str) -> Iterator[tuple[str, Hit, Signals]]:
    """Each shortlisted chunk with its signals, for each scorer that this effort is to fit."""
    asked = Asked.read(case.question, view)
    listed = Shortlist.of(asked, view.retrieve(case.question), view)
    rows = list(zip(listed.hits, listed.signals, strict=True))
    if effort == ("keywords" if listed.scorer == "keywords" else "fast"):
        yield from ((listed.scorer, hit, signals) for hit, signals in rows)
    if case.id != OFF_TOPIC and (opinion := SecondOpinion.available(asked, listed, view)):
        rows = [row for row in rows[:MOST_READ] if opinion.can_read(row[0])]
        for (hit, signals), more in zip(rows, opinion.read([hit for hit, _ in rows]), strict=True):
            yield opinion.scorer, hit, signals | more


def holds_answer(case: Case, hit: Hit) -> bool:
    text = f"{hit.chunk.heading_path(hit.info.title)}\n{hit.chunk.markdown}"
    return helps(case, Answer(status="answered", answer=text, sources=[as_source(hit)]))


def fit(examples: Examples, without: str | None = None) -> dict[str, scorer.Scorer]:
    kept = {name: [e for e in each if e.wiki != without] for name, each in examples.items()}
    return {name: fit_scorer(each, SIGNALS[name]) for name, each in kept.items() if each}


def store(fitted: scorer.Scorers) -> None:
    """Replace these in the weights file, and keep the others."""
    _write(scorer.WEIGHTS_FILE, {**scorer.read_scorers(scorer.WEIGHTS_FILE), **fitted})


def left_out_file(work: Path, name: str) -> Path:
    """Has the scorers that were fitted without this set, for `benchmarks.fit_followups`."""
    return work / f"scorers-without-{name}.json"


def _write(file: Path, scorers: scorer.Scorers) -> None:
    content = {name: each.model_dump() for name, each in sorted(scorers.items())}
    file.write_text(json.dumps(content, indent=2) + "\n", "utf-8")


def row(name: str, effort: str, results: Sequence[Result]) -> list[str]:
    measures = summarise(results)
    cells = [
        f"{measures[key].value:.{0 if key == 'length' else 2}f}" if key in measures else ""
        for key in SHOWN
    ]
    return [name, effort, str(len(results)), *cells]


def models_for(work: Path, effort: str) -> Models:
    fast = RememberingModels(work, "fast" if effort == "keywords" else effort)
    return NoModels(fast.settings) if effort == "keywords" else fast


async def _collect(options: Any, sets: dict[QuestionSet, list[Case]]) -> Examples:
    examples: Examples = defaultdict(list)
    off_topic = [
        Case(id=OFF_TOPIC, question=case.question, pages=())
        for case in QuestionSet(options.off_topic, options.work).cases(OFF_TOPIC_COUNT)
    ]
    for effort in options.efforts:
        models = models_for(options.work, effort)
        for question_set, cases in sets.items():
            weight = 1 if question_set.source in options.sets else OTHER_SETS_WEIGHT
            if effort == "thorough" and weight < 1:  # too slow for their small weight
                continue
            async with indexed(question_set, models) as services:
                view = await services.views.whole()
                for case in [*cases, *(off_topic if weight == 1 and effort == "fast" else ())]:
                    if case.answerable or case.unanswerable:
                        for name, hit, signals in examples_of(case, view, effort):
                            label = holds_answer(case, hit)
                            examples[name].append(
                                Example(question_set.name, signals, label, weight)
                            )
            print("Read", question_set.name, effort, file=sys.stderr, flush=True)
    return examples


async def _score(options: Any, sets: dict[QuestionSet, list[Case]], examples: Examples) -> None:
    """Prints the table, and keeps the pooled replies in the work folder for the plot."""
    rows, languages = [], {}
    for effort in options.efforts:
        models = models_for(options.work, effort)
        pooled: dict[str, list[Result]] = defaultdict(list)
        for question_set, cases in sets.items():
            is_wiki = question_set.source in options.sets
            if effort != "balanced" and not is_wiki:
                continue
            scorers = {**scorer.fitted_scorers(), **fit(examples, without=question_set.name)}
            async with indexed(question_set, models) as services:
                with patch.object(scorer, "fitted_scorers", return_value=scorers):
                    results = (await services.evaluator.evaluate(cases, Plan(LOCAL_USER))).results
                if is_wiki:
                    languages[question_set] = (await services.views.whole()).language
                    pooled[languages[question_set]] += results
            rows.append(row(question_set.name, effort, results))
            print(*rows[-1], file=sys.stderr, flush=True)
        for language, results in pooled.items():
            rows.append(row(f"**{language} wikis**", effort, results))
            shown = [
                (each.answer.confidence, helps(each.case, each.answer))
                for each in results
                if each.answer and is_shown(each.answer)
            ]
            (options.work / f"calibration-{language}-{effort}.json").write_text(json.dumps(shown))
    if options.baseline:
        english = [each for each in sets if languages.get(each) == "english"]
        results = [
            result
            for each in english
            for result in baseline_results(each, options.baseline, "english", sets[each])
        ]
        rows.append(row("**english wikis**", "baseline", results))
    print_table(["Set", "Effort", "Questions", *SHOWN], rows)


async def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--also", nargs="+", type=Path, default=[], help="sets of less weight")
    arguments.add_argument("--off-topic", type=Path, required=True, help="a set of trivia")
    arguments.add_argument("--efforts", nargs="+", choices=EFFORTS, default=EFFORTS)
    arguments.add_argument("--baseline", type=Path, help="the Python of the baseline's environment")
    arguments.add_argument("--write", action="store_true", help="store the fit on all sets")
    options = arguments.parse_args()
    sets = {}
    for source in [*options.sets, *options.also]:
        question_set = QuestionSet(source, options.work.absolute() / source.name)
        cases = question_set.cases(options.sample if source in options.also else None)
        sets[question_set] = [case for case in cases if not case.history]
    examples = await _collect(options, sets)
    if options.write:
        store(fit(examples))
    for question_set in sets:
        _write(left_out_file(options.work, question_set.name), fit(examples, question_set.name))
    await _score(options, sets, examples)


if __name__ == "__main__":
    asyncio.run(main())
