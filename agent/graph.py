"""The question graph, which every adapter shares."""

import logging
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from langgraph.graph import END, START, StateGraph

from agent.answer import Answer, Step
from agent.nodes import quoted as nodes
from agent.nodes.state import State, Update
from agent.question import Listener, Outcome, Question
from agent.review.reviewer import Reviewer
from agent.settings import LlmSettings, ToolSettings
from agent.tools.wiki import Relations
from rag.library import View
from rag.models.store import ModelError, Models

if TYPE_CHECKING:
    from agent.llm.model import ChatModel

logger = logging.getLogger(__name__)

Node = Callable[[State], Awaitable[Update]]

_QUOTING_ROUTES = {
    "contextualize": ["retrieve", END],
    "retrieve": ["grade"],
    "grade": ["answer", "abstain"],
    "answer": ["review"],
    "review": ["abstain", END],
    "abstain": [END],
}
_WRITING_ROUTES = _QUOTING_ROUTES | {
    "grade": ["answer", "research", "abstain"],
    "research": ["research", "answer", "review", "quote", "abstain"],
    "answer": ["review", "research", "quote", "abstain"],
    "review": ["repair", "quote", "abstain", END],
    "repair": ["review"],
    "quote": ["review"],
}


class Agent:
    def __init__(
        self,
        llm: LlmSettings,
        tools: ToolSettings,
        models: Models,
        relations: Relations | None = None,
    ) -> None:
        self.model: ChatModel | None = None
        self._models = models
        self._review_model = llm.review_model
        steps: dict[str, Node] = {
            name: getattr(nodes, name) for name in [*_QUOTING_ROUTES, "quote"]
        }
        routes = _QUOTING_ROUTES
        if llm.model:
            from agent.nodes.written import Writer

            writer = Writer(llm, tools, models, relations)
            self.model = writer.model
            routes = _WRITING_ROUTES
            steps |= {name: getattr(writer, name) for name in routes if hasattr(writer, name)}
        graph = StateGraph(State)
        for name, targets in routes.items():
            graph.add_node(name, _traced(name, steps[name]))
            graph.add_conditional_edges(name, lambda state: state.next, targets)
        graph.add_edge(START, "contextualize")
        self._graph = graph.compile()

    async def ask(
        self, question: Question, view: View, listener: Listener | None = None
    ) -> Outcome:
        start = State(question, view, listener, quoting=not (self.model and question.use_model))
        state = State(**await self._graph.ainvoke(start))
        research = state.research
        warnings = [*state.warnings, *(["tool_unavailable"] if research.tool_failed else [])]
        answer = state.answer or Answer(status="smalltalk")
        answer.warnings = list(dict.fromkeys(warnings))
        answer.tokens = state.tokens
        answer.trace = state.trace
        pages = [*((hit.source, hit.info.path) for hit in state.hits), *sorted(research.pages)]
        consulted = tuple(dict.fromkeys(pages))
        return Outcome(answer, state.query, consulted, state.smalltalk, research.pending_call)

    def reviewer(self, language: str) -> Reviewer:
        """For checking any text that a model wrote. `language` is the index's."""
        return Reviewer(self._models, self._review_model, language)

    def warm_up(self, language: str) -> None:
        """Blocking. Load what the first written answer would otherwise wait for."""
        if not (self.model and self._review_model):
            return
        try:
            self._models.classifier(self._review_model)
        except ModelError as error:
            logger.warning("%s Until then, written answers must keep to the wiki's words.", error)
        else:
            if not self.reviewer(language).entailment():
                logger.warning("llm.review_model has no entailment label, so it is not used.")

    async def close(self) -> None:
        if self.model:
            await self.model.close()


def _traced(name: str, node: Node) -> Any:
    async def run(state: State) -> Update:
        if state.listener:
            await state.listener("progress", name)
        started = time.perf_counter()
        update = await node(state)
        elapsed = round((time.perf_counter() - started) * 1000, 1)
        step = Step(step=name, detail=update.pop("detail"), latency_ms=elapsed)
        return {**update, "trace": [step]}

    return run
