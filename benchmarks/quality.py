"""Score the product on question sets, beside the baseline. See docs/benchmarks.md.

python -m benchmarks.quality SET... --work FOLDER [--baseline PYTHON] [--sample N] [--check]
"""

import argparse
import asyncio
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from agent.answer import Answer, Source
from benchmarks.question_sets import QuestionSet, print_table
from benchmarks.remembering import RememberingModels
from bot.access.audiences import LOCAL_USER
from bot.app.services import Services
from bot.evaluation.cases import Case, Result
from bot.evaluation.measures import summarise
from bot.evaluation.run import Plan
from rag.indexing.indexer import Run
from rag.models.store import Models

Scores = dict[str, float]

SHOWN = ("hit@1", "hit@5", "recall@5", "trusted", "right", "declined", "helped", "follow-ups")
# What --check demands, as a regression test on sets that the scorers were fitted on: about
# two questions below today's figures, as CPUs round differently.
FLOORS: dict[str, Scores] = {
    "handbook-en": {"hit@1": 0.75, "hit@5": 0.92, "trusted": 0.8, "right": 0.55, "helped": 0.8},
    "handbook-zh": {"hit@1": 0.9, "hit@5": 0.9, "trusted": 0.75, "right": 0.53, "helped": 0.8},
}


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("sets", nargs="+", type=Path, help="folders of question sets")
    arguments.add_argument("--work", type=Path, required=True, help="keeps indexes between runs")
    arguments.add_argument("--sample", type=int, help="the most questions to take from a set")
    return arguments


@asynccontextmanager
async def indexed(question_set: QuestionSet, models: Models) -> AsyncIterator[Services]:
    services = Services(question_set.write(), models=models)
    try:
        if failures := services.indexer().index(Run()).failures:
            sys.exit("\n".join(failures))
        yield services
    finally:
        await services.close()


async def score_product(services: Services, cases: Sequence[Case]) -> Scores:
    """Answers are scored only in sets with unanswerable questions. Others are only searched."""
    plan = Plan(LOCAL_USER, search_only=not any(case.unanswerable for case in cases))
    return _scores((await services.evaluator.evaluate(cases, plan)).results)


def baseline_results(
    question_set: QuestionSet, python: Path, language: str, cases: Sequence[Case]
) -> list[Result]:
    results = []
    is_asked = any(case.unanswerable for case in cases)
    outcomes = question_set.run_baseline(python, language, cases)["results"]
    for case, outcome in zip(cases, outcomes, strict=True):
        found = [
            Source(source="wiki", path=path, title="", section="", url=None, snippet="", score=0)
            for path in outcome["pages"]
        ]
        answer = Answer(answer=outcome["answer"], status="answered", sources=found[:1])
        results.append(Result(case=case, found=found, answer=answer if is_asked else None))
    return results


def _scores(results: Sequence[Result]) -> Scores:
    measures = summarise(results)
    return {name: round(measures[name].value, 3) for name in SHOWN if name in measures}


def cells(scores: Scores) -> list[str]:
    return [f"{scores[name]:.2f}" if name in scores else "" for name in SHOWN]


async def main() -> int:
    arguments = parser(__doc__)
    arguments.add_argument("--baseline", type=Path, help="the Python of the baseline's environment")
    arguments.add_argument("--check", action="store_true", help="fail below the floors")
    options = arguments.parse_args()
    models = RememberingModels(options.work)
    rows, failures = [], []
    for source in options.sets:
        question_set = QuestionSet(source, options.work.absolute() / source.name)
        cases = question_set.cases(options.sample)
        async with indexed(question_set, models) as services:
            systems = {"wikibot": await score_product(services, cases)}
            language = (await services.direct.view(LOCAL_USER)).language
        if options.baseline:
            results = baseline_results(question_set, options.baseline, language, cases)
            systems["baseline"] = _scores(results)
        rows += [[source.name, str(len(cases)), name, *cells(s)] for name, s in systems.items()]
        failures += [
            f"{source.name}: {name} is {systems['wikibot'][name]:.2f}, below {floor}"
            for name, floor in FLOORS.get(source.name, {}).items()
            if options.check and systems["wikibot"][name] < floor
        ]
        print(source.name, systems, file=sys.stderr, flush=True)
    print_table(["Set", "Questions", "System", *SHOWN], rows)
    print(*failures, sep="\n", file=sys.stderr)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
