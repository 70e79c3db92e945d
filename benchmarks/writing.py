"""What a language model is sent, and what becomes of its drafts. No real model is called.

python -m benchmarks.writing SET... --work FOLDER [--sample N] [--only TABLE] [--drafts FOLDER]
"""

import asyncio
import json
import random
import re
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from agent.answer import Answer
from agent.evidence.passage import Passage
from agent.graph import Agent
from agent.question import Question
from agent.settings import LlmSettings, ToolSettings
from agent.writing import selection
from agent.writing.relevance import FAR_OFF, chance_of_answering, quotes_on
from benchmarks.quality import indexed, parser
from benchmarks.question_sets import QuestionSet, print_table
from benchmarks.remembering import RememberingModels
from bot.access.audiences import LOCAL_USER
from bot.evaluation.cases import Case
from bot.evaluation.measures import holds, is_page, is_shown
from rag.library import View
from rag.models.store import Models
from rag.text.words import content_stems, share
from tests.fakes.llm import FakeLlm, prompt_of

Scores = dict[str, list[float]]
"""By column, a value for each question that counts there."""

CONTEXTS = (4096, 16_384)
DECLINE = "I couldn't find that in the wiki."
_PASSAGE = re.compile(r"^\[(\d+)\] (.*?)</passage>", re.MULTILINE | re.DOTALL)
_SAME_PASSAGE = 0.6  # the share of a draft's passage that must be in the one that was sent


async def _ask(
    llm: FakeLlm, cases: Sequence[Case], view: View, models: Models, context: int = 4096
) -> list[tuple[Answer, list[Any]]]:
    """Each answer, with the requests that it took."""
    settings = LlmSettings(base_url=llm.url, model="scripted", context_tokens=context)
    agent, results = Agent(settings, ToolSettings(), models), []
    await asyncio.to_thread(agent.warm_up)
    for case in cases:
        llm.requests.clear()
        outcome = await agent.ask(Question(case.question), view)
        results.append((outcome.answer, [*llm.requests]))
    await agent.close()
    return results


async def passages_sent(cases: Sequence[Case], view: View, models: Models) -> Scores:
    """Whether the first request has an expected answer, in a passage of an expected page."""
    scores: Scores = {}
    cases = [case for case in cases if case.answerable and case.answers]
    for context in CONTEXTS:
        with FakeLlm(DECLINE) as llm:
            results = await _ask(llm, cases, view, models, context)
        for case, (_, requests) in zip(cases, results, strict=True):
            titles = tuple(
                info.title for _, info in view.pages() if info.path in (case.pages or ())
            )
            sent = [text for _, text in _PASSAGE.findall(prompt_of(requests[0]))]
            expected = "\n".join(text for text in sent if text.startswith(titles))
            is_held = any(holds(expected, answer) for answer in case.answers)
            scores.setdefault(f"Answer sent, {context}", []).append(is_held)
            if case.all and context == 4096:
                is_whole = all(holds(expected, part) for part in case.all)
                scores.setdefault(f"Whole, {context}", []).append(is_whole)
    return scores


def far_off(cases: Sequence[Case], view: View) -> Scores:
    """How often a supported answer would be sent as unsure, by the passage that it cites."""
    scores: Scores = {}
    for case in cases:
        hits = view.retrieve(case.question)
        sent = selection.choose_passages(
            selection.candidates(case.question, hits, view), view, 2000
        )
        others = [passage for passage in sent if not _is_expected(passage, case)]
        right = [
            passage
            for passage in sent
            if passage not in others and any(holds(passage.markdown, a) for a in case.answers)
        ]
        kinds = {
            "Cites the answer": right,
            "Cites another page": others if case.answerable else [],
            "The wiki has no answer": sent[:1] if case.unanswerable else [],
        }
        random.Random(0).shuffle(others)
        for kind, passages in kinds.items():
            if passages:
                sentence = " ".join([case.question, *case.answers])
                quotes = quotes_on([(sentence, passages[0])], view)
                chance = chance_of_answering(case.question, quotes, hits, view)
                scores.setdefault(kind, []).append(chance < FAR_OFF)
    return scores


async def drafts_replayed(cases: Sequence[Case], file: Path, view: View, models: Models) -> Scores:
    """The endpoint writes a draft's true, natural sentences if their passages were sent. It
    declines everything else, and never repairs a sentence."""
    drafts = {row["question"]: row for row in map(json.loads, file.read_bytes().splitlines())}

    def reply(request: dict[str, Any]) -> str:
        prompt = prompt_of(request)
        asked = re.findall(r"^Question: (.*)", prompt, re.MULTILINE)
        is_first = len(request["messages"]) == 2
        draft = drafts.get(asked[-1]) if asked and is_first else None
        return (draft and _true_sentences(draft, prompt)) or DECLINE

    cases = [case for case in cases if case.question in drafts or case.unanswerable]
    with FakeLlm(reply) as llm:
        results = await _ask(llm, cases, view, models)
    scores: Scores = {}
    for case, (answer, requests) in zip(cases, results, strict=True):
        values: dict[str, float] = {"Calls": len(requests)}
        if case.unanswerable:
            values["Declined"] = not is_shown(answer)
        elif reply(requests[0]) != DECLINE:
            values["Drafts: sure"] = answer.status == "answered"
            values["Drafts: shown"] = is_shown(answer)
            values["Drafts: whole"] = answer.mode == "generated" and answer.review == "passed"
            values["Drafts: calls"] = len(requests)
        for name, value in values.items():
            scores.setdefault(name, []).append(value)
    return scores


def _true_sentences(draft: dict[str, Any], prompt: str) -> str:
    sent = {number: content_stems(text) for number, text in _PASSAGE.findall(prompt)}
    marks = {}
    for own, passage in draft["passages"].items():
        stems = content_stems(f"{passage['heading']} {passage['text']}")
        shares = {number: share(stems, each) for number, each in sent.items()}
        if max(shares.values(), default=0) >= _SAME_PASSAGE:
            marks[own] = max(shares, key=shares.__getitem__)
    return " ".join(
        re.sub(r"\[(\d+)\]", lambda mark: f"[{marks[mark[1]]}]", sentence["text"])
        for sentence in draft["sentences"]
        if (sentence["label"], sentence["kind"]) == ("supported", "natural")
        and set(re.findall(r"\[(\d+)\]", sentence["text"])) <= set(marks)
    )


def _is_expected(passage: Passage, case: Case) -> bool:
    return any(is_page(passage.source, page) for page in case.pages or ())


def _print(by_set: dict[str, Scores]) -> None:
    columns = list(dict.fromkeys(name for scores in by_set.values() for name in scores))
    pooled = {name: [v for s in by_set.values() for v in s.get(name, [])] for name in columns}
    rows = [
        [name, *(f"{fmean(s[c]):.2f} ({len(s[c])})" if c in s else "" for c in columns)]
        for name, s in {**by_set, "All": pooled}.items()
    ]
    print_table(["Set", *columns], rows)


async def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=["passages", "far-off", "drafts"])
    arguments.add_argument("--drafts", type=Path, help="a folder of labelled drafts, as SET.jsonl")
    options = arguments.parse_args()
    models = RememberingModels(options.work)
    tables: dict[str, dict[str, Scores]] = {"passages": {}, "far-off": {}, "drafts": {}}
    for source in options.sets:
        question_set = QuestionSet(source, options.work.absolute() / source.name)
        cases = [case for case in question_set.cases(options.sample) if not case.history]
        file = options.drafts and options.drafts / f"{source.name}.jsonl"
        async with indexed(question_set, models) as services:
            view = await services.direct.view(LOCAL_USER)
            if options.only in (None, "passages"):
                tables["passages"][source.name] = await passages_sent(cases, view, models)
            if options.only in (None, "far-off"):
                tables["far-off"][source.name] = far_off(cases, view)
            if options.only in (None, "drafts") and file and file.exists():
                tables["drafts"][source.name] = await drafts_replayed(cases, file, view, models)
    for table in filter(None, tables.values()):
        _print(table)


if __name__ == "__main__":
    asyncio.run(main())
