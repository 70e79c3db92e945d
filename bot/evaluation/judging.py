"""`eval --judge`: which measures apply to a question, and having each judge rate them."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial
from statistics import fmean

from agent.llm.check import check_model
from agent.llm.messages import ModelUnavailable
from agent.settings import LlmSettings
from bot.evaluation.cases import Case, Result
from bot.evaluation.judge import ModelJudge, NoVerdict, reference_claims, sentences
from bot.evaluation.panel import score
from rag.indexing.receipt import Progress
from rag.library import View
from storage.errors import ConfigError

_CONTEXTS = 8
_MOST_PAUSES = 3  # in a row, before a model is given up on

Rate = Callable[[], Awaitable[list[float]]]


async def check_judges(llm: LlmSettings, names: Sequence[str]) -> None:
    """So that a misspelt name does not cost a whole run."""
    for name in dict.fromkeys(names):
        if not name.strip():
            raise ConfigError("--judge-model needs the name of a model.")
        try:
            await check_model(llm.model_copy(update={"model": name}))
        except ModelUnavailable as error:
            raise ConfigError(f"--judge-model {name} does not work: {error}") from error


async def judge(
    results: Sequence[Result],
    llm: LlmSettings,
    names: Sequence[str],
    view: View,
    progress: Progress,
) -> list[str]:
    """Fills in the results' judged measures, and returns warnings. With no `names`, the
    configured model is the judge."""
    cases = dict.fromkeys(result.case for result in results if _stands_alone(result.case))
    contexts = {case: await asyncio.to_thread(_contexts, case, view) for case in cases}
    warnings = []
    # One model after the other, since a local server may hold only one at a time.
    for name in dict.fromkeys(names) or [llm.model]:
        settings = llm.model_copy(update={"model": name})
        warnings += await _rate_all(settings, results, contexts, view, progress)
    for result in results:
        for measure, by_judge in result.verdicts.items():
            setattr(result, measure, fmean(score(measure, each) for each in by_judge.values()))
    _score_evasions([result for result in results if result.case in cases])
    if not any(map(reference_claims, cases)):
        warnings.append(
            "context_recall needs questions with `reference`, `all` or `answers`, and no `history`."
        )
    return warnings


def _score_evasions(results: Sequence[Result]) -> None:
    """A reply that is not sure has a relevance of 0. If no sure one could be scored, those would
    be the whole measure, so they are left out too."""
    sure = [each for each in results if each.answer and each.answer.status == "answered"]
    if sure and all(each.answer_relevance is None for each in sure):
        return
    for result in results:
        if result.answer and result.answer.status in ("unsure", "abstained"):
            result.answer_relevance = 0


def _stands_alone(case: Case) -> bool:
    """A follow-up's words do not say what it asks, and no reply to an unanswerable one can."""
    return not (case.history or case.unanswerable or case.status in ("blocked", "smalltalk"))


def _contexts(case: Case, view: View) -> list[str]:
    return [
        f"{' > '.join([hit.info.title, *hit.chunk.headings])}\n{hit.chunk.text}"
        for hit in view.retrieve(case.question, k=_CONTEXTS)
    ]


async def _rate_all(
    settings: LlmSettings,
    results: Sequence[Result],
    contexts: dict[Case, list[str]],
    view: View,
    progress: Progress,
) -> list[str]:
    from agent.llm.model import ChatModel

    model = ChatModel(settings)
    rater = ModelJudge(model, view)
    tasks = [
        (result, measure, rate)
        for result in results
        for measure, rate in _tasks(rater, result, contexts.get(result.case))
    ]
    causes, pauses = {}, 0
    try:
        for done, (result, measure, rate) in enumerate(tasks):
            progress(f"Judging with {model.name}", done, len(tasks))
            try:
                ratings = await rate()
            except (ModelUnavailable, NoVerdict) as error:
                causes[measure] = str(error)
                pauses += bool(model.breaker.seconds_left)
                if pauses == _MOST_PAUSES:
                    causes |= {later: str(error) for _, later, _ in tasks[done:]}
                    break
            else:
                result.verdicts.setdefault(measure, {})[model.name] = ratings
                pauses = 0
    finally:
        await model.close()
    due = Counter(measure for _, measure, _ in tasks)
    missing = Counter(m for result, m, _ in tasks if model.name not in result.verdicts.get(m, ()))
    return [
        f"{model.name} did not score {count} of {due[measure]} for {measure}. {causes[measure]}"
        for measure, count in missing.items()
    ]


def _tasks(
    rater: ModelJudge, result: Result, contexts: Sequence[str] | None
) -> Iterator[tuple[str, Rate]]:
    question, answer = result.case.question, result.answer
    said = sentences(answer.answer) if answer and answer.status == "answered" else []
    if answer and said:
        yield "faithfulness", partial(rater.faithfulness, answer)
    if contexts is None:
        return
    if answer and said:
        yield "answer_relevance", partial(rater.answer_relevance, question, answer)
    reference = reference_claims(result.case)
    # With no reference, RAGAS judges the contexts by the answer that was given.
    if claims := reference or said:
        yield "context_precision", partial(rater.context_precision, question, claims, contexts)
    if reference:
        yield "context_recall", partial(rater.context_recall, question, reference, contexts)
