"""What review decides about one claim."""

from dataclasses import dataclass
from typing import Literal

from agent.evidence.passage import Unit
from agent.review.claims import Claim, Content

UNSUPPORTED = "the passage does not say this"
PENDING = "it waits for the language model's check"
UNCHECKED = "it could not be checked"

Aside = Literal["gap", "question", "conflict"]
"""A sentence that states no fact: it says what the wiki lacks, asks which case applies, or says
that pages disagree."""


@dataclass(frozen=True)
class Verdict:
    claim: Claim
    content: Content
    fault: str | None = None  # why it fails; any words of the claim come after a colon
    support: tuple[Unit, ...] = ()
    moved: bool = False  # it is supported, but by another passage than it cited
    aside: Aside | None = None

    @property
    def is_pending(self) -> bool:
        """It has passed the exact checks, and is a fault until `check_with_model` clears it."""
        return self.fault == PENDING
