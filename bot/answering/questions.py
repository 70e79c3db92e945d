"""From a question to a turn, the same for chat, the API and scripts."""

import asyncio
import logging
import time
from dataclasses import dataclass

from agent.answer import Answer, Source, Step
from agent.question import Listener, Outcome, Question
from bot.access.audiences import LOCAL_USER
from bot.access.stored_answers import as_history
from bot.answering import budget
from bot.answering.approved import approved_answer
from bot.i18n import catalogue
from bot.messaging.messages import Address
from bot.messaging.refusals import RateLimitedError, RefusedError
from bot.services import Services
from bot.telemetry.tracing import trace_id
from rag.library import View
from rag.safety.masking import mask_personal, mask_secrets
from rag.safety.screening import is_injection
from storage.admin import controls
from storage.admin.tables import ToolRequest
from storage.conversations import turns
from storage.conversations.tables import Turn
from storage.queues import inbox

logger = logging.getLogger(__name__)

_TURNS_OF_HISTORY = 40


@dataclass(frozen=True)
class Asking:
    text: str
    address: Address
    conversation: str
    session_id: str
    language: str
    thread: tuple[str, ...] = ()
    unprompted: bool = False
    scripted: bool = False  # from the terminal or a script, and not by the user in person
    approved_calls: tuple[str, ...] = ()


def check_text(services: Services, text: str) -> None:
    limit = services.config.limits.question_characters
    if len(text) > limit:
        raise RefusedError("too_long", length=f"{len(text):,}", limit=f"{limit:,}")
    if not text.strip():
        raise RefusedError("empty")


def storable(text: str) -> str:
    """Neither database takes a lone surrogate, and PostgreSQL takes no NUL."""
    return text.encode(errors="replace").decode().replace("\0", " ")


async def check_running(services: Services) -> None:
    if await services.paused():
        raise RefusedError("paused")


async def charge(services: Services, inbox_id: int) -> None:
    limits = services.config.limits
    spans = {60: limits.questions_per_minute, 86_400: limits.questions_per_day}
    if limited := await services.database.call(inbox.charge, inbox_id, spans):
        raise RateLimitedError(limited.until, told=limited.told)


async def open_view(services: Services, address: Address) -> View:
    view = await services.view(address)
    if not view.audience.sources:
        name = address.asker if address.private else f"{address.platform}:{address.channel}"
        logger.warning("No source is open to %s: check `visible_to` and `channels`", name)
        raise RefusedError("no_sources", id=name)
    return view


async def search(
    view: View,
    query: str,
    *,
    k: int = 5,
    rerank: bool = True,
    sources: list[str] | None = None,
    since: float | None = None,
) -> list[Source]:
    from agent.quoting.compose import as_source

    hits = await asyncio.to_thread(
        view.search, storable(query), k=k, rerank=rerank, sources=sources, since=since
    )
    return [as_source(hit) for hit in hits]


async def take_turn(services: Services, asking: Asking, listener: Listener | None = None) -> Turn:
    """Guard, answer and word one question. The caller stores the turn."""
    started = time.perf_counter()
    text = mask_secrets(storable(asking.text).strip())
    outcome = await _decide(services, asking, text, listener)
    answer, language = outcome.answer, asking.language
    answer.id, answer.session_id = trace_id.get() or answer.id, asking.session_id
    answer.warnings = [catalogue.text(f"warning.{key}", language) for key in answer.warnings]
    for step in answer.trace:
        step.detail = mask_personal(step.detail)
    if call := outcome.pending_call:
        answer.answer = catalogue.markdown("call.waiting", language, call=call.description)
        request = ToolRequest(
            turn_id=answer.id,
            user=asking.address.asker,
            call={"key": call.key, "description": call.description},
            created_at=time.time(),
        )
        await services.database.call(controls.request_call, request)
    elif not answer.answer:
        key = f"smalltalk.{outcome.smalltalk}" if outcome.smalltalk else answer.status
        answer.answer = catalogue.text(key, language)
    await services.database.call(budget.spend, answer.tokens)
    return Turn(
        id=answer.id,
        session_id=asking.session_id,
        platform=asking.address.platform,
        conversation=asking.conversation,
        address=asking.address.model_dump(),
        user=asking.address.asker,
        private=asking.address.private,
        superseded=bool(outcome.pending_call),  # it is no gap in the wiki
        language=language,
        question=text,
        query=outcome.query,
        answer=answer.model_dump(),
        consulted=[list(page) for page in outcome.consulted],
        needs=sorted((await services.access.audience(asking.address)).restricted),
        status=answer.status,
        tokens=answer.tokens,
        latency_ms=round((time.perf_counter() - started) * 1000, 1),
        created_at=time.time(),
    )


def announce(services: Services, turn: Turn) -> None:
    logger.info("Question on %s: %s in %.0f ms", turn.platform, turn.status, turn.latency_ms)
    for observer in services.observers:
        observer(turn)


async def _decide(
    services: Services, asking: Asking, text: str, listener: Listener | None
) -> Outcome:
    started = time.perf_counter()
    if await asyncio.to_thread(is_injection, text):
        elapsed = round((time.perf_counter() - started) * 1000, 1)
        step = Step(step="guard", detail="an instruction to the bot", latency_ms=elapsed)
        return Outcome(Answer(status="blocked", trace=[step]), text)
    user = asking.address.asker
    remembers = asking.address.private and not (asking.scripted or user == LOCAL_USER)
    memories: tuple[str, ...] = ()
    if remembers:
        if await asyncio.to_thread(services.memory.notice, user, text):
            noted = catalogue.text("noted", asking.language)
            return Outcome(Answer(status="smalltalk", answer=noted), text)
        memories = await asyncio.to_thread(services.memory.recall, user, text)
    earlier = await services.database.call(turns.of_session, asking.session_id, _TURNS_OF_HISTORY)
    spent = not await services.database.call(budget.has_tokens, services.config.llm.daily_tokens)
    async with services.answering:
        view = await open_view(services, asking.address)
        question = Question(
            text,
            asking.language,
            history=as_history(earlier, view),
            thread=tuple(mask_secrets(line) for line in asking.thread if not is_injection(line)),
            memories=memories,
            strict=asking.unprompted,
            # Unprompted questions are not charged until answered, so they may cost no tokens.
            use_model=not (spent or asking.unprompted),
            approved_calls=asking.approved_calls,
        )
        outcome = await asyncio.to_thread(approved_answer, services, question, view)
        outcome = outcome or await services.agent.ask(question, view, listener)
    if spent and outcome.answer.status == "answered" and outcome.answer.mode == "quoted":
        outcome.answer.warnings.append("budget")
    if remembers and outcome.answer.status == "answered":
        await asyncio.to_thread(services.memory.note_exchange, user, outcome.query)
    return outcome
