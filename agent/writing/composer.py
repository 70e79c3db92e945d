"""Building the answer from the claims that passed review, numbering sources as they appear."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

from agent.answer import Source
from agent.evidence.passage import Unit
from agent.review.claims import Claim
from agent.review.verdict import Verdict
from rag.text.scripts import is_cjk
from rag.text.words import words

_GAP = "…"


class Composer:
    """`text` only ever grows, so that what was streamed stays a prefix of the answer."""

    def __init__(self, verdicts: Iterable[Verdict] = ()) -> None:
        self.text = ""
        self.verdicts: list[Verdict] = []  # those in `text`
        self.orphans: list[Verdict] = []  # items that were left out with their lead-in
        self._support: dict[tuple[str, str, str], list[Unit]] = {}
        self._seen: set[tuple[str, ...]] = set()  # each sentence's words, after its lead-in
        self._waiting: list[Verdict] = []  # lead-ins and gaps, until something follows them
        self._last: Claim | None = None
        self._lead_in = ""
        self._lacks_lead_in = False
        self._was_left_out = False  # whether the last sentence was, without a gap
        for verdict in verdicts:
            self.add(verdict)

    def add(self, verdict: Verdict, *, leaves_gap: bool = False) -> None:
        """A failed sentence is left out, or if it `leaves_gap`, shown as an ellipsis. The items
        under a lead-in that leaves a gap go with it, since it may reverse what they mean."""
        claim, is_lead_in = verdict.claim, verdict.claim.kind == "lead-in"
        if claim.bullet and self._lacks_lead_in:
            self.orphans.append(verdict)
            return
        if not claim.bullet:
            self._lacks_lead_in = leaves_gap and is_lead_in
            if self._was_left_out:
                self._drop_unused_lead_ins()
        self._lead_in = claim.written if is_lead_in else self._lead_in
        key = (self._lead_in, *words(verdict.content.text))
        is_repeat = key in self._seen and not claim.bullet.strip()[:1].isdigit()
        is_shown = leaves_gap or not (verdict.fault or is_repeat)
        self._was_left_out = not (is_shown or is_lead_in)
        if is_shown:
            self._waiting.append(verdict)
        if is_shown and not (verdict.fault or is_lead_in):
            self._write_waiting()
            self._seen.add(key)

    def end(self, *, cut_short: bool = False) -> None:
        """Mark what is missing at the end."""
        self._drop_unused_lead_ins()
        if self.text:
            self._write_waiting()
            self.text += f"\n\n{_GAP}" if cut_short and not self.text.endswith(_GAP) else ""

    def _drop_unused_lead_ins(self) -> None:
        while self._waiting and not self._waiting[-1].fault:
            self._waiting.pop()

    def _write_waiting(self) -> None:
        for verdict in self._waiting:
            claim = verdict.claim
            if not verdict.fault:
                self.text += self._separator(claim) + self._with_marks(verdict)
                self.verdicts.append(verdict)
                self._last = claim
            elif not self.text.endswith(_GAP) or claim.bullet.strip()[:1].isdigit():
                # In a paragraph of its own, so that a later "it" is not read as the earlier one.
                gap = claim if claim.bullet else replace(claim, line=-1)
                self.text += self._separator(gap) + _GAP
                self._last = gap
        self._waiting = []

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
