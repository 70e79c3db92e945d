"""The agent's input and output."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

from agent.answer import Answer

ASKED_EARLIER = "Asked earlier: "
"""The prefix of a memory that is an earlier question, as opposed to a fact about the asker."""


@dataclass(frozen=True)
class Turn:
    """An earlier exchange in the session."""

    question: str
    query: str  # the question as it was searched, with references resolved
    answer: str  # empty if the bot abstained, or the audience may no longer see it
    pages: tuple[tuple[str, str], ...] = ()  # the source and path of each cited page


@dataclass(frozen=True)
class Question:
    text: str
    language: str = "en"
    history: tuple[Turn, ...] = ()  # oldest first
    thread: tuple[str, ...] = ()  # what people said before they called the bot; untrusted
    memories: tuple[str, ...] = ()  # about the asker; given only for private replies
    strict: bool = False  # nobody asked the bot, so answer only with more confidence
    use_model: bool = True  # false once the day's tokens are spent
    approved_calls: tuple[str, ...] = ()  # keys of the writing tool calls that an admin allowed


@dataclass(frozen=True)
class PendingCall:
    """A call to a writing tool that waits for an admin."""

    key: str  # the whole call as JSON, so that exactly what the admin saw is run
    description: str


@dataclass(frozen=True)
class Outcome:
    """`answer.answer` is empty unless the status is `answered`, and `answer.warnings` holds
    catalogue keys. The bot fills in those messages."""

    answer: Answer
    query: str
    # The source and path of every page that the trace mentions, cited or not.
    consulted: tuple[tuple[str, str], ...] = ()
    smalltalk: Literal["greeting", "thanks", "about"] | None = None
    pending_call: PendingCall | None = None


Listener = Callable[[Literal["progress", "token"], str], Awaitable[None]]
"""Receives the name of each step as it starts, and reviewed text, which is never retracted:
the tokens, joined, are a prefix of the final answer."""
