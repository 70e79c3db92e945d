"""How review treats a weak model's answers, compared with the quoted answers to the same questions.

python -m benchmarks.weak_model SET_FOLDER WORK_FOLDER --base-url URL --model NAME
"""

import argparse
import asyncio
import json
import random
from collections import Counter
from pathlib import Path
from statistics import fmean

import yaml

from agent.answer import Answer
from agent.question import Question
from bot.app.services import Services
from bot.config.loading import LiveConfig
from bot.evaluation.cases import Case
from bot.evaluation.measures import is_right
from bot.evaluation.questions import read_questions
from rag.indexing.indexer import Run

# Small, so that the run takes minutes on one core.
LIMITS = {"context_tokens": 1280, "answer_tokens": 64, "temperature": 0, "timeout_seconds": 300}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="holds pages.jsonl and questions.jsonl")
    parser.add_argument("work", type=Path, help="gets the index and answers.jsonl")
    parser.add_argument("--base-url", required=True)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--limit", type=int, help="ask only a seeded sample of this size")
    options = parser.parse_args()
    for line in (options.set / "pages.jsonl").read_text("utf-8").splitlines():
        page = json.loads(line)
        path, text = page["path"], page["text"]
        page = options.work / "wiki" / path
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text(text, "utf-8")
    config = {
        "sources": [{"name": "wiki", "path": "wiki"}],
        "llm": {"base_url": options.base_url, "model": options.model, **LIMITS},
        "models": {"threads": 1},
    }
    (options.work / "config.yaml").write_text(yaml.safe_dump(config), "utf-8")
    cases = [case for case in read_questions(options.set / "questions.jsonl") if not case.history]
    random.Random(0).shuffle(cases)
    cases = cases[: options.limit]
    _report(cases, asyncio.run(_ask(options.work, cases)))


async def _ask(work: Path, cases: list[Case]) -> dict[str, list[Answer]]:
    services = Services(LiveConfig(work / "config.yaml"))
    answers: dict[str, list[Answer]] = {"quoted": [], "with the model": []}
    try:
        services.indexer().index(Run())
        with (work / "answers.jsonl").open("w", encoding="utf-8") as log:
            for case in cases:
                for mode, given in answers.items():
                    question = Question(case.question, use_model=mode != "quoted")
                    outcome = await services.agents.agent.ask(
                        question, await services.views.whole()
                    )
                    given.append(outcome.answer)
                row = {"question": case.question, **outcome.answer.model_dump()}
                print(json.dumps(row, ensure_ascii=False), file=log, flush=True)
    finally:
        await services.close()
    return answers


def _report(cases: list[Case], answers: dict[str, list[Answer]]) -> None:
    for mode, given in answers.items():
        pairs = list(zip(cases, given, strict=True))
        right = [is_right(case, answer) for case, answer in pairs if case.answerable]
        declined = [answer.status != "answered" for case, answer in pairs if case.unanswerable]
        print(
            f"{mode}: right {fmean(right):.2f} of {len(right)}, "
            f"declined {fmean(declined):.2f} of {len(declined)}"
        )
    written = answers["with the model"]
    print(Counter(a.mode if a.status == "answered" else a.status for a in written))
    print(Counter(warning for answer in written for warning in answer.warnings))
    verdicts = [line for answer in written for line in _first_verdicts(answer)]
    stopped = Counter(line.partition(": ")[2] for line in verdicts if line.startswith("Stopped"))
    print(f"Review stopped {stopped.total()} of {len(verdicts)} sentences in first drafts:")
    for reason, count in stopped.most_common():
        print(f"{count:5} {reason}")


def _first_verdicts(answer: Answer) -> list[str]:
    detail = next((step.detail for step in answer.trace if step.step == "review"), "")
    return [
        line for line in detail.split("\n") if line.startswith(("Stopped", "Supported", "Moved"))
    ]


if __name__ == "__main__":
    main()
