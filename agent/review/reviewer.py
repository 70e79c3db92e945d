"""Deciding whether the passages support a claim. This runs the other checks in order."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from agent.evidence.passage import Passage, Unit
from agent.review import alignment
from agent.review.claims import Claim, Content, read_content, split_claims
from agent.review.literals import missing_literal
from agent.review.meaning import UNCHECKED, UNSUPPORTED, entailment_fault, new_word_fault
from agent.review.negation import changed_negation
from agent.review.translation import translation_fault
from agent.review.verdict import Verdict
from agent.review.wording import Wording, heading_wording, unit_wording
from agent.settings import LlmSettings
from rag.models.heads import Classifier, Embedder
from rag.models.store import EMBEDDERS, ModelError, Models

__all__ = ["Reviewer", "Verdict"]

logger = logging.getLogger(__name__)

_OTHER_PASSAGES = 2  # how many uncited passages are tried


class Reviewer:
    """Blocking and thread-safe."""

    def __init__(self, models: Models, llm: LlmSettings) -> None:
        self._models = models
        self._entailment_model = llm.review_model

    def warm_up(self) -> None:
        """Load what the first written answer would otherwise wait for."""
        if not self._entailment_model:
            return
        try:
            self._models.classifier(self._entailment_model)
        except ModelError as error:
            logger.warning("%s Until then, written answers must keep to the wiki's words.", error)
        else:
            if not self.entailment():
                logger.warning("llm.review_model has no entailment label, so it is not used.")

    def entailment(self) -> Classifier | None:
        """None while the model is unavailable. Claims may then use only the passage's words."""
        with suppress(ModelError):
            if self._entailment_model:
                classifier = self._models.classifier(self._entailment_model, wait=False)
                if "entailment" in map(str.lower, classifier.labels):
                    return classifier
        return None

    def _multilingual_embedder(self) -> Embedder | None:
        # Not the configured embedder: the thresholds were tuned for this one.
        name = EMBEDDERS["multilingual"]
        with suppress(ModelError):
            if self._models.is_fetched(name):
                return self._models.embedder(name, wait=False)
        return None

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
        """A list item is checked with its lead-in, since "Alcohol" under "We reimburse:" is wrong
        if the page lists it under "We do not reimburse:"."""
        content = read_content(claim)
        if claim.kind == "sentence" and content.text.endswith(("?", "？")):
            return Verdict(claim, content, "it is a question")
        verdict = self._check_all_passages(claim, content, Wording(content.text), passages)
        lead_in = next((v for v in reversed(earlier) if not v.claim.bullet), None)
        if not claim.bullet or not lead_in or lead_in.claim.kind != "lead-in":
            return verdict
        if lead_in.fault:
            stands_alone = verdict.fault or len(Wording(content.text).content) > 2
            return verdict if stands_alone else replace(verdict, fault=lead_in.fault)
        joined = Wording(f"{lead_in.content.text.rstrip(':：')} {content.text}")
        if verdict.fault:
            together = self._check_all_passages(claim, content, joined, passages)
            return verdict if together.fault else together
        evidence = [unit_wording(unit) for unit in verdict.support]
        others = [unit_wording(unit) for unit in lead_in.support]
        # Compare with the item's own lead-in in the page, not with where the claim's was found.
        fault = alignment.opposite_word(joined, evidence) or changed_negation(
            joined,
            evidence
            if any(w.atoms & Wording(lead_in.content.text).atoms for w in evidence)
            else evidence + others,
        )
        return replace(verdict, fault=fault)

    def _check_all_passages(
        self, claim: Claim, content: Content, wording: Wording, passages: Mapping[int, Passage]
    ) -> Verdict:
        cited = [passages[mark] for mark in claim.marks if mark in passages]
        faults = []
        for group in _passage_groups(wording, cited, list(passages.values())):
            fault, support = self._check_against(claim, content, wording, group)
            if not fault:
                uncited_sections = {unit.passage.place for unit in support} - {
                    p.place for p in cited
                }
                moved = bool(claim.marks) and (
                    bool(uncited_sections) or len(cited) < len(claim.marks)
                )
                return Verdict(claim, content, None, tuple(support), moved)
            faults.append(fault)
        return Verdict(claim, content, faults[0] if faults else UNSUPPORTED)

    def _check_against(
        self, claim: Claim, content: Content, wording: Wording, passages: Sequence[Passage]
    ) -> tuple[str | None, list[Unit]]:
        units = [unit for passage in passages for unit in passage.units]
        if fault := missing_literal(content, passages):
            return fault, []
        if claim.kind == "code":
            containing = next((p for p in passages if not missing_literal(content, [p])), None)
            support = alignment.find_support(wording, containing.units if containing else [])
            return (None if support else "its code is not in the passage as written"), support
        if not wording.content and claim.kind == "lead-in" and not content.links:
            denies = any(token.kind == "negation" for token in wording.tokens)
            if not denies:
                return None, []
        if _is_translation(wording, passages):
            if not (embedder := self._multilingual_embedder()):
                return UNCHECKED, []
            fault, support = translation_fault(embedder, wording, units)
        else:
            support = alignment.find_support(wording, units)
            fault = self._same_language_fault(wording, support, units)
        # A link or command must be in a passage that ends up cited, not merely in one tried.
        kept = list(dict.fromkeys(unit.passage for unit in support))
        return fault or missing_literal(content, kept), support

    def _same_language_fault(
        self, claim: Wording, support: list[Unit], units: list[Unit]
    ) -> str | None:
        if not support:
            return UNSUPPORTED
        headings = [heading_wording(p) for p in dict.fromkeys(unit.passage for unit in support)]
        evidence = [*(unit_wording(unit) for unit in support), *headings]
        if _without_spacing(claim.text) == _without_spacing(support[0].statement):
            return None
        new = alignment.unsupported_tokens(claim, evidence)
        if vocabulary := " ".join(unit.passage.vocabulary for unit in support).strip():
            return _computed_fault(claim, support, evidence, Wording(vocabulary))
        if unknown_names_or_figures := [token.text for token in new if token.kind != "word"]:
            return (
                f"a word or figure is not in the passage: {', '.join(unknown_names_or_figures[:3])}"
            )
        if fault := (
            alignment.wrong_measure(claim, evidence)
            or alignment.opposite_word(claim, evidence)
            or alignment.added_bound(claim, evidence)
            or alignment.lost_condition(claim, evidence[0])
            or alignment.misplaced_name_or_figure(
                claim, [unit_wording(unit) for unit in units], headings
            )
        ):
            return fault
        negation_fault = changed_negation(claim, evidence)
        is_english = {claim.language, unit_wording(support[0]).language} <= {"en", None}
        if is_english and (classifier := self.entailment()):
            return entailment_fault(classifier, claim, support, new, negation_fault)
        embedder = self._multilingual_embedder() if new and claim.language == "zh" else None
        return negation_fault or new_word_fault(claim, evidence, new, embedder)


def _passage_groups(
    claim: Wording, cited: list[Passage], passages: list[Passage]
) -> list[list[Passage]]:
    """The sections to try: those cited, then those most like the claim, alone and together."""

    def similarity(passage: Passage) -> int:
        evidence = [heading_wording(passage), *(unit_wording(unit) for unit in passage.units)]
        pairs = max(len(claim.pairs & each.pairs) for each in evidence)
        return pairs - 2 * len(alignment.unsupported_tokens(claim, evidence))

    best = sorted(passages, key=similarity, reverse=True)[:_OTHER_PASSAGES]
    computed = [passage for passage in passages if passage.vocabulary]
    choices = [cited, *([passage] for passage in best), (cited or best) + best[:1] + computed]
    groups = [[p for p in passages if p.place in {c.place for c in each}] for each in choices]
    return [group for i, group in enumerate(groups) if group and group not in groups[:i]]


def _computed_fault(
    claim: Wording, support: list[Unit], evidence: list[Wording], vocabulary: Wording
) -> str | None:
    """The entailment model cannot do arithmetic, so a claim about a computed result may use only
    the words of that result and of its vocabulary."""
    for unit in support:
        if unit.passage.vocabulary and " = " in unit.statement:
            result = Wording(unit.statement.rpartition(" = ")[2])
            if not claim.keys & result.keys:
                return "it does not give the calculator's result"
    if new := alignment.unsupported_tokens(claim, [*evidence, vocabulary]):
        return f"a word or figure is not in the passage: {new[0].text}"
    return changed_negation(claim, evidence)


def _is_translation(claim: Wording, passages: Sequence[Passage]) -> bool:
    if any(passage.vocabulary for passage in passages):
        return False
    languages = {unit_wording(unit).language for passage in passages for unit in passage.units}
    if claim.language == "zh":
        return "zh" not in languages
    return bool(claim.language and languages - {None}) and claim.language not in languages


def _without_spacing(sentence: str) -> str:
    return "".join(sentence.split()).rstrip(".。")
