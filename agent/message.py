"""What a message asks for: a kind of reply, or answers to the questions in it."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "question",
    "greeting",
    "aside",
    "wrapping",
    "instead",
    "thanks",
    "agree",
    "decline",
    "about",
    "more",
    "wrong",
    "meant",
    "person",
    "outline",
    "pages",
    "remember",
    "forget",
    "recall",
    "above",
]


@dataclass(frozen=True)
class Linked:
    source: str
    path: str
    url: str | None  # of the section, if the link names one


@dataclass(frozen=True)
class Message:
    kind: Kind
    # The message without its pleasantries and wiki link. For other kinds than a question, their
    # subject: the "Lisbon" of "sorry, I meant Lisbon".
    text: str = ""
    questions: tuple[str, ...] = ()  # each on one line; none if `text` is to be searched whole
    background: str = ""  # what it says beside them
    instead: str = ""  # the "Lisbon" of "and for Lisbon?", which may replace an earlier word
    page: Linked | None = None  # the one that it links to
    has_other_link: bool = False
    doubt: float = 0.0  # the chance that it is no question after all
    is_complete: bool = False  # a language model has already put the conversation into `text`
