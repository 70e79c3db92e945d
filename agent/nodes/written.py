"""The steps of a question when a language model is configured."""

import asyncio
import json
from collections.abc import Sequence

from langgraph.graph import END

from agent.answer import Answer
from agent.conversation.followups import standalone_query
from agent.conversation.rewriting import usable_query
from agent.evidence.passage import TOOL
from agent.evidence.screened import wiki_passages, with_neighbours
from agent.llm.messages import (
    Message,
    ModelUnavailable,
    Reply,
    ToolCall,
    ToolsRefused,
    clip,
    count_prompt,
)
from agent.llm.model import ChatModel
from agent.nodes import quoted as nodes
from agent.nodes.state import State, Update
from agent.question import ASKED_EARLIER, Question
from agent.review.draft import Draft
from agent.review.reviewer import Reviewer, Verdict
from agent.settings import LlmSettings, ToolSettings
from agent.tools.tool import Tool
from agent.tools.toolbox import Toolbox
from agent.tools.wiki import Relations
from agent.writing import prompts
from agent.writing.relevance import Relevance
from agent.writing.research import MOST_CALLS, MOST_STEPS
from rag.models.store import Models

_OPENING = 40  # characters; further on, a keyword is a weak model's echo of its prompt
_OWN_TOOLS = (f"{TOOL}calculator", f"{TOOL}clock")


class Writer:
    """A node leaves the work to its model-free twin once the state says `quoting`."""

    def __init__(
        self, llm: LlmSettings, tools: ToolSettings, models: Models, relations: Relations | None
    ) -> None:
        self.model = ChatModel(llm)
        self._review_model = llm.review_model
        self._may_research = tools.research
        self._toolbox = Toolbox(tools, relations)
        self._models = models

    async def contextualize(self, state: State) -> Update:
        update = await nodes.contextualize(state)
        question = state.question
        if state.quoting or update["next"] == END or not (question.history or question.thread):
            return update
        messages = await asyncio.to_thread(
            prompts.rewrite_prompt, question, self.model.prompt_tokens
        )
        try:
            reply = await self.model.complete(messages)
        except ModelUnavailable as error:
            if error.is_down:
                update |= {"quoting": True, "warnings": ["model_unavailable"]}
            return update | {"tokens": error.tokens, "detail": f"{update['detail']}\n{error}"}
        if query := await asyncio.to_thread(usable_query, reply.text, question):
            # What the asker said of themselves is added the same way as without a model.
            facts = tuple(fact for fact in question.memories if not fact.startswith(ASKED_EARLIER))
            alone = Question(query, question.language, memories=facts)
            query = await asyncio.to_thread(standalone_query, alone, state.view)
            update |= {"query": query, "detail": f"Query, rewritten by the model: {query}"}
        return update | {"tokens": reply.tokens}

    async def grade(self, state: State) -> Update:
        update = await nodes.grade(state)
        is_enough = update["evidence"].enough
        if state.question.approved_calls:
            return update | {"next": "research"}
        # Unasked, the bot speaks only when the wiki plainly answers.
        if state.quoting or (state.question.strict and not is_enough):
            return update
        hits = await asyncio.to_thread(with_neighbours, state.hits, state.view)
        passages = await asyncio.to_thread(wiki_passages, hits)
        state.research.add(passages)
        if kept := sum(len(h.chunk.blocks) for h in hits) - sum(len(p.blocks) for p in passages):
            update["detail"] += f"\nSuspicious blocks kept from the model: {kept}"
        if self._has_tools(state) and not is_enough:
            return update | {"next": "research"}
        return update | ({"next": "answer"} if passages else {"quoting": True})

    async def research(self, state: State) -> Update:
        """One step: the model calls tools, or answers."""
        research = state.research
        tools, is_complete = await self._toolbox.tools()
        research.tool_failed |= not is_complete
        if state.question.approved_calls:
            return await self._run_approved(state, tools)
        research.steps += 1
        declarations = [tool.declaration for tool in tools.values()]
        budget = self.model.prompt_tokens - count_prompt([], declarations)
        if count_prompt(research.transcript) > budget - self.model.prompt_tokens // 2:
            return {"detail": "The context has no room for more research", "next": "answer"}
        prompt = await self._prompt(state, prompts.MAY_RESEARCH, research.transcript, budget)
        try:
            # Not streamed: words that come before a tool call are no answer.
            reply = await self.model.complete(prompt.messages, tools=declarations)
        except ToolsRefused as error:
            return {"detail": str(error), "next": "answer"}
        except ModelUnavailable as error:
            return _unavailable(state, error)
        if not reply.tool_calls:
            return self._written(state, self._draft(state, prompt), reply)
        research.transcript.append(reply.message)
        lines = []
        for count, call in enumerate(reply.tool_calls):
            outcome = "Error: too many calls at once."
            if count < MOST_CALLS:
                outcome = await research.call(call, tools, state.question, state.view)
                lines.append(_describe_call(call, outcome))
            content = clip(outcome, self.model.prompt_tokens // 10)
            research.transcript.append(
                {"role": "tool", "tool_call_id": call.id, "content": content}
            )
        goes_on = research.steps < MOST_STEPS and not research.is_stuck
        route = "abstain" if research.pending_call else "research" if goes_on else "answer"
        return {"tokens": reply.tokens, "detail": "\n".join(lines), "next": route}

    async def answer(self, state: State) -> Update:
        if state.quoting:
            return await nodes.answer(state)
        if not state.research.passages:
            return {"detail": "There is no passage to write from", **_without_model(state)}
        may_ask = self._has_tools(state) and not state.research.steps
        prompt = await self._prompt(state, prompts.MAY_ASK if may_ask else "")
        draft = self._draft(state, prompt)

        async def review_so_far(text: str) -> None:
            if draft.has_news(text):
                await asyncio.to_thread(draft.read, text)
                await _send(state, draft)

        try:
            on_text = review_so_far if state.listener else None
            reply = await self.model.complete(prompt.messages, on_text=on_text)
        except ModelUnavailable as error:
            route = {"draft": draft, "next": "quote"} if draft.shown.text else {}
            return _unavailable(state, error) | route
        if prompts.NEED_MORE in reply.text[:_OPENING] and not draft.shown.text and may_ask:
            return {"tokens": reply.tokens, "detail": "The model asks for more", "next": "research"}
        return self._written(state, draft, reply)

    async def review(self, state: State) -> Update:
        draft = state.draft
        if state.quoting or not draft:
            return await nodes.review(state)
        if not draft.was_repaired:
            await asyncio.to_thread(draft.review)
            await _send(state, draft)
        detail = "\n".join(map(_describe_verdict, draft.verdicts))
        if draft.declines and not draft.shown.text and not draft.was_repaired:
            return {"detail": "The model found no answer in the passages", "next": "abstain"}
        if draft.faults and not draft.was_repaired:
            return {"detail": detail, "next": "repair"}
        await asyncio.to_thread(draft.finish)
        await _send(state, draft)
        if draft.shown.text:
            return _finished(draft) | {"detail": detail, "next": END}
        if draft.is_off_topic:
            detail += "\nWhat passed does not answer the question"
        failed = {
            "answer": Answer(status="abstained", review="failed"),
            "detail": detail or "No sentence",
        }
        route = _without_model(state)
        return (
            failed | route | {"warnings": ["model_unchecked"] if route["next"] == "quote" else []}
        )

    async def repair(self, state: State) -> Update:
        draft = state.draft
        assert draft
        request = prompts.repair_request(draft.faults, self.model.prompt_tokens // 4)
        prompt = await self._prompt(state, after=request)
        count = len(draft.faults)
        try:
            reply = await self.model.complete(prompt.messages)
        except ModelUnavailable as error:
            reply, detail = Reply("", error.tokens), str(error)
        else:
            detail = f"Sentences sent back to the model: {count}"
        await asyncio.to_thread(draft.repair, reply.text, cut_short=reply.cut_short)
        return {"tokens": reply.tokens, "detail": detail, "next": "review"}

    def _has_tools(self, state: State) -> bool:
        return self._may_research and self.model.takes_tools and not state.question.strict

    async def _prompt(
        self, state: State, hint: str = "", after: Sequence[Message] = (), budget: int = 0
    ) -> prompts.Prompt:
        return await asyncio.to_thread(
            prompts.answer_prompt,
            state.question,
            state.query,
            state.research.passages,
            budget or self.model.prompt_tokens,
            hint=hint,
            after=after,
        )

    def _draft(self, state: State, prompt: prompts.Prompt) -> Draft:
        assert state.evidence
        relevance = Relevance(
            state.query,
            state.evidence,
            state.hits,
            list(prompt.passages.values()),
            frozenset(state.research.vouched),
            state.view,
            self._models,
        )
        reviewer = Reviewer(self._models, self._review_model, state.view.language)
        return Draft(reviewer, prompt.passages, relevance.confidence)

    def _written(self, state: State, draft: Draft, reply: Reply) -> Update:
        draft.text, draft.is_cut_short = reply.text, reply.cut_short
        sent = ", ".join(
            f"[{n}] {passage.heading}" for n, passage in sorted(draft.passages.items())
        )
        detail = f"{self.model.name} used {reply.tokens} tokens on: {sent or 'no passage'}"
        return {"draft": draft, "tokens": reply.tokens, "detail": detail, "next": "review"}

    async def _run_approved(self, state: State, tools: dict[str, Tool]) -> Update:
        """Exactly the calls that an admin saw, with no model in between."""
        lines = []
        for key in state.question.approved_calls:
            call = ToolCall("approved", *json.loads(key))
            outcome = await state.research.call(
                call, tools, state.question, state.view, is_approved=True
            )
            lines.append(f"Approved: {_describe_call(call, outcome)}")
        state.research.tool_failed |= not state.research.passages
        route = "quote" if state.research.passages else "abstain"
        return {"quoting": True, "detail": "\n".join(lines), "next": route}


async def _send(state: State, draft: Draft) -> None:
    if (text := draft.unsent()) and state.listener:
        await state.listener("token", text)


def _without_model(state: State) -> Update:
    can_quote = state.evidence and state.evidence.enough
    return {"quoting": True, "next": "quote" if can_quote else "abstain"}


def _unavailable(state: State, error: ModelUnavailable) -> Update:
    update = {"tokens": error.tokens, "warnings": ["model_unavailable"], "detail": str(error)}
    return update | _without_model(state)


def _finished(draft: Draft) -> Update:
    sources = draft.shown.sources
    was_changed = draft.was_repaired or any(v.moved or v.fault for v in draft.verdicts)
    answer = Answer(
        answer=draft.shown.text,
        status="answered",
        mode="generated",
        confidence=draft.confidence,
        review="repaired" if was_changed else "passed",
        sources=sources,
    )
    warnings = []
    if any(s.source.startswith(TOOL) and s.source not in _OWN_TOOLS for s in sources):
        warnings.append("outside_wiki")
    # A missing sentence costs a detail, but a missing step can do harm.
    has_steps = any(v.claim.bullet or v.claim.kind == "code" for v in draft.verdicts)
    if has_steps and (draft.faults or draft.is_cut_short):
        warnings.append("steps_dropped")
    return {"answer": answer, "warnings": warnings}


def _describe_call(call: ToolCall, outcome: str) -> str:
    return f"{call.name[:64]}({call.arguments[:200]}): {' '.join(outcome.split())[:300]}"


def _describe_verdict(verdict: Verdict) -> str:
    """The trace reaches the asker, so it holds no text that failed."""
    if verdict.fault:
        return f"Stopped a {verdict.claim.kind}: {verdict.fault.partition(': ')[0]}"
    titles = ", ".join(dict.fromkeys(unit.passage.source.title for unit in verdict.support))
    outcome = "Moved to" if verdict.moved else "Supported by"
    return f"{outcome} {titles or 'itself'}: {' '.join(verdict.content.text.split())[:120]}"
