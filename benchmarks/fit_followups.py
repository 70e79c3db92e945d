"""Fit the scorers that read a follow-up, and print how they do on wikis left out.

python -m benchmarks.fit_followups WIKI... --also SET... --work FOLDER [--write]

Run `benchmarks.fit` first, in the same work folder. A wiki's conversations are those of its own
questions, and those in sets/conversations. The other sets are only scored.
"""

import asyncio
import json
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

from agent.conversation.followups import FollowUp
from agent.conversation.message import read_message
from agent.conversation.subject import Subject, subject_from
from agent.evidence import scorer
from agent.evidence.candidates import MOST_READ, SecondOpinion
from benchmarks.fit import Examples, holds_answer, left_out_file, models_for, store
from benchmarks.quality import indexed, parser
from benchmarks.question_sets import QuestionSet, print_table
from benchmarks.regression import Example, fit_scorer
from bot.access.audiences import LOCAL_USER
from bot.evaluation.cases import Case, Result
from bot.evaluation.measures import summarise
from bot.evaluation.run import Plan
from bot.i18n.examples import example_messages
from rag.library import View
from rag.text.language import guess_language

_DEPENDS = ("information", "length", "refers", "names_heading")
_IN_PAGE = ("page_relevance", "page_relevance_behind", "page_similarity_behind")
_FOLLOWS = ("odds", "own_coverage", "lacking", "same_page")
_BEHIND = tuple(f"{o}{n}_behind" for o in ("", "own_") for n in ("relevance", "similarity"))
SIGNALS = {
    "depends keywords": (*_DEPENDS, "page_coverage"),
    "depends": (*_DEPENDS, *_IN_PAGE, "alone"),
    "follow-up keywords": _FOLLOWS,
    "follow-up searched": (*_FOLLOWS, *_BEHIND, "own_relevance"),
    "follow-up read": (*_FOLLOWS, *_BEHIND, "judge"),
}
_MADE_SWITCHES = 50  # for each wiki: a first question, asked after another
_OWN_ROW = ("switch", "background", "pasted")
_SHOWN = ("follow-ups", "follow-ups-helped", "trusted", "declined")


@dataclass(frozen=True)
class Conversation:
    case: Case
    kind: str
    origin: str  # "set" for the set's own, "added" for ours, "made" for a made change of topic


def conversations(question_set: QuestionSet, most: int | None = None) -> list[Conversation]:
    rows = _rows(question_set.source / "questions.jsonl")
    kinds = {row["id"]: row.get("kind") for row in rows}
    found = [Conversation(c, kinds[c.id], "set") for c in question_set.cases() if c.history][:most]
    added = Path(__file__).with_name("sets") / "conversations" / f"{question_set.name}.jsonl"
    pages = {row["path"]: row["text"] for row in _rows(question_set.source / "pages.jsonl")}
    for row in _rows(added) if added.exists() else ():
        answers = [pages[path][start:end] for path, start, end in row["answers"]]
        found.append(Conversation(Case(**row | {"answers": answers}), row["kind"], "added"))
    return found


def _made_switches(question_set: QuestionSet) -> Iterator[Conversation]:
    firsts = [case for case in question_set.cases() if not case.history]
    before = (case for case in reversed(firsts) if case.answerable)
    for case, earlier in zip(firsts[:_MADE_SWITCHES], before, strict=False):
        yield Conversation(
            case.model_copy(update={"history": (earlier.question,)}), "switch", "made"
        )


def _with_background(question_set: QuestionSet) -> list[Conversation]:
    """First questions, each inside a paragraph that has nothing to do with it."""
    forms = (Path(__file__).with_name("sets") / "backgrounds.txt").read_text("utf-8").splitlines()
    firsts = [c for c in question_set.cases() if not c.history and c.question.isascii()]
    is_english = guess_language(" ".join(c.question for c in firsts)) == "en"
    wrapped = zip(firsts[-len(forms) :], forms if is_english else (), strict=False)
    return [
        Conversation(
            c.model_copy(update={"question": f.format(c.question.rstrip("?"))}),
            "background",
            "made",
        )
        for c, f in wrapped
    ]


def _rows(file: Path) -> list[dict[str, Any]]:
    return list(map(json.loads, file.read_bytes().splitlines()))


def _subject(history: Sequence[str], view: View) -> Subject:
    """The best page stands in for the one quoted, which would take the judge."""
    hits = view.retrieve(" ".join(history), k=1)
    return subject_from(history, view, *((hit.source, hit.info.path) for hit in hits))


def _examples(
    each: Conversation, wiki: str, view: View, *, read: bool
) -> Iterator[tuple[str, Example]]:
    """Those for the scorers before the judge, or with `read` those for the one after it."""
    case, depends = each.case, each.kind != "switch"
    if not case.history or (read and not depends):
        return
    message = read_message(case.question, example_messages(), view)
    text = " ".join((message.text or case.question).split())
    follow_up = FollowUp.search(text, _subject(case.history, view), view)
    if not read:
        name, signals = follow_up.dependence_signals(view)
        yield name, Example(wiki, signals, depends, 1)
    if not depends:
        return
    asked, listed = follow_up.with_subject(message.instead, view)
    scored = {} if read else {n: listed.scored_by(n) for n in range(len(listed.hits))}
    if read and (opinion := SecondOpinion.available(asked, listed, view)):
        readable = [n for n, hit in enumerate(listed.hits) if opinion.can_read(hit)]
        best = sorted(readable, key=lambda n: -listed.chance(n))[:MOST_READ]
        for n, more in zip(best, opinion.read([listed.hits[n] for n in best]), strict=True):
            scored[n] = listed.scored_by(n, (opinion.scorer, more))
    for n, (name, signals) in scored.items():
        yield name, Example(wiki, signals, holds_answer(case, listed.hits[n]), 1)


def _fit(examples: Examples, without: str | None = None) -> dict[str, scorer.Scorer]:
    return {
        name: fit_scorer([e for e in each if e.wiki != without], SIGNALS[name])
        for name, each in examples.items()
    }


def _scoring_with(scorers: scorer.Scorers) -> AbstractContextManager[object]:
    everything = {**scorer.fitted_scorers(), **scorers}
    return patch.object(scorer, "fitted_scorers", return_value=everything)


async def _collect(wikis: Sequence[QuestionSet], options: Any) -> Examples:
    examples: Examples = defaultdict(list)
    for effort, read in (("keywords", False), ("balanced", False), ("balanced", True)):
        models = models_for(options.work, effort)
        with _scoring_with(_fit(examples)):
            for wiki in wikis:
                async with indexed(wiki, models) as services:
                    view = await services.views.whole()
                    for each in [*conversations(wiki), *_made_switches(wiki)]:
                        for name, example in _examples(each, wiki.name, view, read=read):
                            examples[name].append(example)
                print("Read", wiki.name, effort, file=sys.stderr, flush=True)
        if options.write:
            store(_fit(examples))
    return examples


async def _score(sets: Sequence[QuestionSet], options: Any, examples: Examples) -> None:
    models = models_for(options.work, options.effort)
    pooled: dict[tuple[str, str], list[Result]] = defaultdict(list)
    for question_set in sets:
        is_wiki = question_set.source in options.sets
        talks = conversations(question_set, None if is_wiki else options.sample)
        talks += _with_background(question_set) if is_wiki else ()
        left_out = left_out_file(options.work, question_set.name)
        firsts = scorer.read_scorers(left_out) if is_wiki else {}
        async with indexed(question_set, models) as services:
            language = (await services.views.whole()).language
            # To compare like with like.
            plain = {case.id: case for case in question_set.cases()}
            compared = [talk for talk in talks if talk.kind in ("switch", "background")]
            alone = [
                plain.get(t.case.id, t.case).model_copy(update={"history": ()}) for t in compared
            ]
            with _scoring_with({**firsts, **_fit(examples, without=question_set.name)}):
                cases = [*(talk.case for talk in talks), *alone]
                results = (await services.evaluator.evaluate(cases, Plan(LOCAL_USER))).results
        group = f"{language} wikis" if is_wiki else question_set.name
        for talk, result in zip(talks, results, strict=False):
            kind = talk.kind if talk.kind in _OWN_ROW else f"follow-up, {talk.origin}"
            pooled[group, kind].append(result)
            if kind.startswith("follow-up"):
                for name in {group, question_set.name}:
                    pooled[name, "follow-up, all"].append(result)
        for talk, result in zip(compared, results[len(talks) :], strict=True):
            pooled[group, f"{talk.kind}, asked plainly"].append(result)
        replies = "".join(result.model_dump_json() + "\n" for result in results)
        (options.work / f"followups-{question_set.name}.jsonl").write_text(replies, "utf-8")
        print("Scored", question_set.name, file=sys.stderr, flush=True)
    rows = [[*key, *_cells(results)] for key, results in sorted(pooled.items()) if results]
    print_table(["Set", "Kind", "Questions", "right", "helped", "trusted", "declined"], rows)


def _cells(results: Sequence[Result]) -> list[str]:
    measures = summarise(results)
    names = ("right", "helped", *_SHOWN[2:]) if "right" in measures else _SHOWN
    return [
        str(len(results)),
        *(f"{measures[n].value:.2f}" if n in measures else "" for n in names),
    ]


async def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--also", nargs="+", type=Path, default=[], help="only scored")
    arguments.add_argument("--effort", default="balanced", help="of the scored run")
    arguments.add_argument("--write", action="store_true", help="store the fit on all wikis")
    options = arguments.parse_args()
    sets = [QuestionSet(s, options.work.absolute() / s.name) for s in options.sets + options.also]
    await _score(sets, options, await _collect(sets[: len(options.sets)], options))


if __name__ == "__main__":
    asyncio.run(main())
