"""How many true sentences review keeps, and how many corrupted ones it catches.

python -m benchmarks.review SETS_FOLDER [--half tune] [--no-entailment]
"""

import argparse
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from agent.answer import Source
from agent.evidence.passage import Passage
from agent.review.reviewer import Reviewer
from agent.settings import LlmSettings
from benchmarks.review_cases import make_cases, read_pages
from rag.models.settings import ModelSettings
from rag.models.store import Models
from rag.parsing.markdown import parse_markdown

SETS = {"clapnq": "english", "cmrc2018-zh": "multilingual"}

Trial = tuple[str, str, dict[str, str], Passage]
"""The kind of a true sentence, the sentence, its corrupted forms by kind, and what it cites."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=Path("../shared/eval"))
    parser.add_argument("--half", choices=["tune", "test"], default="test")
    parser.add_argument("--no-entailment", action="store_true", help="compare words only")
    options = parser.parse_args()
    models = Models(ModelSettings(threads=1))
    entailment = "" if options.no_entailment else LlmSettings().review_model
    for name in SETS:
        trials = _set_trials(options.folder / name, options.half)
        _report(name, Reviewer(models, LlmSettings(review_model=entailment)), trials)
    reviewer = Reviewer(models, LlmSettings(review_model=entailment))
    _report("English and Chinese, crossed", reviewer, _translation_trials(options.half))


def _report(name: str, reviewer: Reviewer, trials: Iterator[Trial]) -> None:
    """A corrupted sentence counts only if its true form was kept, so that the corruption is what
    review caught."""
    outcomes: dict[str, list[bool]] = defaultdict(list)
    seconds = []
    for kind, sentence, corrupted, passage in trials:
        started = time.process_time()
        is_kept = _is_kept(reviewer, sentence, passage)
        seconds.append(time.process_time() - started)
        outcomes[f"kept: {kind}"].append(is_kept)
        for how, text in corrupted.items() if is_kept else ():
            outcomes[f"caught: {how}"].append(not _is_kept(reviewer, text, passage))
    print(f"\n{name}: median {statistics.median(seconds) * 1000:.0f} ms of CPU a sentence")
    for label, results in sorted(outcomes.items(), reverse=True):
        print(f"  {label:36} {statistics.mean(results):.3f} of {len(results)}")


def _is_kept(reviewer: Reviewer, sentence: str, passage: Passage) -> bool:
    return not any(verdict.fault for verdict in reviewer.review(f"{sentence} [1]", {1: passage}))


def _passage(path: str, markdown: str) -> Passage:
    page = parse_markdown(markdown, path=path)
    source = Source(
        source="wiki", path=path, title=page.info.title, section="", url=None, snippet="", score=0
    )
    return Passage(source, tuple(block for section in page.sections for block in section.blocks))


def _set_trials(folder: Path, half: str) -> Iterator[Trial]:
    pages = read_pages(folder)
    for case in make_cases(folder):
        if case.half == half:
            yield case.kind, case.sentence, case.corrupted, _passage(case.page, pages[case.page])


def _translation_trials(half: str) -> Iterator[Trial]:
    lines = Path(__file__).with_name("review_translations.tsv").read_text("utf-8").splitlines()
    rows = [line.split("\t") for line in lines[1:]][half == "test" :: 2]
    english = _passage("en.md", "# Handbook\n\n" + " ".join(row[0] for row in rows))
    chinese = _passage("zh.md", "# 手册\n\n" + "".join(row[1] for row in rows))
    for row in rows:
        yield "translated", row[0], {"corrupted": row[2]}, chinese
        yield "translated", row[1], {"corrupted": row[3]}, english


if __name__ == "__main__":
    main()
