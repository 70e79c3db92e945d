"""From a question to a turn, the same for chat, the API and scripts."""

import asyncio
import logging
import time
from dataclasses import dataclass

from agent.answer import Answer, Step
from agent.conversation.memory import Memory
from agent.question import Listener, Outcome, Question
from bot.access import visibility
from bot.access.audiences import LOCAL_USER, Access
from bot.access.stored_answers import as_history
from bot.access.views import Views
from bot.answering import budget
from bot.answering.agent_runner import AgentRunner
from bot.answering.approved import ApprovedAnswers, ApprovedOutcome
from bot.config.loading import LiveConfig
from bot.i18n import catalogue
from bot.messaging.messages import Address, storable
from bot.messaging.wording import with_doubt, word_cuts
from bot.telemetry.tracing import trace_id
from rag.safety.masking import mask_personal, mask_secrets
from rag.safety.screening import is_injection
from storage.admin import controls
from storage.admin.tables import ToolRequest
from storage.conversations import turns
from storage.conversations.tables import Turn
from storage.database import Database

logger = logging.getLogger(__name__)

_TURNS_OF_HISTORY = 40


@dataclass(frozen=True)
class Asking:
    """A question with its context."""

    text: str
    address: Address
    conversation: str
    session_id: str
    language: str
    thread: tuple[str, ...] = ()
    unprompted: bool = False
    scripted: bool = False  # from the terminal or a script, and not by the user in person
    approved_calls: tuple[str, ...] = ()
    use_model: bool = True  # false for the other half of `eval --compare`


class Answerer:
    def __init__(
        self,
        config: LiveConfig,
        database: Database,
        access: Access,
        views: Views,
        memory: Memory,
        approved: ApprovedAnswers,
        agents: AgentRunner,
    ) -> None:
        self._config = config
        self._database = database
        self._access = access
        self._views = views
        self._memory = memory
        self._approved = approved
        self._agents = agents

    async def take_turn(self, asking: Asking, listener: Listener | None = None) -> Turn:
        """Screen and answer one question. The caller stores the turn."""
        started = time.perf_counter()
        text = mask_secrets(storable(asking.text).strip())
        outcome = await self._decide(asking, text, listener)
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
            await self._database.call(controls.request_call, request)
        elif answer.status == "unsure" and answer.mode != "generated":  # that says why itself
            answer.answer = with_doubt(answer.answer, language)
        elif not answer.answer:
            key = f"smalltalk.{outcome.smalltalk}" if outcome.smalltalk else answer.status
            answer.answer = catalogue.text(key, language)
        answer.answer = word_cuts(answer.answer, language)
        await self._database.call(budget.spend, answer.tokens)
        stored = answer.model_dump()
        if isinstance(outcome, ApprovedOutcome):
            stored[visibility.APPROVAL_NEEDS] = list(outcome.needs)
        return Turn(
            id=answer.id,
            session_id=asking.session_id,
            platform=asking.address.platform,
            conversation=asking.conversation,
            address=asking.address.model_dump(),
            user=asking.address.asker,
            private=asking.address.private,
            superseded=bool(outcome.pending_call),  # so that it is not listed as a gap
            language=language,
            question=text,
            query=outcome.query,
            answer=stored,
            consulted=[list(page) for page in outcome.consulted],
            needs=sorted((await self._access.audience(asking.address)).restricted),
            status=answer.status,
            tokens=answer.tokens,
            latency_ms=round((time.perf_counter() - started) * 1000, 1),
            created_at=time.time(),
        )

    async def _decide(self, asking: Asking, text: str, listener: Listener | None) -> Outcome:
        started = time.perf_counter()
        if await asyncio.to_thread(is_injection, text):
            elapsed = round((time.perf_counter() - started) * 1000, 1)
            step = Step(step="guard", detail="an instruction to the bot", latency_ms=elapsed)
            return Outcome(Answer(status="blocked", trace=[step]), text)
        user = asking.address.asker
        remembers = asking.address.private and not (asking.scripted or user == LOCAL_USER)
        memories: tuple[str, ...] = ()
        if remembers:
            if await asyncio.to_thread(self._memory.notice, user, text):
                noted = catalogue.text("noted", asking.language)
                return Outcome(Answer(status="smalltalk", answer=noted), text)
            memories = await asyncio.to_thread(self._memory.recall, user, text)
        earlier = await self._database.call(turns.of_session, asking.session_id, _TURNS_OF_HISTORY)
        spent = not await self._database.call(
            budget.has_tokens, self._config.current.llm.daily_tokens
        )
        async with self._agents.slots:
            view = await self._views.with_sources(asking.address)
            question = Question(
                text,
                asking.language,
                history=as_history(earlier, view),
                thread=tuple(
                    mask_secrets(line) for line in asking.thread if not is_injection(line)
                ),
                memories=memories,
                strict=asking.unprompted,
                # An unprompted question is charged only if answered, so it must use no tokens.
                use_model=asking.use_model and not (spent or asking.unprompted),
                approved_calls=asking.approved_calls,
            )
            approved = await asyncio.to_thread(self._approved.find, question, view)
            outcome = approved or await self._agents.agent.ask(question, view, listener)
        if spent and outcome.answer.sources and outcome.answer.mode == "quoted":
            outcome.answer.warnings.append("budget")
        if remembers and outcome.answer.status == "answered":
            await asyncio.to_thread(self._memory.note_exchange, user, outcome.query)
        return outcome
