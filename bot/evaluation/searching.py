"""The part of an evaluation that needs only search. It blocks."""

import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from agent.evidence.passage import as_source
from bot.evaluation.cases import Case, Result
from bot.evaluation.measures import SEARCH_DEPTH, rank, summarise
from bot.evaluation.questions import read_questions
from rag.library import View
from rag.text.terms import fold
from storage.errors import ConfigError

_MISSES_NAMED = 3


def locate_pages(cases: Sequence[Case], view: View) -> tuple[list[Case], list[str]]:
    """People name a page by its path, title or link. Returns the cases with paths throughout,
    and the names that do not match exactly one page."""
    exact: set[str] = set()
    by_path, by_name = defaultdict(set), defaultdict(set)
    for source, info in view.pages():
        page = f"{source}:{info.path}"
        exact.update((page, info.path))
        for name in (info.path, page, f"{source}/{info.path}", info.url or ""):
            by_path[_normalised(name)].add(page)
        for name in (info.title, info.path.rpartition("/")[2]):
            by_name[_normalised(name)].add(page)
    located = {}
    for name in {name for case in cases for name in case.pages or ()} - exact:
        pages = by_path.get(_normalised(name)) or by_name.get(_normalised(name), set())
        located[name] = min(pages) if len(pages) == 1 else None
    return [
        case.model_copy(update={"pages": tuple(located.get(name) or name for name in case.pages)})
        if case.pages
        else case
        for case in cases
    ], sorted(name for name, page in located.items() if not page)


def _normalised(name: str) -> str:
    address = name.partition("#")[0] if "/" in name or ".md#" in name else name
    path = fold(unquote(address)).replace("\\", "/").removeprefix("./").strip("/ ")
    return path.removesuffix(".md").removesuffix(".html")


def search(case: Case, view: View) -> Result:
    if not case.searchable:
        return Result(case=case)
    started = time.perf_counter()
    hits = view.search(case.question, k=SEARCH_DEPTH)
    elapsed = round((time.perf_counter() - started) * 1000, 1)
    return Result(case=case, found=[as_source(hit) for hit in hits], search_ms=elapsed)


def gate(questions: Path, view: View, least: float) -> str | None:
    """Why an index should not serve: its hit@5 is below `least`, or cannot be measured."""
    try:
        cases, _ = locate_pages(read_questions(questions), view)
    except ConfigError as error:
        return f"The question file cannot be read: {error}"
    results = [search(case, view) for case in cases if case.searchable]
    if not results:
        return f"No question in {questions.name} names its page. Add a `pages` column."
    if (measure := summarise(results)["hit@5"]).value >= least:
        return None
    missed = [each.case.id for each in results if not rank(each.case, (each.found or [])[:5])]
    return (
        f"hit@5 on {questions.name} is {measure.value:.2f}, below {least:.2f} (missed: "
        f"{', '.join(missed[:_MISSES_NAMED])}{', …' if len(missed) > _MISSES_NAMED else ''}). "
        "Fix the pages or the questions."
    )
