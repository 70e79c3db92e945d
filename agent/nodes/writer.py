"""What the nodes that use a language model share: the model, its tools, prompts and drafts."""

import asyncio
from collections.abc import Callable, Sequence

from agent.llm.messages import Message, count_prompt
from agent.nodes.state import State
from agent.review.reviewer import Reviewer
from agent.settings import LlmSettings, ToolSettings
from agent.tools.tool import Declaration, Tool
from agent.tools.toolbox import Toolbox
from agent.tools.wiki import Relations
from agent.writing import prompts
from agent.writing.research import MOST_STEPS
from rag.models.store import Models


class Writer:
    """`instructions` gives `llm.instructions` as the config has it now."""

    def __init__(
        self,
        llm: LlmSettings,
        tools: ToolSettings,
        models: Models,
        relations: Relations | None,
        instructions: Callable[[], str],
    ) -> None:
        from agent.llm.model import ChatModel

        self.model = ChatModel(llm)
        self.reviewer = Reviewer(models, llm)
        self.reranks = llm.rerank
        self._toolbox = Toolbox(tools, relations)
        self._research_enabled = tools.research
        self._instructions = instructions

    async def tools(self, state: State) -> dict[str, Tool]:
        tools, all_servers_answered = await self._toolbox.tools()
        state.research.server_is_down |= not all_servers_answered
        return tools

    async def offer(self, state: State) -> list[Declaration]:
        """The tools for the next request. None once they and their results would take half of
        the context."""
        progress = state.research
        is_allowed = self._research_enabled and self.model.takes_tools and not state.question.strict
        if not is_allowed or progress.is_over or progress.steps >= MOST_STEPS:
            return []
        offered = [tool.declaration for tool in (await self.tools(state)).values()]
        fits = count_prompt(progress.transcript, offered) <= self.model.prompt_tokens // 2
        return offered if fits else []

    async def prompt(
        self, state: State, tools: Sequence[Declaration] = (), after: Sequence[Message] = ()
    ) -> prompts.Prompt:
        return await asyncio.to_thread(
            prompts.answer_prompt,
            state.question,
            state.query,
            state.research.passages,
            self.model.prompt_tokens - count_prompt([], tools),
            instructions=self._instructions(),
            has_tools=bool(tools),
            after=after,
        )
