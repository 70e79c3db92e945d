"""Fit the scorers that tell a question from other kinds of message, and print how they do.

python -m benchmarks.fit_intents ENGLISH_SET MULTILINGUAL_SET --also SET... --work FOLDER [--write]

The two sets' wikis lend their embedders. Their questions and headings are fitted on, with the
`fit` rows of sets/messages.tsv.
The figures are for its `test` rows, and for the questions of the other sets.
"""

import asyncio
import csv
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch

from agent.conversation.intents import measure
from agent.conversation.message import PLEASANTRIES, read_message
from agent.evidence import scorer
from benchmarks.fit import NoModels, store
from benchmarks.quality import indexed, parser
from benchmarks.question_sets import QuestionSet, print_table
from benchmarks.regression import Example, fit_scorer
from bot.i18n.examples import example_messages
from rag.library import View
from rag.models.settings import ModelSettings
from rag.models.store import Models

_WORDS = ("overlap", "rival_overlap", "unknown", "cue", "has_subject")
_MEANING = (*_WORDS, "meaning", "rival")
SIGNALS = {"intent keywords": _WORDS, "intent english": _MEANING, "intent multilingual": _MEANING}
_HEADINGS = 200
_LONGEST_HEADING = 20

Labelled = Sequence[tuple[str, str]]  # each message's kind and text


def labelled(part: str) -> Labelled:
    with (Path(__file__).with_name("sets") / "messages.tsv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [(row["kind"], row["message"]) for row in rows if row["part"] == part]


def _questions(sources: Sequence[Path], work: Path) -> Labelled:
    sets = (QuestionSet(source, work) for source in sources)
    return [("question", case.question) for each in sets for case in each.cases()]


def _is_kind(found: str, label: str) -> bool:
    """The labels do not tell thanks from an acknowledgement, nor a greeting from an apology."""
    return found == label or {found, label} <= set(PLEASANTRIES) - {"about"}


def _fit(messages: Labelled, view: View) -> dict[str, scorer.Scorer]:
    examples = defaultdict(list)
    # People also search with a word or two, such as a page's title.
    headings = {h for s, p in view.pages() for c in view.chunks(s, p.path) for h in c.headings[-1:]}
    keywords = [("question", each) for each in sorted(headings) if len(each) <= _LONGEST_HEADING]
    for label, text in [*messages, *random.Random(0).sample(keywords, _HEADINGS)]:
        for match, name, signals in measure(text, example_messages(), view):
            if match.overlap < 1:
                examples[name].append(Example("", signals, _is_kind(match.kind, label), 1))
    name = "intent keywords" if view.keywords_only else f"intent {view.language}"
    return {name: fit_scorer(examples[name], SIGNALS[name])}


def _row(name: str, view: View, asked: Labelled, *, verbose: bool) -> list[str]:
    counts: Counter[str] = Counter()
    for group, messages in (("labelled", labelled("test")), ("asked", asked)):
        for label, text in messages:
            found = read_message(text, example_messages(), view).kind
            is_right = _is_kind(found, label)
            of = "requests" if label != "question" else group
            counts.update([of, f"{of} {'right' if is_right else found == 'question'}"])
            if verbose and not is_right:
                print(f"{name}: {label} taken for {found}: {text[:100]!r}")
    cells = [
        ("requests right", "requests"),
        ("requests False", "requests"),
        ("labelled False", "labelled"),
        ("asked False", "asked"),
    ]
    return [name, *(f"{counts[part]} of {counts[whole]}" for part, whole in cells)]


async def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--also", nargs="+", type=Path, required=True, help="only scored")
    arguments.add_argument("--write", action="store_true", help="store the fit")
    arguments.add_argument("--verbose", action="store_true", help="list the mistakes")
    options: Any = arguments.parse_args()
    messages = [*labelled("fit"), *_questions(options.sets, options.work)]
    asked, rows = _questions(options.also, options.work), []
    models, fitted = Models(ModelSettings()), dict(scorer.fitted_scorers())
    runs = [(options.sets[0], NoModels(ModelSettings())), *((s, models) for s in options.sets)]
    for source, used in runs:
        question_set = QuestionSet(source, options.work.absolute() / source.name)
        async with indexed(question_set, used) as services:
            view = await services.views.whole()
            own = _fit(messages, view)
            fitted |= own
            with patch.object(scorer, "fitted_scorers", return_value=fitted):
                rows.append(_row(*own, view, asked, verbose=options.verbose))
    if options.write:
        store(fitted)
    columns = ["Recognised", "Taken for another kind", "Look-alike questions lost", "Others lost"]
    print_table(["Scorer", *columns], rows)


if __name__ == "__main__":
    asyncio.run(main())
