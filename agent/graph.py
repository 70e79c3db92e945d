"""The question graph, and the agent that runs it for every adapter."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from agent.answer import Answer
from agent.nodes import fallback, quoted, research, review, written
from agent.nodes.state import Branch, State
from agent.nodes.tracing import step
from agent.nodes.writer import Writer
from agent.question import Listener, Outcome, Question
from agent.review.reviewer import Reviewer
from agent.settings import LlmSettings, ToolSettings
from agent.tools.wiki import Relations
from rag.library import View
from rag.models.store import Models


def build_graph(writer: Writer | None) -> CompiledStateGraph[State]:
    """Each node returns a `branch`, and the edges here say where it leads. The name given to
    `step` is the public one, in traces and progress events, and several nodes may share it."""
    graph = StateGraph(State)

    # Quoting the wiki, which needs no language model.
    graph.add_node("contextualize", step("contextualize", quoted.contextualize))
    graph.add_node("retrieve", step("retrieve", quoted.retrieve))
    graph.add_node("grade", step("grade", quoted.grade))
    graph.add_node("answer", step("answer", quoted.answer))
    graph.add_node("check_quotes", step("review", quoted.check_quotes))
    graph.add_node("abstain", step("abstain", quoted.abstain))
    graph.add_conditional_edges("contextualize", _branch, {"query": "retrieve", "smalltalk": END})
    graph.add_conditional_edges("grade", _branch, {"quotable": "answer", "thin": "abstain"})
    graph.add_edge("answer", "check_quotes")
    graph.add_conditional_edges("check_quotes", _branch, {"passed": END, "failed": "abstain"})
    graph.add_edge("abstain", END)
    if writer is None:
        graph.add_edge(START, "contextualize")
        graph.add_edge("retrieve", "grade")
        return graph.compile()

    # Writing with a model. When it fails, the `unwritten` edges lead back to quoting.
    graph.add_node("rewrite", step("contextualize", partial(written.rewrite, writer)))
    graph.add_node("gather", step("grade", partial(written.gather, writer)))
    graph.add_node("write", step("answer", partial(written.write, writer)))
    graph.add_node("research", step("research", partial(research.research, writer)))
    graph.add_node("check_draft", step("review", partial(review.check_draft, writer)))
    graph.add_node("repair", step("repair", partial(review.repair, writer)))
    graph.add_node("quote", step("quote", fallback.quote))
    graph.add_conditional_edges(START, _uses_model, {True: "rewrite", False: "contextualize"})
    graph.add_conditional_edges("rewrite", _branch, {"query": "retrieve", "smalltalk": END})
    graph.add_conditional_edges(
        "retrieve", _mode, {"write": "gather", "quote": "grade", "approved": "grade_approved"}
    )
    graph.add_conditional_edges("gather", _branch, {"ready": "write", "thin": "abstain"})
    graph.add_conditional_edges(
        "write",
        _branch,
        {
            "drafted": "check_draft",
            "needs_tools": "research",
            "ready": "write",
            "unwritten": "quote",
        },
    )
    graph.add_conditional_edges("research", _branch, {"ready": "write", "no_answer": "abstain"})
    graph.add_conditional_edges(
        "check_draft",
        _branch,
        {"passed": END, "faults": "repair", "unwritten": "quote", "no_answer": "abstain"},
    )
    graph.add_edge("repair", "check_draft")
    graph.add_conditional_edges("quote", _branch, {"quotable": "check_quotes", "thin": "abstain"})

    # Running the tool calls that an admin has approved.
    graph.add_node("grade_approved", step("grade", quoted.grade))
    graph.add_node("run_calls", step("research", partial(research.run_approved_calls, writer)))
    graph.add_node("show_results", step("quote", research.show_results))
    graph.add_edge("grade_approved", "run_calls")
    graph.add_conditional_edges("run_calls", _branch, {"ran": "show_results", "failed": "abstain"})
    graph.add_edge("show_results", "check_quotes")
    return graph.compile()


def _branch(state: State) -> Branch | None:
    return state.branch


def _uses_model(state: State) -> bool:
    return state.question.use_model and not state.model_is_down


def _mode(state: State) -> Literal["write", "quote", "approved"]:
    if state.question.approved_calls:
        return "approved"
    return "write" if _uses_model(state) else "quote"


class Agent:
    def __init__(
        self,
        llm: LlmSettings,
        tools: ToolSettings,
        models: Models,
        relations: Relations | None = None,
        instructions: Callable[[], str] | None = None,
    ) -> None:
        """`instructions` is for a config that may change; the default is `llm.instructions`."""
        current = instructions or (lambda: llm.instructions)
        self._writer = Writer(llm, tools, models, relations, current) if llm.model else None
        self.model = self._writer.model if self._writer else None
        self._graph = build_graph(self._writer)

    async def ask(
        self, question: Question, view: View, listener: Listener | None = None
    ) -> Outcome:
        return _outcome(State(**await self._graph.ainvoke(State(question, view, listener))))

    @property
    def reviewer(self) -> Reviewer:
        """For checking any text that `model` wrote."""
        assert self._writer
        return self._writer.reviewer

    def warm_up(self) -> None:
        """Blocking. Load what the first written answer would otherwise wait for."""
        if self._writer:
            self._writer.reviewer.warm_up()

    async def close(self) -> None:
        if self.model:
            await self.model.close()


def _outcome(state: State) -> Outcome:
    answer = state.answer or Answer(status="smalltalk")
    missed_a_tool = state.research.missed_a_tool(has_answer=answer.status == "answered")
    warnings = [*state.warnings, *(["tool_unavailable"] if missed_a_tool else [])]
    answer.warnings = list(dict.fromkeys(warnings))
    answer.tokens = state.tokens
    answer.trace = state.trace
    pages = [*((hit.source, hit.info.path) for hit in state.hits), *sorted(state.research.pages)]
    consulted = tuple(dict.fromkeys(pages))
    return Outcome(answer, state.query, consulted, state.smalltalk, state.research.pending_call)
