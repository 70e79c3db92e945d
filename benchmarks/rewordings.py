"""Fit the rule by which an approved answer is served for a rewording, and score it on questions
that nothing was tuned on.

    python -m benchmarks.rewordings --work /tmp/bench [--write]
"""

import argparse
import asyncio
import json
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from agent.evidence.signals import Signals
from benchmarks.question_sets import print_table
from benchmarks.regression import Example, fit_scorer
from benchmarks.remembering import RememberingModels
from bot.answering.matching.exact import agree_exactly
from bot.answering.matching.same_question import WEIGHTS_FILE, Matcher
from bot.answering.matching.signals import Entry, pair_signals
from bot.answering.rules import Rule, read_rules, write_rules
from bot.app.services import Services
from bot.config.loading import LiveConfig
from rag.indexing.indexer import Run
from rag.library import View
from rag.text.language import is_foreign

FITTED = Path(__file__).parent / "sets" / "rewordings.txt"
UNSEEN = FITTED.with_name("rewordings-unseen.txt")
LANGUAGES = ("english", "multilingual")
EFFORTS = ("fast", "balanced", "thorough")
FOLDS = 10
WRONG_SHARE = 0.01  # of the near misses in the fit, each scored by a fit without its question


@dataclass(frozen=True)
class Pair:
    line: int
    wording: str
    answer: str
    other: str
    same: bool


Measured = list[tuple[Pair, Signals | None]]  # None where an exact check tells them apart


def read_pairs(file: Path) -> Iterator[Pair]:
    lines = [line for line in file.read_text("utf-8").splitlines() if not line.startswith("#")]
    for number, line in enumerate(lines):
        approved, _, rest = line.partition(" = ")
        wording, _, answer = approved.partition(" > ")
        for others, same in zip(rest.split(" ! "), (True, False), strict=True):
            yield from (Pair(number, wording, answer, other, same) for other in others.split(" | "))


def fit_rule(measured: Measured) -> Rule:
    scored = [(pair, signals) for pair, signals in measured if signals]
    names = list(scored[0][1])

    def examples(without: int | None) -> list[Example]:
        return [Example("", s, p.same, 1) for p, s in scored if p.line % FOLDS != without]

    scorers = [fit_scorer(examples(fold), names) for fold in range(FOLDS)]
    wrong = sorted((scorers[p.line % FOLDS].chance(s) for p, s in scored if not p.same))[::-1]
    allowed = int(WRONG_SHARE * sum(not pair.same for pair, _ in measured))
    return Rule(scorer=fit_scorer(examples(None), names), threshold=round(wrong[allowed] + 1e-4, 4))


def measure(pairs: Sequence[Pair], view: View, name: str) -> Measured:
    measured: Measured = []
    for pair in pairs:
        if not agree_exactly(pair.wording, pair.other, view):
            measured.append((pair, None))
            continue
        found = pair_signals(pair.other, Entry(pair.wording, pair.answer), view, [name])
        if found and found[0] == name:  # else these models cannot read it
            measured.append((pair, found[1]))
    return measured


def served(pairs: Sequence[Pair], view: View) -> str:
    matches = Matcher().matches
    count = sum(bool(matches(p.other, [Entry(p.wording, p.answer)], view)) for p in pairs)
    return f"{count} of {len(pairs)}"


async def views(work: Path, efforts: Sequence[str]) -> AsyncIterator[tuple[str, View]]:
    """Each with the name of its rule. No signal depends on the wiki, so any will do."""
    wiki = {"name": "wiki", "path": str(Path(__file__).parents[1] / "examples" / "wiki")}
    for language, effort in product(LANGUAGES, efforts):
        config = {"sources": [wiki], "language": language, "data_dir": f"rewordings-{language}"}
        file = work / "rewordings.yaml"
        file.write_text(json.dumps(config), "utf-8")
        services = Services(LiveConfig(file), models=RememberingModels(work, effort))
        try:
            services.indexer().index(Run())
            name = language if effort == "fast" else f"{language} {effort}"
            yield name, await services.views.whole()
        finally:
            await services.close()


async def run(work: Path, efforts: Sequence[str], *, write: bool) -> None:
    if write:
        pairs, rules = list(read_pairs(FITTED)), {}
        async for name, view in views(work, efforts):
            rules[name] = fit_rule(measure(pairs, view, name))
        write_rules(WEIGHTS_FILE, rules)
        read_rules.cache_clear()
    unseen, rows = list(read_pairs(UNSEEN)), []
    async for name, view in views(work, efforts):
        # The judge reads no Chinese, so it changes nothing there.
        for script in ("English", "Chinese") if name == "multilingual" else ("English",):
            pairs = [pair for pair in unseen if is_foreign(pair.wording) == (script == "Chinese")]
            counts = (served([p for p in pairs if p.same == same], view) for same in (True, False))
            rows.append([name, script, *counts])
    print_table(["Models", "Questions", "Rewordings served", "Near misses served"], rows)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--work", type=Path, required=True, help="keeps the models' outputs")
    arguments.add_argument("--efforts", nargs="+", choices=EFFORTS, default=EFFORTS)
    arguments.add_argument("--write", action="store_true", help="first refit the shipped weights")
    options = arguments.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    asyncio.run(run(options.work, options.efforts, write=options.write))


if __name__ == "__main__":
    main()
