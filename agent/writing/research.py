"""What the tool loop has gathered for one question, and the running of one call."""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate

from agent.evidence.passage import Passage
from agent.llm.messages import Message, Reply, ToolCall, clip
from agent.question import PendingCall, Question
from agent.tools.tool import Context, Result, Tool, ToolError, ToolUnavailable
from agent.tools.toolbox import check_disclosure, pending_call, read_arguments
from agent.writing.prompts import passage_tokens
from rag.library import View

logger = logging.getLogger(__name__)

MOST_STEPS = 5
MOST_CALLS = 3  # in one step


@dataclass
class Research:
    # By their number in the prompt, which never changes; the best first.
    passages: dict[int, Passage] = field(default_factory=dict)
    sent: dict[int, Passage] = field(default_factory=dict)  # those in the last prompt
    room: int = 0  # the tokens that the last prompt had for passages
    request: Reply | None = None  # the last reply that called tools
    transcript: list[Message] = field(default_factory=list)
    steps: int = 0
    pages: set[tuple[str, str]] = field(default_factory=set)  # every page shown to the model
    calls: set[tuple[str, str]] = field(default_factory=set)
    pending_call: PendingCall | None = None
    tool_failed: bool = False
    server_is_down: bool = False  # so its tools were not offered
    is_over: bool = False  # the model repeated a call, or its endpoint refused tools

    def missed_a_tool(self, *, has_answer: bool) -> bool:
        """A server that is down does not matter to a question that the first passages answer."""
        return self.tool_failed or (self.server_is_down and (self.steps > 0 or not has_answer))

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
        room: int = 0,
        is_approved: bool = False,
    ) -> str:
        """Run a tool call, and return the text that the model gets as its result. `room` is
        the tokens that its passages may take."""
        context = Context(question, view, list(self.sent.values()), partial(_fitting, room))
        try:
            result = await self._run(call, tools, context, is_approved)
        except ToolError as error:
            if isinstance(error, ToolUnavailable):
                logger.warning("%s", error)
                self.tool_failed = True
            return f"Error: {error}"
        self.pages.update(result.pages)
        lines = [result.note] if result.note else []
        for number in self.add(result.passages):
            passage = self.sent[number] = self.passages[number]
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
            self.is_over = True
            raise ToolError("That call was made already. Answer from the passages.")
        if tool.is_outside and not is_approved:  # an approved call was checked when it was made
            check_disclosure(tool, arguments, context, self.pages)
        if tool.writes and not is_approved:
            self.pending_call = self.pending_call or pending_call(tool, arguments)
            return Result("Waiting for an admin's approval.")
        self.calls.add(signature)
        return await tool.run(arguments, context)


def _fitting(room: int, passages: Sequence[Passage], share: float) -> int:
    """At least one, which the prompt shortens if it must."""
    totals = accumulate(map(passage_tokens, passages))
    return max(1, sum(total <= room * share for total in totals))
