"""A model's answer while it is written, reviewed and repaired."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from agent.evidence.passage import Passage, Unit
from agent.review.claims import Claim, read_content, split_claims
from agent.review.reviewer import Reviewer
from agent.review.verdict import UNCHECKED, UNSUPPORTED, Verdict
from agent.writing.composer import Composer
from rag.text.wordlists import by_language
from rag.text.words import content_stems, words

NO_ANSWER = "NO_ANSWER"
"""What a model is told to reply when no passage helps."""

_DECLINES = re.compile(r"\W*(?:NO\\?_ANSWER|NEED\\?_MORE)\b|.*\bNO_ANSWER\W*$")
_MOST_FAULTS = 12  # checking stops after this many, to save time
_MOST_CORRECTIONS = 4  # sentences in place of one
_NEGATIONS = frozenset().union(
    *by_language("negations").values(), *by_language("negation_characters").values()
)


class Draft:
    """Blocking. Sentences enter `shown` in order, and until `finish` only up to the first that
    fails. `question` is what review reads them with."""

    def __init__(self, reviewer: Reviewer, question: str) -> None:
        self.question = question
        self.passages: Mapping[int, Passage] = {}
        self.verdicts: list[Verdict] = []
        self.shown = Composer()
        self.text = ""
        self.is_cut_short = False
        self.was_repaired = False
        self._reviewer = reviewer
        self._sent_length = 0
        self._released = 0
        self._carried = 0  # verdicts that were shown before the model called a tool

    def begin(self, passages: Mapping[int, Passage]) -> None:
        """Start on a reply. Of an earlier one, only what was shown stays."""
        self.passages, self._carried = passages, self._released
        del self.verdicts[self._released :]

    def break_off(self) -> None:
        """The reply will not be finished, so only what was shown stays."""
        self.begin(self.passages)
        self.text, self.is_cut_short = "", True

    @property
    def lost(self) -> list[Verdict]:
        """The failed sentences that the asker would miss."""
        return [verdict for verdict in self.verdicts if self._is_lost(verdict)]

    @property
    def repairable(self) -> list[int]:
        """The places of the sentences that the model should be asked to correct. A reply that
        cites nothing and has nothing right is not an attempt at an answer."""
        if self.was_repaired or not (self.has_support or self.cited):
            return []
        places = [
            place
            for place, verdict in enumerate(self.verdicts)
            if self._is_lost(verdict) and not verdict.aside and verdict.fault != UNCHECKED
        ]
        return [] if len(places) == 1 and self._is_doubted_detail(places[0]) else places

    @property
    def has_gap(self) -> bool:
        """Whether the model says that the wiki lacks something. A denial that neither cites a
        passage nor is found in one is taken for that too, whatever its wording."""
        return any(
            verdict.aside == "gap" or (self._is_lost(verdict) and _is_uncited_denial(verdict))
            for verdict in self.verdicts
        )

    @property
    def has_support(self) -> bool:
        return any(map(_rests_on_passage, self.verdicts))

    @property
    def cited(self) -> bool:
        return any(verdict.claim.marks for verdict in self.verdicts)

    def unsent(self) -> str:
        """The text added to `shown` since the last call."""
        text, self._sent_length = self.shown.text[self._sent_length :], len(self.shown.text)
        return text

    def read(self, text: str, *, finished: bool = False) -> None:
        """Review what is new in the reply so far."""
        self.text = text
        claims = split_claims(text, finished=finished and not self.is_cut_short)
        # A repeated claim reuses its verdict, so a model that loops causes no further checks.
        known = {_wording(v.claim): v for v in self.verdicts[self._carried :]}
        kept = self._carried
        for claim, verdict in zip(claims, self.verdicts[kept:], strict=False):
            if claim.written != verdict.claim.written or (
                kept >= self._released and claim != verdict.claim
            ):
                break
            kept += 1
        del self.verdicts[kept:]
        self._released = min(self._released, kept)
        for claim in claims[kept - self._carried :]:
            if sum(bool(v.fault) and not v.is_pending for v in self.verdicts) >= _MOST_FAULTS:
                self.is_cut_short |= finished
                break
            key = _wording(claim)
            if claim.bullet or key not in known or known[key].claim.bullet:
                known[key] = self._check(claim, self.verdicts)
            self.verdicts.append(replace(known[key], claim=claim))
        self.release(finished=finished)

    def release(self, *, finished: bool = True) -> None:
        """Show what comes before the first failure. While the model is writing, that is only up
        to a mark: reasoning without its opening tag looks like an answer, but seldom has marks."""
        ready = 0
        for count, verdict in enumerate(self.verdicts, 1):
            if verdict.is_pending or self._is_lost(verdict):
                break
            if finished or verdict.claim.marks:
                ready = count
        if any(map(_rests_on_passage, self.verdicts[:ready])):
            self._show(ready)

    def repair(self, corrections: Mapping[int, Sequence[Claim]]) -> None:
        """Put corrections in the place of failed sentences, and review them there."""
        self.was_repaired = True
        verdicts: list[Verdict] = []
        has_new_lead_in = False
        for place, old in enumerate(self.verdicts):
            start = len(verdicts)
            for claim in corrections.get(place, ())[:_MOST_CORRECTIONS]:
                claim = replace(claim, bullet=old.claim.bullet, line=old.claim.line)
                is_same = _wording(claim) == _wording(old.claim)
                if not is_same and not (new := self._check(claim, verdicts)).aside:
                    verdicts.append(new)
            is_replaced = len(verdicts) > start
            if not is_replaced:
                again = has_new_lead_in and old.claim.bullet
                verdicts.append(self._check(old.claim, verdicts) if again else old)
            if not old.claim.bullet:
                has_new_lead_in = is_replaced
        self.verdicts = verdicts

    def finish(self) -> None:
        """Show all that passed, with an ellipsis for what did not. Nothing is shown unless it
        rests on a passage, or asks which case applies."""
        if not self.has_support:
            self.verdicts = list(map(self._with_cases, self.verdicts))
        if self.has_support or self.shown.text:
            self._show(len(self.verdicts))
            self.shown.end(cut_short=self.is_cut_short)

    def _check(self, claim: Claim, earlier: Sequence[Verdict]) -> Verdict:
        if _DECLINES.match(claim.written):
            return Verdict(claim, read_content(claim), "it is a keyword", aside="gap")
        return self._reviewer.check(claim, self.passages, earlier, self.question)

    def _show(self, count: int) -> None:
        for verdict in self.verdicts[self._released : count]:
            self.shown.add(verdict, leaves_gap=self._is_lost(verdict))
        self._released = max(count, self._released)

    def _is_lost(self, verdict: Verdict) -> bool:
        if verdict.aside:
            return bool(verdict.fault and verdict.claim.marks)
        return bool(verdict.fault) and not self._is_chatter(verdict)

    def _is_doubted_detail(self, place: int) -> bool:
        """A plain sentence after the answer proper, with no exact fault. The judge doubts many
        true ones, and the quote that takes its place costs no call."""
        verdict = self.verdicts[place]
        is_plain = verdict.claim.kind == "sentence" and not verdict.claim.bullet
        follows_answer = any(map(_rests_on_passage, self.verdicts[:place]))
        return is_plain and follows_answer and verdict.fault == UNSUPPORTED

    def _is_chatter(self, verdict: Verdict) -> bool:
        """Such as "Hope this helps!": it cites nothing, and is about nothing in the passages."""
        claim, content = verdict.claim, verdict.content
        has_detail = content.code or content.links or re.search(r"\d", content.text)
        if claim.marks or claim.bullet or has_detail:
            return False
        own, exclaims = content_stems(content.text), content.text.endswith(("!", "！"))
        most = max(int(claim.kind == "sentence"), len(own) // 2 if exclaims else 0)
        texts = (unit.text for passage in self.passages.values() for unit in passage.units)
        is_unrelated = all(len(own & content_stems(text)) <= most for text in texts)
        return is_unrelated and (exclaims or not _is_uncited_denial(verdict))

    def _with_cases(self, verdict: Verdict) -> Verdict:
        """A question that cites nothing gets the passage that its cases come from. Stored text is
        withdrawn by its sources, so it must have one."""
        if verdict.aside != "question" or verdict.fault:
            return verdict
        new = content_stems(verdict.content.text) - content_stems(self.question)
        units = [unit for passage in self.passages.values() for unit in passage.units]
        held = {unit: content_stems(f"{unit.passage.heading} {unit.text}") for unit in units}
        support: list[Unit] = []
        while held and len(support) < 2:
            best = max(held, key=lambda unit: len(new & held[unit]))
            if support and not new & held[best]:
                break
            support.append(best)
            new -= held.pop(best)
        return replace(verdict, support=tuple(support))


def _wording(claim: Claim) -> object:
    return claim.written, claim.marks, claim.is_uncited


def _rests_on_passage(verdict: Verdict) -> bool:
    return bool(verdict.support) and not verdict.fault and verdict.claim.kind != "lead-in"


def _is_uncited_denial(verdict: Verdict) -> bool:
    text = re.sub(r"n['’]t\b", " not", verdict.content.text)
    return not verdict.claim.marks and not _NEGATIONS.isdisjoint(words(text))
