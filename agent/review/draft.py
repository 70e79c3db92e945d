"""A model's answer while it is written, reviewed and repaired."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from agent.evidence.passage import Passage
from agent.review.claims import split_claims
from agent.review.composer import Composer
from agent.review.reviewer import Reviewer, Verdict
from rag.text.words import content_stems, share

_MOST_FAULTS = 12  # checking stops after this many, to save time
# Phrases in which a model says that it has no answer.
_DECLINE = re.compile(
    r"\b(?:i (?:do not|don't|cannot|can't|could not|couldn't|am unable to|am not able to) "
    r"(?:know|find|answer|see|have)|i(?:'m| am) (?:sorry|not sure)"
    r"|(?:passages?|wiki|context|sources?|documents?)(?: provided| given)? (?:do|does)(?: not|n't) "
    r"(?:say|mention|cover|contain|specify|provide|include|state|answer)"
    r"|(?:no|not enough) (?:information|mention))\b"
    r"|我不知道|无法回答|抱歉|(?:没有|未)(?:找到|提到|提及|相关信息)|NO_ANSWER|NEED_MORE",
    re.IGNORECASE,
)


class Draft:
    """Blocking. Sentences enter `shown` in order, and only up to the first that fails."""

    def __init__(
        self,
        reviewer: Reviewer,
        passages: Mapping[int, Passage],
        relevance: Callable[[Sequence[Verdict]], float | None],
    ) -> None:
        self.passages = passages
        self.verdicts: list[Verdict] = []
        self.shown = Composer()
        self.text = ""
        self.is_cut_short = False
        self.confidence = 0.0
        self.was_repaired = False
        self.is_off_topic = False
        self._reviewer = reviewer
        self._relevance = relevance  # the confidence in an answer, or None if it is off topic
        self._sent_length = 0
        self._seen_text = ""
        self._released = 0
        self._relevance_checked = 0

    @property
    def faults(self) -> list[Verdict]:
        """The failed claims that the model should be asked to repair."""
        return [verdict for verdict in self.verdicts if _is_fault(verdict)]

    @property
    def declines(self) -> bool:
        claims = [v for v in self.verdicts if v.claim.kind != "lead-in"]
        passed = any(not verdict.fault for verdict in claims)
        return not passed and any(
            _DECLINE.search(_ascii_apostrophes(v.claim.written)) for v in claims[:1]
        )

    def may_have_new_sentence(self, text: str) -> bool:
        """Whether a sentence may have ended since the last call. Cheap enough for every token."""
        # One character back, since a sentence ends when the next begins.
        added = (
            text[max(len(self._seen_text.rstrip()) - 1, 0) :]
            if text.startswith(self._seen_text)
            else text
        )
        self._seen_text = text
        return bool(re.search(r"[.!?。！？；\]】`\n]", added))

    def unsent(self) -> str:
        """The text added to `shown` since the last call."""
        text, self._sent_length = self.shown.text[self._sent_length :], len(self.shown.text)
        return text

    def review(self) -> None:
        """Review all of `text`, which is now complete."""
        self.read(self.text, finished=True)

    def read(self, text: str, *, finished: bool = False) -> None:
        """Review what is new in the text so far."""
        claims = split_claims(text, finished=finished and not self.is_cut_short)
        # A repeated claim reuses its verdict, so a model that loops causes no further checks.
        known = {(v.claim.written, v.claim.marks, v.claim.bullet): v for v in self.verdicts}
        kept = 0
        for claim, verdict in zip(claims, self.verdicts, strict=False):
            if claim.written != verdict.claim.written or (
                kept >= self._released and claim != verdict.claim
            ):
                break
            kept += 1
        del self.verdicts[kept:]
        self._released, self._relevance_checked = (
            min(self._released, kept),
            min(self._relevance_checked, kept),
        )
        for claim in claims[kept:]:
            if len(self.faults) >= (_MOST_FAULTS if finished else 1):
                break
            key = (claim.written, claim.marks, claim.bullet)
            if claim.bullet or key not in known:
                known[key] = self._reviewer.check(claim, self.passages, self.verdicts)
            self.verdicts.append(replace(known[key], claim=claim))
        # While streaming, release text only up to a citation mark. Reasoning without its opening
        # tag looks like an answer, but seldom has marks.
        ready = 0
        for count, verdict in enumerate(self.verdicts, 1):
            if _is_fault(verdict):
                break
            if finished or verdict.claim.marks:
                ready = count
        self._release(ready)

    def repair(self, text: str, *, cut_short: bool = False) -> None:
        """Each corrected sentence that passes review replaces the most similar failed one."""
        self.was_repaired = True
        corrections: list[Verdict] = []
        for claim in split_claims(text, finished=not cut_short)[
            : len(self.verdicts) + _MOST_FAULTS
        ]:
            corrections.append(self._reviewer.check(claim, self.passages, corrections))
        faults = self.faults
        accepted = [content_stems(v.content.text) for v in self.verdicts if not v.fault]
        replacements: dict[int, list[Verdict]] = {}
        for verdict in corrections:
            stems = content_stems(verdict.content.text)
            if (
                verdict.fault
                or verdict.claim.kind == "lead-in"
                or any(stems <= each for each in accepted)
            ):
                continue
            fault = max(faults, key=lambda fault: share(content_stems(fault.content.text), stems))
            place = self.verdicts.index(fault)
            bullet = fault.claim.bullet
            claim = replace(verdict.claim, bullet=bullet, line=fault.claim.line)
            if verdict.claim.bullet or bullet:  # check it again under the draft's own lead-in
                verdict = self._reviewer.check(claim, self.passages, self.verdicts[:place])
            if not verdict.fault:
                replacements.setdefault(place, []).append(replace(verdict, claim=claim))
                accepted.append(stems)
        self.verdicts = [
            each
            for place, verdict in enumerate(self.verdicts)
            for each in replacements.get(place, [verdict])
        ]

    def finish(self) -> None:
        """Show all that passed, and drop the rest."""
        self._release(len(self.verdicts))

    def _release(self, count: int) -> None:
        if count <= self._released:
            return
        if not self.shown.text:
            passed = [v for v in self.verdicts[:count] if not v.fault and v.claim.kind != "lead-in"]
            if not passed or (count == self._relevance_checked and not self.was_repaired):
                return
            self._relevance_checked = count
            confidence = self._relevance(passed)
            self.is_off_topic = confidence is None
            if confidence is None:
                return
            self.confidence = confidence
        for verdict in self.verdicts[self._released : count]:
            self.shown.add(verdict)
        self._released = count


def _is_fault(verdict: Verdict) -> bool:
    """A heading or an apology that fails is simply left out."""
    written = _ascii_apostrophes(verdict.claim.written)
    is_optional = verdict.claim.kind == "lead-in" or _DECLINE.search(written)
    return bool(verdict.fault) and not is_optional


def _ascii_apostrophes(text: str) -> str:
    return text.replace("’", "'")
