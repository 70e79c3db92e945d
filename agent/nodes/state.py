"""What the nodes of the question graph share."""

import operator
from dataclasses import dataclass, field
from typing import Annotated, Any

from agent.answer import Answer, Step
from agent.conversation.smalltalk import Smalltalk
from agent.evidence.weighing import Evidence
from agent.question import Listener, Question
from agent.review.draft import Draft
from agent.writing.research import Research
from rag.library import Hit, View

Update = dict[str, Any]
"""The fields that a node changed, with `detail` for the trace and `next` for the route."""


@dataclass
class State:
    question: Question
    view: View
    listener: Listener | None = None
    quoting: bool = False  # no model may write this answer, or it has had its chance
    next: str = ""
    query: str = ""
    smalltalk: Smalltalk | None = None
    hits: list[Hit] = field(default_factory=list)
    evidence: Evidence | None = None
    research: Research = field(default_factory=Research)
    draft: Draft | None = None
    answer: Answer | None = None
    tokens: Annotated[int, operator.add] = 0
    warnings: Annotated[list[str], operator.add] = field(default_factory=list)
    trace: Annotated[list[Step], operator.add] = field(default_factory=list)
