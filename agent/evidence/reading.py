"""One way to read a question, with the chunks that it finds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent.evidence.candidates import Candidate, Shortlist, rank_shortlist
from agent.evidence.signals import Asked
from rag.library import Hit, View

_EXACT = 0.8  # the chance that is given for an exact match


@dataclass(frozen=True)
class Reading:
    lines: tuple[str, ...]  # the earlier questions that it is read with, and then the question
    asked: Asked
    hits: list[Hit]  # likeliest first
    listed: Shortlist
    trust: float = 1.0  # below 1 if another reading was nearly as likely
    depends: float = 1.0  # the chance that the question needs the earlier ones, if it has any
    memories: tuple[str, ...] = ()  # those of the asker that went into it
    exact: Hit | None = None  # the chunk that repeats a pasted error or is headed by it

    @classmethod
    def of(cls, text: str, hits: Sequence[Hit], view: View) -> "Reading":
        asked = Asked.read(text, view)
        return cls((text,), asked, list(hits), Shortlist.of(asked, hits, view))

    def among(self, hits: Sequence[Hit], view: View) -> "Reading":
        """As if search had found only these of its hits."""
        listed = self.listed.only(hits.__contains__)
        if self.listed.follow_up is None:
            listed = Shortlist.of(self.asked, hits, view)
        return replace(self, hits=list(hits), listed=listed, exact=None)

    @property
    def chance(self) -> float:
        """That its best chunk answers, by search's signals alone."""
        return _EXACT if self.exact else self.trust * self.listed.best_chance

    def candidates(self, view: View) -> list[Candidate]:
        """Blocking, and slow: the judge reads them."""
        if self.exact:
            return [Candidate(self.exact, _EXACT)]
        ranked = rank_shortlist(self.asked, self.listed, view)
        # Doubt about the reading makes a reply unsure, and is no reason to show nothing.
        best = max((each.chance for each in ranked), default=0) or 1
        unsure, sure = view.settings.unsure_confidence, view.settings.min_confidence
        trust = max(self.trust, min(1, unsure / best) if unsure < sure else 0)
        return [Candidate(each.hit, each.chance * trust) for each in ranked]
