"""What synonyms, demoting and preferring do to the replies on a wiki. See docs/steering.md.

python -m benchmarks.steering SET... --work FOLDER [--sample N]
"""

import asyncio
import json
import shutil
import sys
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from typing import Any
from zlib import crc32

from agent.question import Question
from benchmarks.quality import indexed, parser
from benchmarks.question_sets import QuestionSet, print_table
from benchmarks.remembering import RememberingModels
from bot.app.services import Services
from bot.evaluation.cases import Case
from bot.evaluation.measures import helps, is_right
from rag.indexing.indexer import Run
from rag.library import View
from rag.text.subjects import content_words
from rag.text.terms import terms

COUNTS = ("questions", "right", "sure and wrong", "helped", "quotes the copy")
MADE_UP = "zorblat"
# Model-written, as an admin might, and before any result was seen.
EVERYDAY = [
    ["PTO", "paid time off", "vacation", "annual leave"],
    ["laptop", "computer"],
    ["manager", "supervisor", "boss"],
    ["salary", "pay", "compensation"],
    ["reimbursement", "refund"],
    ["employee", "teammate", "team member"],
    ["customer", "client"],
    ["repo", "repository"],
    ["PR", "pull request"],
    ["prod", "production"],
    ["db", "database"],
    ["app", "application"],
    ["deploy", "release"],
    ["outage", "incident"],
    ["2FA", "MFA", "two-factor authentication"],
    ["k8s", "Kubernetes"],
    ["docs", "documentation"],
    ["delete", "remove"],
]


async def count(services: Services, cases: Sequence[Case], **changes: Any) -> Counter[str]:
    """`changes` has `synonyms`, or keys of the source."""
    file = services.config.file
    assert file
    config = json.loads(before := file.read_text("utf-8"))
    config["search"] = {"synonyms": changes.pop("synonyms", [])}
    config["sources"][0] |= changes
    file.write_text(json.dumps(config), "utf-8")
    counts = Counter[str]()
    for case in cases:
        view = await services.views.whole()
        answer = (await services.agents.agent.ask(Question(case.question), view)).answer
        counts["quotes the copy"] += any(s.path.startswith("archive/") for s in answer.sources[:1])
        for source in answer.sources:
            source.path = source.path.removeprefix("archive/")
        right = case.answerable and is_right(case, answer)
        counts["questions"] += 1
        counts["right"] += right
        counts["sure and wrong"] += answer.status == "answered" and not right
        counts["helped"] += helps(case, answer)
    file.write_text(before, "utf-8")
    return counts


def disguised(case: Case, view: View) -> tuple[Case, list[list[str]]]:
    """With its rarest word that the wiki has in a team's slang, and the synonyms for that."""
    known = [w for w in content_words(case.question) if any(map(view.has_term, terms(w.text)))]
    if not known:
        return case, []
    word = max(known, key=lambda each: view.rarity(terms(each.text)[0]))
    text = case.question[: word.start] + MADE_UP + case.question[word.end :]
    return case.model_copy(update={"question": text}), [[MADE_UP, word.text]]


async def measure(
    services: Services, cases: Sequence[Case]
) -> AsyncIterator[tuple[str, Counter[str]]]:
    view = await services.views.whole()
    slang = [disguised(case, view) for case in cases]
    half = [f"/{info.path}" for _, info in view.pages() if crc32(info.path.encode()) % 2]
    yield "Nothing", await count(services, cases)
    yield "Everyday synonyms", await count(services, cases, synonyms=EVERYDAY)
    yield "Half of the pages preferred", await count(services, cases, prefer=half)
    yield "Half of the pages demoted", await count(services, cases, demote=half)
    yield "A word in slang", await count(services, [case for case, _ in slang])
    each = [await count(services, [case], synonyms=groups) for case, groups in slang]
    yield "and its synonym", sum(each, Counter())
    wiki = services.config.current.sources[0].path
    assert wiki
    shutil.copytree(wiki, wiki.with_name("archive"))
    archive = wiki.with_name("archive").rename(wiki / "archive")
    try:
        services.indexer().index(Run())
        services.library.refresh()
        yield "A copy of every page", await count(services, cases)
        yield "and the copies demoted", await count(services, cases, demote=["archive/"])
    finally:
        shutil.rmtree(archive)
        services.indexer().index(Run(confirmed=True))


async def main() -> None:
    options = parser(__doc__).parse_args()
    models, totals = RememberingModels(options.work), dict[str, Counter[str]]()
    for source in options.sets:
        question_set = QuestionSet(source, options.work.absolute() / source.name)
        cases = [case for case in question_set.cases() if not case.history][: options.sample]
        async with indexed(question_set, models) as services:
            async for name, counts in measure(services, cases):
                print(source.name, name, dict(counts), file=sys.stderr, flush=True)
                totals[name] = totals.get(name, Counter()) + counts
    rows = [[name, *(str(counts[each]) for each in COUNTS)] for name, counts in totals.items()]
    print_table(["Steering", *COUNTS], rows)


if __name__ == "__main__":
    asyncio.run(main())
