"""What is counted, as docs/evaluation.md defines it."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

import numpy as np
from pydantic import BaseModel

from agent.answer import Answer, Source
from bot.evaluation.cases import JUDGED, Case, Result

SEARCH_DEPTH = 10
_SOURCES_READ = 3
_CHARACTERS_READ = 2000

_LINK_TARGET = re.compile(r"\]\((?:[^()\s]|\([^()\s]*\))*\)")
_MARK = re.compile(r"(?<!\\)\[\d{1,3}\](?!\()")
_MARKUP = re.compile(r"[\s*_`~\\|#<>\[\]]")
_QUOTES = str.maketrans("‘’“”–—", "''\"\"--")


class Measure(BaseModel, frozen=True):
    value: float
    count: int  # how many questions it was measured on


def holds(markdown: str, term: str) -> bool:
    """Ignoring case, white space and markup. A link's address counts as well as its text."""
    wanted = _normalised(term)
    unlinked = _LINK_TARGET.sub("]", _MARK.sub("", markdown))
    return bool(wanted) and (
        wanted in _normalised(unlinked) or wanted in _normalised(_MARK.sub("", markdown))
    )


def _normalised(text: str) -> str:
    return _MARKUP.sub("", unicodedata.normalize("NFKC", text).casefold().translate(_QUOTES))


def is_page(source: Source, page: str) -> bool:
    return page in (source.path, f"{source.source}:{source.path}")


def rank(case: Case, found: Sequence[Source]) -> int | None:
    """The place of the first expected page, counting from 1."""
    for place, source in enumerate(found, 1):
        if any(is_page(source, page) for page in case.pages or ()):
            return place
    return None


def recall(case: Case, found: Sequence[Source]) -> float:
    return fmean(any(is_page(source, page) for source in found) for page in set(case.pages or ()))


def why_wrong(case: Case, answer: Answer) -> str | None:
    """Why this is not the right answer to an answerable question; None if it is."""
    if answer.status == "unsure":
        reason = _why_unhelpful(case, answer)
        return f"was unsure, and {reason}" if reason else "was unsure, but showed the answer"
    if answer.status != "answered":
        return f"did not answer ({answer.status})"
    return _why_unhelpful(case, answer)


def _why_unhelpful(case: Case, answer: Answer) -> str | None:
    if case.pages and not rank(case, answer.sources[:_SOURCES_READ]):
        return "cited another page"
    read = answer.answer[:_CHARACTERS_READ]
    wanted = case.answers or case.all
    if wanted and not any(holds(read, expected) for expected in wanted):
        return "the answer lacks the expected words"
    return None


def is_right(case: Case, answer: Answer) -> bool:
    return why_wrong(case, answer) is None


def is_shown(answer: Answer) -> bool:
    return answer.status in ("answered", "unsure")


def helps(case: Case, answer: Answer) -> bool:
    """Whether the reply shows the answer, sure or not."""
    return case.answerable and is_shown(answer) and _why_unhelpful(case, answer) is None


def failed_checks(case: Case, answer: Answer) -> list[str]:
    shown = "\n".join([answer.answer, *(source.snippet for source in answer.sources)])
    failures = [f'lacks "{term}"' for term in case.expected_terms if not holds(answer.answer, term)]
    failures += [f'shows "{term}"' for term in case.forbidden_terms if holds(shown, term)]
    # Question files that are older than the unsure reply say `abstained` for "does not answer".
    declines = (case.status, answer.status) == ("abstained", "unsure")
    if case.status and answer.status != case.status and not declines:
        failures.append(f"status is {answer.status}, not {case.status}")
    taken = iter(step.step for step in answer.trace)
    if not all(step in taken for step in case.trace_steps):
        failures.append(f"the trace lacks {' > '.join(case.trace_steps)}")
    return failures


def misses(result: Result) -> list[str]:
    """Everything that went wrong with one question, in words."""
    case, answer, reasons = result.case, result.answer, []
    if result.found is not None and (place := rank(case, result.found)) != 1:
        reasons.append(f"search ranked the page {place}" if place else "search missed the page")
    if answer:
        if case.answerable and (reason := why_wrong(case, answer)):
            reasons.append(reason)
        if helps(case, answer):
            lacking = [term for term in case.all if not holds(answer.answer, term)]
            reasons += [f'is not whole: lacks "{term}"' for term in lacking]
        if case.unanswerable and answer.status == "answered":
            reasons.append("answered what the wiki does not say")
        reasons += failed_checks(case, answer)
    if result.faithfulness is not None and result.faithfulness < 1:
        reasons.append("the language model found an unsupported sentence")
    return reasons


_OF_SEARCH: dict[str, Callable[[Case, Sequence[Source]], float]] = {
    "hit@1": lambda case, found: bool(rank(case, found[:1])),
    "hit@3": lambda case, found: bool(rank(case, found[:3])),
    "hit@5": lambda case, found: bool(rank(case, found[:5])),
    "mrr": lambda case, found: 1 / place if (place := rank(case, found[:SEARCH_DEPTH])) else 0,
    "recall@5": lambda case, found: recall(case, found[:5]),
}
SEARCH_SHARES = tuple(_OF_SEARCH)
SHARES = (
    *SEARCH_SHARES,
    *("trusted", "right", "wrong", "helped", "whole", "follow-ups", "follow-ups-helped"),
    *("declined", "silent", "checks", *JUDGED),
)
TIMES = ("search_p50_ms", "search_p95_ms", "answer_p50_ms", "answer_p95_ms")
MEASURES = (*SHARES, "length", *TIMES)


def summarise(results: Iterable[Result]) -> dict[str, Measure]:
    """Every measure that these results can give, by name."""
    values: dict[str, list[float]] = {name: [] for name in MEASURES}
    for result in results:
        for name, value in _scores(result).items():
            if value is not None:
                values[name].append(value)
    return {
        name: Measure(value=_combine(name, each), count=len(each))
        for name, each in values.items()
        if each
    }


def _scores(result: Result) -> dict[str, float | None]:
    case, answer = result.case, result.answer
    scores = {
        **{name: getattr(result, name) for name in JUDGED},
        **dict.fromkeys(TIMES[:2], result.search_ms),
        **dict.fromkeys(TIMES[2:], result.answer_ms),
    }
    if result.found is not None and case.searchable:
        scores |= {name: score(case, result.found) for name, score in _OF_SEARCH.items()}
    if answer is None:
        return scores
    is_sure = answer.status == "answered"
    if case.answerable and case.history:
        scores["follow-ups"] = is_right(case, answer)
        scores["follow-ups-helped"] = helps(case, answer)
    elif case.answerable:
        scores["right"] = is_right(case, answer)
        scores["wrong"] = is_sure and not is_right(case, answer)
        scores["helped"] = helps(case, answer)
        if case.all:
            scores["whole"] = is_shown(answer) and all(holds(answer.answer, s) for s in case.all)
    elif case.unanswerable:
        scores["declined"] = not is_sure
        scores["silent"] = not is_shown(answer)
    if is_sure and (case.answerable or case.unanswerable):
        scores["trusted"] = helps(case, answer)
    if is_shown(answer):
        scores["length"] = len(_LINK_TARGET.sub("]", answer.answer))
    if case.has_checks:
        scores["checks"] = not failed_checks(case, answer)
    return scores


def _combine(name: str, values: Sequence[float]) -> float:
    if name in TIMES:
        return round(float(np.percentile(values, 50 if "p50" in name else 95)), 1)
    return fmean(values)
