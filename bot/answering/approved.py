"""Answers that an admin stands behind: proposing, approving and serving them."""

import asyncio
import logging
import time
from contextlib import suppress
from uuid import uuid4

from agent.answer import Answer, Source, Step
from agent.conversation.followups import standalone_query
from agent.question import Outcome, Question
from bot.access.stored_answers import wiki_sources
from bot.answering.passage_changes import changed_quote
from bot.answering.same_question import same_question
from bot.i18n import catalogue
from bot.messaging.messages import Address
from bot.messaging.refusals import RefusedError
from bot.messaging.wording import day, short_hash
from bot.services import Services
from rag.library import View
from rag.models.store import ModelError
from rag.pages.plain import plain_text
from rag.safety.masking import mask_secrets
from rag.text.terms import terms
from rag.text.words import share
from storage.conversations.tables import Turn
from storage.curation import approvals
from storage.curation.tables import Approval
from storage.errors import WikiBotError

logger = logging.getLogger(__name__)


async def propose(
    services: Services,
    turn: Turn,
    *,
    text: str | None = None,
    author: str | None = None,
    state: str = "proposed",
) -> Approval:
    """Put up a turn's own answer for approval, or a person's `text` in its place."""
    address = Address.model_validate(turn.address)
    view = await services.view(address)
    answer = Answer.model_validate(turn.answer)
    cited = {(each.source, each.path) for each in wiki_sources(answer.sources)}
    if text is None and not all(view.info(*page) for page in cited):
        raise RefusedError("gone")
    if text is None and (answer.status != "answered" or answer.mode == "approved"):
        raise WikiBotError(catalogue.text("approval.nothing", turn.language))
    approval = Approval(
        id=uuid4().hex[:12],
        turn_id=turn.id,
        state=state,
        question=asked(turn),
        text=answer.answer if text is None else catalogue.escape(mask_secrets(text.strip())),
        sources=[each.model_dump() for each in answer.sources] if text is None else [],
        rests_on=[[*page, ""] for page in sorted(cited) if view.info(*page)],
        needs=[] if text is None else sorted({*view.audience.restricted, *turn.needs}),
        author=author,
        created_at=time.time(),
    )
    await services.database.call(approvals.save, approval)
    return approval


async def send_proposal(services: Services, approval_id: str, author: str) -> None:
    """Let admins see a proposal that was `unsent`."""
    approval = await services.database.call(approvals.get, approval_id)
    if approval is None or approval.author != author:
        raise RefusedError("gone")
    if approval.state == "unsent":
        approval.state = "proposed"
        await services.database.call(approvals.save, approval)


def asked(turn: Turn) -> str:
    """A follow-up needs its rewritten form, but in private that may hold what was not shared."""
    return turn.question if turn.private else turn.query


async def approve(services: Services, approval_id: str, view: View, name: str) -> Approval:
    """Approve a proposal, or a suspended answer again, as the pages stand in the admin's view."""
    approval = await _visible(services, approval_id, view)
    for source in wiki_sources(Source.model_validate(each) for each in approval.sources):
        if await asyncio.to_thread(changed_quote, source, view):
            raise WikiBotError(catalogue.text("approval.outdated", "en"))
    approval.rests_on = [
        [source, path, await asyncio.to_thread(_fingerprint, view, source, path)]
        for source, path, _ in approval.rests_on
    ]
    approval.state, approval.approved_by, approval.approved_at = "approved", name, time.time()
    await services.database.call(approvals.save, approval)
    try:
        await asyncio.to_thread(services.models.fetch_model, services.config.llm.review_model)
    except ModelError as error:
        logger.warning("%s Until then approved answers match only the same words.", error)
    return approval


async def remove(services: Services, approval_id: str, view: View) -> None:
    approval = await services.database.call(approvals.get, approval_id)
    if approval is None or not _sources_open(approval, view):
        raise RefusedError("gone")
    await services.database.call(approvals.remove, approval_id)


def listing(services: Services, view: View) -> list[tuple[Approval, str]]:
    """Blocking. What this audience may see, each as `proposed`, `approved` or `suspended`."""
    return [
        (each, "suspended" if each.state == "approved" and _suspended(each, view) else each.state)
        for each in approvals.in_state(services.database, "proposed", "approved")
        if is_visible(each, view)
    ]


def approved_answer(services: Services, question: Question, view: View) -> Outcome | None:
    """Blocking. The newest approved answer to this very question, if there is one."""
    started = time.perf_counter()
    standing = approvals.in_state(services.database, "approved")
    if not (standing := [each for each in standing if is_visible(each, view)]):
        return None
    query, entailment = standalone_query(question, view), None
    name = services.config.llm.review_model
    with suppress(ModelError):
        entailment = services.models.classifier(name) if services.models.is_fetched(name) else None
    for approval in _nearest(standing, query):
        if same_question(approval.question, query, view, entailment):
            if _suspended(approval, view):
                continue
            elapsed = round((time.perf_counter() - started) * 1000, 1)
            step = Step(
                step="approved", detail=f"approved answer {approval.id}", latency_ms=elapsed
            )
            answer = _as_answer(approval, question.language)
            answer.trace = [step]
            return Outcome(answer, query, tuple((each[0], each[1]) for each in approval.rests_on))
    return None


def is_visible(approval: Approval, view: View) -> bool:
    pages = all(view.info(source, path) for source, path, _ in approval.rests_on)
    return pages and _sources_open(approval, view)


def _sources_open(approval: Approval, view: View) -> bool:
    return {*approval.needs, *(each[0] for each in approval.rests_on)} <= view.audience.sources


async def _visible(services: Services, approval_id: str, view: View) -> Approval:
    approval = await services.database.call(approvals.get, approval_id)
    if approval is None or not is_visible(approval, view):
        raise RefusedError("gone")
    return approval


def _nearest(standing: list[Approval], query: str) -> list[Approval]:
    """The few that share most words, so that many approvals cost no more than a few."""
    wanted = set(terms(query))
    ranked = sorted(standing, key=lambda each: -share(set(terms(each.question)), wanted))
    return ranked[:5]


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
    """Of the page's text without its markup and spacing."""
    page = view.page(source, path)
    return short_hash("".join(plain_text(page.markdown).split())) if page else ""
