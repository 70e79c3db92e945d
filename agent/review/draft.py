"""A model's answer while it is written, reviewed and repaired."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from agent.evidence.passage import Passage
from agent.review.claims import split_claims
from agent.review.composer import Composer
from agent.review.reviewer import Reviewer, Verdict
from rag.text.words import content_stems, share

_MOST_FAULTS = 12  # after this many the rest is not worth the time to check
# A model's own ways of saying that it has no answer.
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
        self._sent = 0
        self._heard = ""
        self._released = 0
        self._weighed = 0

    @property
    def faults(self) -> list[Verdict]:
        """What is worth repairing."""
        return [verdict for verdict in self.verdicts if _is_fault(verdict)]

    @property
    def declines(self) -> bool:
        claims = [v for v in self.verdicts if v.claim.kind != "lead-in"]
        passed = any(not verdict.fault for verdict in claims)
        return not passed and any(_DECLINE.search(_straight(v.claim.written)) for v in claims[:1])

    def has_news(self, text: str) -> bool:
        """Cheap enough for every chunk: whether a sentence may have ended."""
        # One character back, since a sentence ends when the next begins.
        news = (
            text[max(len(self._heard.rstrip()) - 1, 0) :] if text.startswith(self._heard) else text
        )
        self._heard = text
        return bool(re.search(r"[.!?。！？；\]】`\n]", news))

    def unsent(self) -> str:
        """What has entered `shown` since this was last asked."""
        text, self._sent = self.shown.text[self._sent :], len(self.shown.text)
        return text

    def review(self) -> None:
        """Review all of `text`, which is now complete."""
        self.read(self.text, finished=True)

    def read(self, text: str, *, finished: bool = False) -> None:
        """Review what is new in the text so far."""
        claims = split_claims(text, finished=finished and not self.is_cut_short)
        # The same words twice get the same verdict, so a model in a loop costs nothing.
        known = {(v.claim.written, v.claim.marks, v.claim.bullet): v for v in self.verdicts}
        kept = 0
        for claim, verdict in zip(claims, self.verdicts, strict=False):
            if claim.written != verdict.claim.written or (
                kept >= self._released and claim != verdict.claim
            ):
                break
            kept += 1
        del self.verdicts[kept:]
        self._released, self._weighed = min(self._released, kept), min(self._weighed, kept)
        for claim in claims[kept:]:
            if len(self.faults) >= (_MOST_FAULTS if finished else 1):
                break
            key = (claim.written, claim.marks, claim.bullet)
            if claim.bullet or key not in known:
                known[key] = self._reviewer.check(claim, self.passages, self.verdicts)
            self.verdicts.append(replace(known[key], claim=claim))
        # Reasoning whose opening tag is missing looks like an answer, but seldom has marks.
        ready = 0
        for count, verdict in enumerate(self.verdicts, 1):
            if _is_fault(verdict):
                break
            if finished or verdict.claim.marks:
                ready = count
        self._release(ready)

    def repair(self, text: str, *, cut_short: bool = False) -> None:
        """Put each corrected sentence that passes in the place of the fault most like it."""
        self.was_repaired = True
        fresh: list[Verdict] = []
        for claim in split_claims(text, finished=not cut_short)[
            : len(self.verdicts) + _MOST_FAULTS
        ]:
            fresh.append(self._reviewer.check(claim, self.passages, fresh))
        faults = self.faults
        good = [content_stems(v.content.text) for v in self.verdicts if not v.fault]
        mended: dict[int, list[Verdict]] = {}
        for verdict in fresh:
            said = content_stems(verdict.content.text)
            if (
                verdict.fault
                or verdict.claim.kind == "lead-in"
                or any(said <= each for each in good)
            ):
                continue
            fault = max(faults, key=lambda fault: share(content_stems(fault.content.text), said))
            place = self.verdicts.index(fault)
            bullet = fault.claim.bullet
            claim = replace(verdict.claim, bullet=bullet, line=fault.claim.line)
            if verdict.claim.bullet or bullet:  # it must hold under the draft's own lead-in
                verdict = self._reviewer.check(claim, self.passages, self.verdicts[:place])
            if not verdict.fault:
                mended.setdefault(place, []).append(replace(verdict, claim=claim))
                good.append(said)
        self.verdicts = [
            each
            for place, verdict in enumerate(self.verdicts)
            for each in mended.get(place, [verdict])
        ]

    def finish(self) -> None:
        """Show all that passed, and drop the rest."""
        self._release(len(self.verdicts))

    def _release(self, count: int) -> None:
        if count <= self._released:
            return
        if not self.shown.text:
            passed = [v for v in self.verdicts[:count] if not v.fault and v.claim.kind != "lead-in"]
            if not passed or (count == self._weighed and not self.was_repaired):
                return
            self._weighed = count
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
    written = _straight(verdict.claim.written)
    is_aside = verdict.claim.kind == "lead-in" or _DECLINE.search(written)
    return bool(verdict.fault) and not is_aside


def _straight(text: str) -> str:
    return text.replace("’", "'")
