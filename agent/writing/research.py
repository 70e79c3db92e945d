"""What the tool loop has gathered for one question, and the running of one call."""

import json
import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from agent.evidence.passage import Passage
from agent.llm.messages import Message, ToolCall, clip
from agent.question import PendingCall, Question
from agent.tools.tool import Context, Result, Tool, ToolError, ToolUnavailable
from agent.tools.toolbox import check_disclosure, pending_call, read_arguments
from rag.library import View

logger = logging.getLogger(__name__)

MOST_STEPS = 5
MOST_CALLS = 3  # in one step


@dataclass
class Research:
    # By their number in the prompt, which never changes; the best first.
    passages: dict[int, Passage] = field(default_factory=dict)
    transcript: list[Message] = field(default_factory=list)
    steps: int = 0
    pages: set[tuple[str, str]] = field(default_factory=set)  # every page shown to the model
    vouched: set[tuple[str, str]] = field(default_factory=set)  # pages that answered a search
    calls: set[tuple[str, str]] = field(default_factory=set)
    pending_call: PendingCall | None = None
    tool_failed: bool = False
    is_stuck: bool = False  # the model repeated a call

    def add(self, passages: Iterable[Passage]) -> list[int]:
        """Add passages at the front, since the model asked for them. Returns their numbers."""
        numbers = {(p.place, p.blocks): n for n, p in self.passages.items()}
        front: dict[int, Passage] = {}
        for passage in passages:
            number = numbers.setdefault((passage.place, passage.blocks), len(numbers) + 1)
            front[number] = self.passages.get(number, passage)
            if passage.is_from_wiki:
                self.pages.add((passage.source.source, passage.source.path))
        self.passages = front | self.passages
        return list(front)

    async def call(
        self,
        call: ToolCall,
        tools: Mapping[str, Tool],
        question: Question,
        view: View,
        *,
        is_approved: bool = False,
    ) -> str:
        """Run a tool call, and return the text that the model gets as its result."""
        context = Context(question, view, list(self.passages.values()))
        try:
            result = await self._run(call, tools, context, is_approved)
        except ToolError as error:
            if isinstance(error, ToolUnavailable):
                logger.warning("%s", error)
                self.tool_failed = True
            return f"Error: {error}"
        self.pages.update(result.pages)
        self.vouched.update(result.vouched)
        lines = [result.note] if result.note else []
        for number in self.add(result.passages):
            passage = self.passages[number]
            gist = passage.heading if passage.is_from_wiki else clip(passage.text, 60)
            lines.append(f"Passage [{number}], now above: {gist}")
        return "\n".join(lines) or "Nothing found."

    async def _run(
        self, call: ToolCall, tools: Mapping[str, Tool], context: Context, is_approved: bool
    ) -> Result:
        if not (tool := tools.get(call.name)):
            raise ToolError(f"There is no such tool. Use one of: {', '.join(tools)}.")
        arguments = read_arguments(tool, call.arguments)
        signature = (tool.name, json.dumps(arguments, sort_keys=True))
        if signature in self.calls:
            self.is_stuck = True
            raise ToolError("That call was made already. Answer from the passages.")
        if tool.is_outside and not is_approved:  # an approved call was checked when it was made
            check_disclosure(tool, arguments, context, self.pages)
        if tool.writes and not is_approved:
            self.pending_call = self.pending_call or pending_call(tool, arguments)
            return Result("Waiting for an admin's approval.")
        self.calls.add(signature)
        return await tool.run(arguments, context)
