"""Building the answer from the claims that passed review, numbering sources as they appear."""

import re
from collections.abc import Iterable
from itertools import groupby

from agent.answer import Source
from agent.evidence.passage import Unit
from agent.review.claims import Claim
from agent.review.reviewer import Verdict
from rag.text.scripts import is_cjk
from rag.text.words import words


class Composer:
    """`text` only ever grows, so that what was streamed stays a prefix of the answer."""

    def __init__(self, verdicts: Iterable[Verdict] = ()) -> None:
        self.text = ""
        self._support: dict[tuple[str, str, str], list[Unit]] = {}
        self._seen: set[tuple[str, ...]] = set()
        self._lead_ins: list[Verdict] = []
        self._last: Claim | None = None
        self._failed: Claim | None = None
        for verdict in verdicts:
            self.add(verdict)

    def add(self, verdict: Verdict) -> None:
        claim = verdict.claim
        if self._failed and not claim.bullet:
            self._lead_ins = []  # everything that they introduced has failed
        self._failed = claim if verdict.fault and claim.kind != "lead-in" else None
        claim_words = tuple(words(verdict.content.text))
        if verdict.fault or (claim_words in self._seen and not claim.bullet[:1].isdigit()):
            return
        if claim.kind == "lead-in":
            self._lead_ins.append(verdict)
            return
        for each in [*self._lead_ins, verdict]:
            self.text += self._separator(each.claim) + self._with_marks(each)
            self._last = each.claim
        self._lead_ins = []
        self._seen.add(claim_words)

    @property
    def sources(self) -> list[Source]:
        sources = []
        for n, units in enumerate(self._support.values(), 1):
            passages = list(dict.fromkeys(unit.passage for unit in units))
            ordered = sorted(units, key=lambda unit: passages.index(unit.passage))
            quotes = (p.quote(own) for p, own in groupby(ordered, key=lambda unit: unit.passage))
            changes = {"n": n, "snippet": "\n\n".join(quotes)}
            sources.append(passages[0].source.model_copy(update=changes))
        return sources

    def _separator(self, claim: Claim) -> str:
        last = self._last
        if last and last.line == claim.line and "code" not in (last.kind, claim.kind):
            return "" if is_cjk(claim.written) else " "
        if last and last.bullet and claim.bullet:
            return "\n" + claim.bullet
        return ("\n\n" if last else "") + claim.bullet.lstrip()

    def _with_marks(self, verdict: Verdict) -> str:
        claim, markdown = verdict.claim, verdict.content.markdown
        if claim.kind == "lead-in" and not (claim.marks or _needs_source(verdict)):
            return markdown
        for unit in verdict.support:
            self._support.setdefault(unit.passage.place, []).append(unit)
        places = {unit.passage.place for unit in verdict.support}
        marks = "".join(f"[{n}]" for n, place in enumerate(self._support, 1) if place in places)
        if claim.kind == "code":
            return f"{markdown}\n\n{marks}"
        body, stop = markdown, ""
        if claim.mark_before_stop and re.search(r"[^\\][.!?:。！？：；]$", markdown):
            body, stop = markdown[:-1].rstrip(), markdown[-1]
        space = "" if not marks or is_cjk(body[-1]) or body[-1] in "。！？：；" else " "
        return body + space + marks + stop


def _needs_source(lead_in: Verdict) -> bool:
    content = lead_in.content
    return bool(content.links or content.code or re.search(r"\d|[./@]\w", content.text))
