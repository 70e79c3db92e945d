"""The question graph, which every adapter shares."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any

from langgraph.graph import END, START, StateGraph
from rag.library import View
from rag.models.store import Models

from agent import nodes
from agent.answer import Answer, Step
from agent.question import Listener, Outcome, Question
from agent.settings import LlmSettings, ToolSettings
from agent.state import State, Update

Node = Callable[[State], Awaitable[Update]]

_ROUTES = {
    "contextualize": ["retrieve", END],
    "retrieve": ["grade"],
    "grade": ["answer", "abstain"],
    "answer": ["review"],
    "review": ["abstain", END],
    "abstain": [END],
}


class Agent:
    def __init__(self, llm: LlmSettings, tools: ToolSettings, models: Models) -> None:
        self.model = None
        graph = StateGraph(State)
        for name, targets in _ROUTES.items():
            graph.add_node(name, _traced(name, getattr(nodes, name)))
            graph.add_conditional_edges(name, lambda state: state.next, targets)
        graph.add_edge(START, "contextualize")
        self._graph = graph.compile()

    async def ask(
        self, question: Question, view: View, listener: Listener | None = None
    ) -> Outcome:
        state = State(**await self._graph.ainvoke(State(question, view, listener)))
        answer = state.answer or Answer(status="smalltalk")
        answer.warnings = list(dict.fromkeys(state.warnings))
        answer.trace = state.trace
        consulted = tuple(dict.fromkeys((hit.source, hit.info.path) for hit in state.hits))
        return Outcome(answer, state.query, consulted, state.smalltalk, state.pending_call)

    def warm_up(self, language: str) -> None:
        """Blocking. Load what the first written answer would otherwise wait for."""

    async def close(self) -> None:
        await asyncio.sleep(0)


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
