"""The types of a tool, its input, its result and its errors."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from agent.evidence.passage import Passage
from agent.question import Question
from rag.library import View
from storage.errors import WikiBotError

Arguments = dict[str, Any]
Declaration = dict[str, Any]  # a tool as a request describes it


class ToolError(WikiBotError):
    """The call was wrong. The model is told, and may try again."""


class ToolUnavailable(ToolError):
    """An outside service failed."""


@dataclass(frozen=True)
class Context:
    question: Question
    view: View  # the only way to the wiki, so every tool obeys the audience
    passages: Sequence[Passage]  # those that the model has before it
    # How many of these fit into that share of the room that the next prompt has for passages.
    fitting: Callable[[Sequence[Passage], float], int]


@dataclass(frozen=True)
class Result:
    note: str = ""  # guides the model, and cannot be cited
    passages: Sequence[Passage] = ()
    pages: Sequence[tuple[str, str]] = ()  # the source and path of each page that the note names


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]  # a JSON Schema
    run: Callable[[Arguments, Context], Awaitable[Result]]
    is_outside: bool = False  # its arguments leave the bot, so they are checked for leaks
    writes: bool = False  # an admin must approve each call

    @property
    def declaration(self) -> Declaration:
        function = {
            "name": self.name,
            "description": self.description,
            "parameters": self.parameters,
        }
        return {"type": "function", "function": function}


def text_parameter(name: str, *, required: bool = True) -> dict[str, Any]:
    """The schema of a tool that takes one string."""
    return {
        "type": "object",
        "properties": {name: {"type": "string"}},
        **({"required": [name]} if required else {}),
    }
