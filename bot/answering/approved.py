"""Answers that an admin has approved: proposing, approving and serving them."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass
from uuid import uuid4

from agent.answer import Answer, Source, Step
from agent.question import Outcome, Question
from bot.access import visibility
from bot.access.views import Views
from bot.access.visibility import is_visible
from bot.answering.passage_changes import changed_quote
from bot.answering.same_question import same_question
from bot.config.loading import LiveConfig
from bot.i18n import catalogue
from bot.messaging.citations import wiki_sources
from bot.messaging.messages import Address
from bot.messaging.refusals import RefusedError
from bot.messaging.wording import day, short_hash, without_doubt
from rag.library import View
from rag.models.store import ModelError, Models
from rag.pages.plain import plain_text
from rag.safety.masking import mask_secrets
from rag.search.bm25 import rank_texts
from rag.text.terms import terms
from storage.conversations.tables import Turn
from storage.curation import approvals
from storage.curation.tables import Approval
from storage.database import Database
from storage.errors import WikiBotError

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ApprovedOutcome(Outcome):
    needs: tuple[str, ...] = ()  # as in `Approval`


class ApprovedAnswers:
    def __init__(
        self, config: LiveConfig, database: Database, views: Views, models: Models
    ) -> None:
        self._config = config
        self._database = database
        self._views = views
        self._models = models

    async def propose(
        self,
        turn: Turn,
        *,
        text: str | None = None,
        author: str | None = None,
        state: str = "proposed",
    ) -> Approval:
        """Propose a turn's own answer for approval, or a person's `text` in its place."""
        address = Address.model_validate(turn.address)
        view = await self._views.of(address)
        answer = Answer.model_validate(turn.answer)
        cited = {(each.source, each.path) for each in wiki_sources(answer.sources)}
        if text is None and not is_visible(visibility.of_answer(turn), view):
            raise RefusedError("gone")
        approvable = answer.status in ("answered", "unsure") and answer.mode != "approved"
        if text is None and not approvable:
            raise WikiBotError(catalogue.text("approval.nothing", turn.language))
        approval = Approval(
            id=uuid4().hex[:12],
            turn_id=turn.id,
            state=state,
            question=shareable_question(turn),
            text=without_doubt(answer)
            if text is None
            else catalogue.escape(mask_secrets(text.strip())),
            sources=[each.model_dump() for each in answer.sources] if text is None else [],
            rests_on=[[*page, ""] for page in sorted(cited) if view.info(*page)],
            needs=[] if text is None else sorted({*view.audience.restricted, *turn.needs}),
            author=author,
            created_at=time.time(),
        )
        await self._database.call(approvals.save, approval)
        return approval

    async def send_proposal(self, approval_id: str, author: str) -> None:
        """Let admins see a proposal that was `unsent`."""
        approval = await self._database.call(approvals.get, approval_id)
        if approval is None or approval.author != author:
            raise RefusedError("gone")
        if approval.state == "unsent":
            approval.state = "proposed"
            await self._database.call(approvals.save, approval)

    async def approve(self, approval_id: str, view: View, name: str) -> Approval:
        """Approve a proposal, or a suspended answer again, against the pages as they are now."""
        approval = await self._get_visible(approval_id, view)
        for source in wiki_sources(Source.model_validate(each) for each in approval.sources):
            if await asyncio.to_thread(changed_quote, source, view):
                raise WikiBotError(catalogue.text("approval.outdated", "en"))
        approval.rests_on = [
            [source, path, await asyncio.to_thread(_fingerprint, view, source, path)]
            for source, path, _ in approval.rests_on
        ]
        approval.state, approval.approved_by, approval.approved_at = "approved", name, time.time()
        await self._database.call(approvals.save, approval)
        try:
            await asyncio.to_thread(self._models.fetch_model, self._config.current.llm.review_model)
        except ModelError as error:
            logger.warning("%s Until then approved answers match only the same words.", error)
        return approval

    async def remove(self, approval_id: str, view: View) -> None:
        approval = await self._database.call(approvals.get, approval_id)
        if approval is None:
            raise RefusedError("gone")
        # An approval can still be removed after its page has been deleted or hidden.
        if not is_visible(visibility.of_approval(approval).ignoring_pages(), view):
            raise RefusedError("gone")
        await self._database.call(approvals.remove, approval_id)

    def listing(self, view: View) -> list[tuple[Approval, str]]:
        """Blocking. What this audience may see, each as `proposed`, `approved` or `suspended`."""
        return [
            (
                each,
                "suspended" if each.state == "approved" and _suspended(each, view) else each.state,
            )
            for each in approvals.in_state(self._database, "proposed", "approved")
            if _is_visible(each, view)
        ]

    def find(self, question: Question, view: View) -> ApprovedOutcome | None:
        """Blocking. The newest approved answer to the same question, if there is one."""
        started = time.perf_counter()
        candidates = approvals.in_state(self._database, "approved")
        if not (candidates := [each for each in candidates if _is_visible(each, view)]):
            return None
        query, entailment = question.text, None
        name = self._config.current.llm.review_model
        with suppress(ModelError):
            entailment = self._models.classifier(name) if self._models.is_fetched(name) else None
        for approval in _nearest(candidates, query):
            if same_question(approval.question, query, view, entailment):
                if _suspended(approval, view):
                    continue
                elapsed = round((time.perf_counter() - started) * 1000, 1)
                step = Step(
                    step="approved", detail=f"approved answer {approval.id}", latency_ms=elapsed
                )
                answer = _as_answer(approval, question.language)
                answer.trace = [step]
                pages = tuple((source, path) for source, path, _ in approval.rests_on)
                return ApprovedOutcome(answer, query, pages, needs=tuple(approval.needs))
        return None

    async def _get_visible(self, approval_id: str, view: View) -> Approval:
        approval = await self._database.call(approvals.get, approval_id)
        if approval is None or not _is_visible(approval, view):
            raise RefusedError("gone")
        return approval


def shareable_question(turn: Turn) -> str:
    """The rewritten query, so that a follow-up makes sense alone. For a private turn it is the
    original question, since the query may contain earlier messages that were not shared."""
    return turn.question if turn.private else turn.query


def _is_visible(approval: Approval, view: View) -> bool:
    return is_visible(visibility.of_approval(approval), view)


def _nearest(candidates: list[Approval], query: str) -> list[Approval]:
    """The five that match best, which bounds the number of model comparisons."""
    ranked = rank_texts(terms(query), [each.question for each in candidates])
    return [candidates[n] for n in ranked[:5]]


def _as_answer(approval: Approval, language: str) -> Answer:
    values = {"name": approval.approved_by, "date": day(approval.approved_at or 0)}
    return Answer(
        status="answered",
        mode="approved",
        answer=f"{approval.text}\n\n*{catalogue.markdown('approval.by', language, **values)}*",
        confidence=1,
        sources=[Source.model_validate(each) for each in approval.sources],
    )


def _suspended(approval: Approval, view: View) -> bool:
    return any(_fingerprint(view, source, path) != then for source, path, then in approval.rests_on)


def _fingerprint(view: View, source: str, path: str) -> str:
    """A hash of the page's text without its markup and spacing."""
    page = view.page(source, path)
    return short_hash("".join(plain_text(page.markdown).split())) if page else ""
