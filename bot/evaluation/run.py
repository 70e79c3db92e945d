"""One evaluation: every question takes the same path as a user's."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from agent.answer import Answer
from bot.answering.agent_runner import AgentRunner
from bot.answering.direct import DirectQuestions
from bot.answering.limits import check_text
from bot.answering.sessions import SCRIPT, Sessions
from bot.config.loading import LiveConfig
from bot.evaluation import fitting
from bot.evaluation.cases import Case, Result
from bot.evaluation.comparison import Comparison, compare
from bot.evaluation.judging import check_judges, judge
from bot.evaluation.measures import Measure, summarise
from bot.evaluation.searching import locate_pages, search
from bot.evaluation.thresholds import Threshold
from bot.messaging.refusals import RefusedError
from rag.indexing.receipt import Progress
from rag.library import Library
from storage.errors import ConfigError


@dataclass(frozen=True)
class Plan:
    user: str
    search_only: bool = False
    judge: bool = False
    fit: bool = False
    thresholds: Sequence[Threshold] = ()
    progress: Progress = lambda stage, done, total: None
    judge_models: Sequence[str] = ()  # none: the configured model
    compare: bool = False


@dataclass
class Evaluation:
    results: list[Result] = field(default_factory=list)
    measures: dict[str, Measure] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)  # of thresholds
    warnings: list[str] = field(default_factory=list)
    fit: fitting.Fit | None = None
    comparison: Comparison | None = None


class Evaluator:
    def __init__(
        self,
        config: LiveConfig,
        library: Library,
        direct: DirectQuestions,
        sessions: Sessions,
        agents: AgentRunner,
        fetch_judge: Callable[[], bool],
    ) -> None:
        self._config = config
        self._library = library
        self._direct = direct
        self._sessions = sessions
        self._agents = agents
        self._fetch_judge = fetch_judge

    async def evaluate(self, cases: Sequence[Case], plan: Plan) -> Evaluation:
        self._check(cases, plan)
        llm = self._config.current.llm
        await check_judges(llm, plan.judge_models)
        view = await self._direct.view(plan.user)
        cases, unknown = locate_pages(cases, view)
        to_fit = set(fitting.cases_to_fit(cases) if plan.fit else ())
        evaluation, trials, quoted = Evaluation(), [], []
        if unknown:
            evaluation.warnings.append(
                f"These match no single page that {plan.user} may see, so they count as missed: "
                f"{', '.join(unknown[:10])}{', …' if len(unknown) > 10 else ''}"
            )
        if (plan.fit or not plan.search_only) and not await asyncio.to_thread(self._fetch_judge):
            evaluation.warnings.append(
                "The judge could not be fetched, so these figures are those of "
                "`models.effort: fast`. Run `wikibot models`, and evaluate again."
            )
        # Load the models first, so that loading is not counted in any question's time.
        await asyncio.to_thread(self._library.warm_up)
        if not plan.search_only:
            await asyncio.to_thread(self._agents.agent.warm_up)
        for done, case in enumerate(cases):
            plan.progress("Asking", done, len(cases))
            result = await asyncio.to_thread(search, case, view)
            if not plan.search_only:
                result.answer, result.answer_ms = await self._converse(plan.user, case)
                evaluation.warnings += result.answer.warnings
            if plan.compare:
                # Not timed, since the local models remember what they read a moment ago.
                answer, _ = await self._converse(plan.user, case, use_model=False)
                quoted.append(Result(case=case, found=result.found, answer=answer))
            if case in to_fit:
                trials.append(await asyncio.to_thread(fitting.try_quoting, case, view))
            evaluation.results.append(result)
        if view.keywords_only:
            evaluation.warnings.append(
                "Search used keywords only. Run `wikibot doctor` to see why."
            )
        if plan.judge:
            results = [*evaluation.results, *quoted]
            evaluation.warnings += await judge(results, llm, plan.judge_models, view, plan.progress)
        evaluation.comparison = compare(evaluation.results, quoted) if quoted else None
        evaluation.fit = fitting.fit(trials, view.settings) if plan.fit else None
        evaluation.measures = summarise(evaluation.results)
        failures = (threshold.failure(evaluation.measures) for threshold in plan.thresholds)
        evaluation.failures = [failure for failure in failures if failure]
        evaluation.warnings = list(dict.fromkeys(evaluation.warnings))
        return evaluation

    def _check(self, cases: Sequence[Case], plan: Plan) -> None:
        """Refuse at the start what would otherwise fail after a long run."""
        for flag, is_given in (("--judge", plan.judge), ("--compare", plan.compare)):
            if is_given and plan.search_only:
                raise ConfigError(f"{flag} scores answers, so it cannot go with --search-only.")
            if is_given and not self._config.current.llm.model:
                raise ConfigError(f"{flag} needs a language model. Set llm.model in the config.")
        if plan.search_only and not any(case.searchable for case in cases):
            raise ConfigError("--search-only needs questions that name their `pages`.")
        for case in cases:
            try:
                for text in (*case.history, case.question):
                    check_text(self._config.current.limits, text)
            except RefusedError as error:
                raise ConfigError(f"Question {case.id}: {error}") from error

    async def _converse(
        self, user: str, case: Case, *, use_model: bool = True
    ) -> tuple[Answer, float]:
        """The session is erased afterwards, so that it adds no gaps or citation counts."""
        session_id = None
        try:
            for text in (*case.history, case.question):
                started = time.perf_counter()
                asking = await self._direct.admit(
                    user, text, session_id, scripted=True, charged=False
                )
                answer = await self._direct.answer(replace(asking, use_model=use_model))
                elapsed = round((time.perf_counter() - started) * 1000, 1)
                session_id = answer.session_id
        finally:
            if session_id:
                await self._sessions.delete(user, session_id, SCRIPT)
        return answer, elapsed
