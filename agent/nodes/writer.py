"""What the nodes that use a language model share: the model, its tools, prompts and drafts."""

import asyncio
from collections.abc import Sequence

from agent.llm.messages import Message, Reply
from agent.nodes.state import State, Update
from agent.question import Question
from agent.review.draft import Draft
from agent.review.reviewer import Reviewer
from agent.settings import LlmSettings, ToolSettings
from agent.tools.toolbox import Toolbox
from agent.tools.wiki import Relations
from agent.writing import prompts
from agent.writing.relevance import Relevance
from rag.models.store import Models


class Writer:
    def __init__(
        self, llm: LlmSettings, tools: ToolSettings, models: Models, relations: Relations | None
    ) -> None:
        from agent.llm.model import ChatModel

        self.model = ChatModel(llm)
        self.toolbox = Toolbox(tools, relations)
        self._research_enabled = tools.research
        self._reviewer = Reviewer(models, llm)
        self._models = models

    def may_use_tools(self, question: Question) -> bool:
        return self._research_enabled and self.model.takes_tools and not question.strict

    async def prompt(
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

    def new_draft(self, state: State, prompt: prompts.Prompt) -> Draft:
        """An empty draft, which may cite only the passages in the prompt."""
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
        return Draft(self.reviewer(state.view.language), prompt.passages, relevance.confidence)

    def submit_draft(self, draft: Draft, reply: Reply) -> Update:
        """Put the model's whole reply into the draft, and pass it on to review."""
        draft.text, draft.is_cut_short = reply.text, reply.cut_short
        sent = ", ".join(
            f"[{n}] {passage.heading}" for n, passage in sorted(draft.passages.items())
        )
        detail = f"{self.model.name} used {reply.tokens} tokens on: {sent or 'no passage'}"
        return {"draft": draft, "tokens": reply.tokens, "detail": detail, "branch": "drafted"}

    def reviewer(self, language: str) -> Reviewer:
        return self._reviewer

    def warm_up(self, language: str) -> None:
        """Blocking. Load the review model."""
        self._reviewer.warm_up()
