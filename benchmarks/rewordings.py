"""Fit the rule by which an approved answer is served for a rewording, and score it on questions
that the fit never saw.

    python -m benchmarks.rewordings --work /tmp/bench [--write]
"""

import argparse
import asyncio
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent.evidence.signals import Signals
from benchmarks.question_sets import print_table
from benchmarks.regression import Example, fit_scorer
from benchmarks.remembering import RememberingModels
from bot.answering.matching.exact import agree_exactly
from bot.answering.matching.same_question import WEIGHTS_FILE
from bot.answering.matching.signals import Entry, pair_signals
from bot.answering.rules import Rule, write_rules
from bot.app.services import Services
from bot.config.loading import LiveConfig
from rag.indexing.indexer import Run
from rag.library import View
from rag.text.language import is_foreign

SET = Path(__file__).parent / "sets" / "rewordings.txt"
LANGUAGES = ("english", "multilingual")
EFFORTS = ("fast", "balanced", "thorough")
FOLDS = 10
WRONG_SHARE = 0.005  # of the near misses in the fit, each scored by a fit without its question


@dataclass(frozen=True)
class Pair:
    line: int
    wording: str
    answer: str
    other: str
    same: bool

    @property
    def held_out(self) -> bool:
        return self.line % 3 == 2


Measured = list[tuple[Pair, Signals | None]]  # None where an exact check tells them apart


def read_pairs() -> Iterator[Pair]:
    lines = [line for line in SET.read_text("utf-8").splitlines() if not line.startswith("#")]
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


def served(rule: Rule, measured: Measured, *, same: bool) -> str:
    these = [signals for pair, signals in measured if pair.same == same]
    count = sum(rule.scorer.chance(signals) >= rule.threshold for signals in these if signals)
    return f"{count} of {len(these)}"


def measure(pairs: Sequence[Pair], view: View, name: str) -> Measured:
    measured: Measured = []
    for pair in pairs:
        found = pair_signals(pair.other, Entry(pair.wording, pair.answer), view)
        if found and found[0] == name:  # else these models cannot read it
            agrees = agree_exactly(pair.wording, pair.other, view)
            measured.append((pair, found[1] if agrees else None))
    return measured


async def collect(work: Path, efforts: Sequence[str]) -> dict[str, Measured]:
    """No signal depends on the wiki, so any will do."""
    wiki = {"name": "wiki", "path": str(Path(__file__).parents[1] / "examples" / "wiki")}
    pairs = list(read_pairs())
    found: dict[str, Measured] = {}
    for language in LANGUAGES:
        for effort in efforts:
            config = {"sources": [wiki], "language": language}
            file = work / "rewordings.yaml"
            file.write_text(json.dumps(config | {"data_dir": f"rewordings-{language}"}), "utf-8")
            services = Services(LiveConfig(file), models=RememberingModels(work, effort))
            try:
                services.indexer().index(Run())
                view = await services.views.whole()
                name = language if effort == "fast" else f"{language} {effort}"
                found[name] = measure(pairs, view, name)
            finally:
                await services.close()
    return found


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--work", type=Path, required=True, help="keeps the models' outputs")
    arguments.add_argument("--efforts", nargs="+", choices=EFFORTS, default=EFFORTS)
    arguments.add_argument("--write", action="store_true", help="replace the shipped weights")
    options = arguments.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    rules, rows = {}, []
    for name, measured in asyncio.run(collect(options.work, options.efforts)).items():
        rule = rules[name] = fit_rule([each for each in measured if not each[0].held_out])
        for script, foreign in (("English", False), ("Chinese", True)):
            if held := [
                (p, s) for p, s in measured if p.held_out and is_foreign(p.wording) == foreign
            ]:
                rows.append([name, script, *(served(rule, held, same=x) for x in (True, False))])
    print_table(["Models", "Questions", "Rewordings served", "Near misses served"], rows)
    if options.write:
        write_rules(WEIGHTS_FILE, rules)


if __name__ == "__main__":
    main()
