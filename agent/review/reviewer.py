"""Deciding whether the passages support a claim. This runs the other checks in order."""

import logging
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from agent.evidence.passage import Passage, Unit
from agent.evidence.scorer import Scorers
from agent.review.asides import PAGE_WORDS, read_asides
from agent.review.claims import Claim, Content, read_content, split_claims
from agent.review.figures import unknown_figures
from agent.review.judging import Judging, fitted_scorers
from agent.review.literals import missing_literal
from agent.review.names import team_names
from agent.review.openers import check_opener, split_opener, without_opener
from agent.review.signals import is_negative
from agent.review.statement import Finding, Setting, check_statement, combine
from agent.review.support import find_support
from agent.review.verdict import PENDING, Verdict
from agent.settings import LlmSettings
from rag.library import View
from rag.models.heads import Classifier
from rag.models.store import ModelError, Models
from rag.text.words import content_stems, words

__all__ = ["Reviewer", "Verdict"]

logger = logging.getLogger(__name__)

_CONTRAST = re.compile(r"\s*(?:[;；]|[,，]?\s*(?:but\b|while\b|whereas\b|但|而))")
# It begins as a pointer does, or breaks off before it has said anything.
_INTRODUCTION = re.compile(
    r"(?i)(?:to|for|here|below|how)\b|.*(?:following|follows|steps|如下|以下)"
    r"|.*\b(?:are|is|on|in|at|to|for|of|by|with|from|includes?)$"
)
_TITLE_WORDS = 3
_VERBS = frozenset(["is", "are", "can", "may", "must", "will"])


class Reviewer:
    """Blocking and thread-safe."""

    def __init__(
        self,
        models: Models,
        llm: LlmSettings,
        team_names: Callable[[], Sequence[str]] = tuple,
        scorers: Scorers | None = None,
    ) -> None:
        self._models = models
        self._llm = llm
        self._team_names = team_names
        self._scorers = scorers

    def for_wiki(self, view: View) -> "Reviewer":
        """One that lets a sentence name the company where a passage says "we"."""
        return Reviewer(self._models, self._llm, cache(partial(team_names, view)), self._scorers)

    def warm_up(self) -> None:
        """Load what the first written answer would otherwise wait for."""
        if self._llm.review_with_model:
            return
        self._models.review_judge()
        if not self._llm.review_model:
            return
        try:
            self._models.classifier(self._llm.review_model)
        except ModelError as error:
            logger.warning("%s Until then, written answers must keep to the wiki's words.", error)
        else:
            if not self._entailment():
                logger.warning("llm.review_model has no entailment label, so it is not used.")

    def review(
        self, markdown: str, passages: Mapping[int, Passage], question: str = ""
    ) -> list[Verdict]:
        """A verdict for each sentence of a text whose marks are the keys of `passages`."""
        verdicts: list[Verdict] = []
        for claim in split_claims(markdown):
            verdicts.append(self.check(claim, passages, verdicts, question))
        return verdicts

    def check(
        self,
        claim: Claim,
        passages: Mapping[int, Passage],
        earlier: Sequence[Verdict] = (),
        question: str = "",
    ) -> Verdict:
        judging, asks_model = self._judging(), self._llm.review_with_model
        setting = Setting(
            passages, question, judging, asks_model, self._team_names, claim.is_uncited
        )
        content = read_content(claim)
        if claim.kind == "code":
            return _verdict(claim, content, _check_code(claim, content, setting), setting)
        if claim.kind == "lead-in" and (finding := _introduction(claim, content, setting)):
            return _verdict(claim, content, finding, setting)
        lead_in = next((v for v in reversed(earlier) if not v.claim.bullet), None)
        if not (claim.bullet and lead_in and lead_in.claim.kind == "lead-in"):
            return _check_sentence(claim, content, setting)
        if lead_in.fault and not lead_in.is_pending:  # it will not be shown
            if len(content_stems(content.text)) < _TITLE_WORDS:
                return Verdict(claim, content, lead_in.fault)
            return _check_sentence(claim, content, setting)
        # "Alcohol" under "We reimburse:" is wrong if the page has it under "We do not reimburse:".
        start = lead_in.content.text.rstrip(":： ")
        says_something = is_negative(start) or content_stems(start) - PAGE_WORDS
        return _check_sentence(claim, content, setting, f"{start}: " if says_something else "")

    def _judging(self) -> Judging | None:
        if self._llm.review_with_model or not (found := self._models.review_judge()):
            return None
        effort, judge = found
        return Judging(effort, judge, self._entailment(), self._scorers or fitted_scorers())

    def _entailment(self) -> Classifier | None:
        with suppress(ModelError):
            if self._llm.review_model:
                classifier = self._models.classifier(self._llm.review_model, wait=False)
                if "entailment" in map(str.lower, classifier.labels):
                    return classifier
        return None


def _check_sentence(claim: Claim, content: Content, setting: Setting, lead_in: str = "") -> Verdict:
    says_yes, rest = split_opener(content.text) if not lead_in else (None, content.text)
    parts = _parts(claim)
    for text, marks in parts if len(parts) > 1 else ():
        cited = setting.cited(marks)
        if cited and not any(each.vocabulary for each in setting.passages.values()):
            facts = read_asides(text, cited, setting.all, setting.question).facts
            if unknown := unknown_figures(facts, cited, setting.question):
                return Verdict(claim, content, f"a figure is not in its passage: {unknown[0]}")
    if len(parts) > 1 and all(_CONTRAST.match(text) for text, _ in parts[1:]):
        parts[0] = (split_opener(parts[0][0])[1] if not lead_in else parts[0][0], parts[0][1])
    else:
        parts = [(rest, claim.marks)]
    if says_yes is not None and not content_stems(rest) and is_negative(rest) != says_yes:
        parts = []  # "Yes, you can" says no more than "Yes"
    findings = [_check_part(text, marks, setting, lead_in) for text, marks in parts if words(text)]
    finding = combine(findings)
    if says_yes is not None and finding.fault in (None, PENDING):
        finding, is_kept = check_opener(says_yes, rest, claim.marks, finding, setting)
        content = content if is_kept else without_opener(content)
    return _verdict(claim, content, finding, setting)


def _check_part(text: str, marks: Sequence[int], setting: Setting, lead_in: str) -> Finding:
    reading = read_asides(text, setting.cited(marks), setting.all, setting.question)
    pointed = tuple(page.units[0] for page in reading.pages if page.units)
    finding = Finding(reading.fault, pointed, reading.aside)
    if reading.fault or not reading.facts:
        return finding
    return combine([finding, check_statement(lead_in + reading.facts, marks, setting)])


def _parts(claim: Claim) -> list[tuple[str, tuple[int, ...]]]:
    """The text before each run of marks, with those marks. What follows the last run joins it."""
    runs: dict[int, tuple[int, ...]] = {}
    for place, mark in zip(claim.mark_places, claim.marks, strict=False):
        runs[place] = (*runs.get(place, ()), mark)
    starts = [0, *list(runs)[:-1]]
    ends = [*starts[1:], None]
    return [
        (read_content(replace(claim, written=claim.written[start:end])).text, marks)
        for start, end, marks in zip(starts, ends, runs.values(), strict=False)
    ]


def _check_code(claim: Claim, content: Content, setting: Setting) -> Finding:
    for passage in [*setting.cited(claim.marks), *setting.all]:
        if not missing_literal(content, [passage]):
            support = find_support(content_stems(content.text), [passage])
            return Finding(None, tuple(support or passage.units[:1]))
    return Finding("its code is not in the passage as written")


def _introduction(claim: Claim, content: Content, setting: Setting) -> Finding | None:
    """A finding if the lead-in only names a subject, as "To get a laptop:" or a short title does.
    What it says about its items is judged with each of them."""
    text = content.text.rstrip(":： ")
    own = content_stems(text) - PAGE_WORDS
    passages = setting.cited(claim.marks) or setting.all
    support = tuple(find_support(own, passages)[:1])
    if same := [u for each in passages for u in each.units if words(u.text) == words(text)]:
        return Finding(None, tuple(same[:1]))
    known = " ".join([setting.question, *(f"{each.heading} {each.text}" for each in passages)])
    if is_negative(text) or not own <= content_stems(known) or unknown_figures(text, []):
        return None
    is_title = len(words(text)) <= _TITLE_WORDS and _VERBS.isdisjoint(words(text))
    is_plain = not own or is_title or _INTRODUCTION.match(text)
    return Finding(None, support) if is_plain else None


def _verdict(claim: Claim, content: Content, finding: Finding, setting: Setting) -> Verdict:
    if finding.fault not in (None, PENDING):
        return Verdict(claim, content, finding.fault, aside=finding.aside)
    support: tuple[Unit, ...] = finding.support
    # A link or command must be in a passage that ends up cited, not merely in one that was tried.
    used = list(dict.fromkeys(unit.passage for unit in support))
    if fault := missing_literal(content, used):
        return Verdict(claim, content, fault, aside=finding.aside)
    cited = setting.cited(claim.marks)
    is_elsewhere = bool({each.place for each in used} - {each.place for each in cited})
    has_unknown_mark = any(mark not in setting.passages for mark in claim.marks)
    moved = bool(claim.marks) and (is_elsewhere or has_unknown_mark)
    return Verdict(claim, content, finding.fault, support, moved, finding.aside)
