"""A labelled question, and its result."""

from pydantic import BaseModel

from agent.answer import Answer, Source, Status

JUDGED = ("faithfulness", "answer_relevance", "context_precision", "context_recall")
"""The measures of `--judge`, each a field of `Result`."""


class Case(BaseModel, frozen=True):
    id: str
    question: str
    pages: tuple[str, ...] | None = None  # empty: the wiki has no answer. None: not labelled
    answers: tuple[str, ...] = ()  # a right answer holds one of them
    all: tuple[str, ...] = ()  # a whole answer holds every one of them
    reference: str = ""  # the right answer in sentences, for `--judge`
    history: tuple[str, ...] = ()  # what the user asked before, oldest first
    expected_terms: tuple[str, ...] = ()  # the answer holds them all
    forbidden_terms: tuple[str, ...] = ()
    status: Status | None = None
    trace_steps: tuple[str, ...] = ()  # in this order, with any others between

    @property
    def answerable(self) -> bool:
        return bool(self.pages or self.answers or self.all)

    @property
    def unanswerable(self) -> bool:
        if self.answerable or self.expected_terms:
            return False
        return self.status == "abstained" or (self.pages == () and self.status in (None, "unsure"))

    @property
    def searchable(self) -> bool:
        """Search is scored only on questions that need no history."""
        return bool(self.pages) and not self.history

    @property
    def has_checks(self) -> bool:
        return bool(self.expected_terms or self.forbidden_terms or self.status or self.trace_steps)


class Result(BaseModel):
    case: Case
    found: list[Source] | None = None  # by search, best first; None if it was not searched
    search_ms: float | None = None
    answer: Answer | None = None
    answer_ms: float | None = None
    faithfulness: float | None = None  # the share of its sentences that the judge found supported
    answer_relevance: float | None = None
    context_precision: float | None = None
    context_recall: float | None = None
    verdicts: dict[str, dict[str, list[float]]] = {}  # the ratings behind those, then by judge
