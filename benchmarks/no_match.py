"""Fit the rule by which a search matches nothing, and score it leaving each wiki out in turn.

    python -m benchmarks.no_match SET... --work /tmp/bench [--write]

A real search is a set's question, or two or three of its rarest words, that finds a right page
among the first five. Nonsense is made up here, from a fixed seed.
"""

import asyncio
import math
import random
import string
from collections import defaultdict
from collections.abc import Iterator, Sequence

from agent.evidence.signals import Signals
from benchmarks.quality import indexed, parser
from benchmarks.question_sets import QuestionSet, print_table
from benchmarks.regression import Example, fit_scorer
from benchmarks.remembering import RememberingModels
from bot.answering.rules import Rule, write_rules
from bot.answering.searching import JUDGED, WEIGHTS_FILE, match_signals
from bot.evaluation.cases import Case
from rag.library import View
from rag.text.subjects import content_words
from rag.text.terms import terms

LOST_SHARE = 0.005  # of real searches
NONSENSE = 20  # of each kind, for each wiki
REAL = ("questions", "keywords")
KINDS = (*REAL, "gibberish", "stray words")
KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
STRAY_WORDS = (
    "aardvark accordion asteroid banana bassoon blancmange cactus dinosaur flamingo glacier goblin "
    "harpsichord igloo jellyfish kumquat lasagna marmalade narwhal origami pelican purple quasar "
    "rhubarb saxophone submarine tadpole tulip unicorn volcano walrus yodel zeppelin"
)

SIGNALS = ("relevance", "similarity", "coverage", "real_words")

Figures = dict[str, list[Signals | None]]  # by kind of search; None where the hits stand anyway


def searches(
    cases: Sequence[Case], view: View, seed: str
) -> Iterator[tuple[str, str, Case | None]]:
    chance = random.Random(seed)
    for case in cases:
        if case.answerable and not case.history:
            words = [word.text for word in content_words(case.question)]
            words.sort(key=lambda word: -sum(view.rarity(t) for t in terms(word)[:1]))
            yield "questions", case.question, case
            yield "keywords", " ".join(words[: chance.choice([2, 3])]), case
    for _ in range(NONSENSE):
        letters = chance.choice([string.ascii_lowercase, *KEY_ROWS])
        typed = ("".join(chance.choices(letters, k=chance.randint(4, 9))) for _ in range(3))
        yield "gibberish", " ".join(list(typed)[: chance.randint(1, 3)]), None
        yield (
            "stray words",
            " ".join(chance.sample(STRAY_WORDS.split(), chance.randint(2, 3))),
            None,
        )


def measure(cases: Sequence[Case], view: View, seed: str) -> Figures:
    figures: Figures = defaultdict(list)
    for kind, query, case in searches(cases, view, seed):
        hits = view.search(query, k=JUDGED)
        if any(case is None or hit.info.path in (case.pages or ()) for hit in hits):
            figures[kind].append(match_signals(query, hits, view))
    return figures


def fit_rule(wikis: Sequence[Figures]) -> Rule:
    every = [(kind in REAL, signals) for wiki in wikis for kind in KINDS for signals in wiki[kind]]
    scorer = fit_scorer([Example("", s, is_real, 1) for is_real, s in every if s], SIGNALS)
    real = sorted(scorer.chance(s) if s else 1 for is_real, s in every if is_real)
    return Rule(scorer=scorer, threshold=math.floor(real[int(LOST_SHARE * len(real))] * 1e4) / 1e4)


async def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--write", action="store_true", help="replace the shipped weights")
    options = arguments.parse_args()
    models = RememberingModels(options.work, "fast")
    by_language: dict[str, list[Figures]] = defaultdict(list)
    for source in options.sets:
        question_set = QuestionSet(source, options.work / source.name)
        async with indexed(question_set, models) as services:
            view = await services.views.whole()
            cases = question_set.cases(options.sample)
            by_language[view.language].append(measure(cases, view, source.name))
    rows = []
    for language, wikis in by_language.items():
        empty: dict[str, list[bool]] = defaultdict(list)
        for wiki in wikis:
            rule = fit_rule([other for other in wikis if other is not wiki])
            for kind in KINDS:
                empty[kind] += [
                    bool(s and rule.scorer.chance(s) < rule.threshold) for s in wiki[kind]
                ]
        counts = [f"{sum(empty[kind])} of {len(empty[kind])}" for kind in KINDS]
        rows.append([language, *counts])
    print_table(["Models", *(f"No match: {kind}" for kind in KINDS)], rows)
    if options.write:
        write_rules(WEIGHTS_FILE, {name: fit_rule(wikis) for name, wikis in by_language.items()})


if __name__ == "__main__":
    asyncio.run(main())
