"""The verdict on one claim."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from agent.evidence.passage import Passage, Unit
from agent.review import alignment
from agent.review.claims import Claim, Content, read_content, split_claims
from agent.review.literals import missing_literal
from agent.review.meaning import UNCHECKED, UNSUPPORTED, entailment_fault, wording_fault
from agent.review.negation import changed_negation
from agent.review.translation import translation_fault
from agent.review.wording import Wording, heading_wording, unit_wording
from rag.models.heads import Classifier, Embedder
from rag.models.store import EMBEDDERS, ModelError, Models

_OTHER_PASSAGES = 2  # how many uncited passages are tried


@dataclass(frozen=True)
class Verdict:
    claim: Claim
    content: Content
    fault: str | None = None  # why it fails, then after a colon any words of the claim
    support: tuple[Unit, ...] = ()
    moved: bool = False  # it holds, but not by the passage that it cited


class Reviewer:
    """Blocking and thread-safe. `language` is the index's: english or multilingual."""

    def __init__(self, models: Models, entailment_model: str, language: str) -> None:
        self._models = models
        self._entailment_model = entailment_model
        self._language = language

    def entailment(self) -> Classifier | None:
        """None while the model cannot be had. Claims must then keep to the passage's words."""
        with suppress(ModelError):
            if self._entailment_model:
                classifier = self._models.classifier(self._entailment_model, wait=False)
                if "entailment" in map(str.lower, classifier.labels):
                    return classifier
        return None

    def _multilingual(self) -> Embedder | None:
        # Not the configured embedder: the thresholds hold for this one only.
        name = EMBEDDERS["multilingual"]
        with suppress(ModelError):
            if self._language == "multilingual" or self._models.is_fetched(name):
                return self._models.embedder(name, wait=False)
        return None

    def review(self, markdown: str, passages: Mapping[int, Passage]) -> list[Verdict]:
        """A verdict for each sentence of a text whose marks are the keys of `passages`."""
        verdicts: list[Verdict] = []
        for claim in split_claims(markdown):
            verdicts.append(self.check(claim, passages, verdicts))
        return verdicts

    def check(
        self, claim: Claim, passages: Mapping[int, Passage], earlier: Sequence[Verdict] = ()
    ) -> Verdict:
        """A list item is read with its lead-in: "Alcohol" is in the page, but under which list?"""
        content = read_content(claim)
        if claim.kind == "sentence" and content.text.endswith(("?", "？")):
            return Verdict(claim, content, "it is a question")
        verdict = self._search(claim, content, Wording(content.text), passages)
        lead_in = next((v for v in reversed(earlier) if not v.claim.bullet), None)
        if not claim.bullet or not lead_in or lead_in.claim.kind != "lead-in":
            return verdict
        if lead_in.fault:
            stands_alone = verdict.fault or len(Wording(content.text).content) > 2
            return verdict if stands_alone else replace(verdict, fault=lead_in.fault)
        joined = Wording(f"{lead_in.content.text.rstrip(':：')} {content.text}")
        if verdict.fault:
            together = self._search(claim, content, joined, passages)
            return verdict if together.fault else together
        held = [unit_wording(unit) for unit in verdict.support]
        others = [unit_wording(unit) for unit in lead_in.support]
        # The item's own place in the page decides, wherever the lead-in was found.
        fault = alignment.opposite(joined, held) or changed_negation(
            joined,
            held
            if any(w.atoms & Wording(lead_in.content.text).atoms for w in held)
            else held + others,
        )
        return replace(verdict, fault=fault)

    def _search(
        self, claim: Claim, content: Content, wording: Wording, passages: Mapping[int, Passage]
    ) -> Verdict:
        cited = [passages[mark] for mark in claim.marks if mark in passages]
        faults = []
        for group in _groups(wording, cited, list(passages.values())):
            fault, support = self._against(claim, content, wording, group)
            if not fault:
                strays = {unit.passage.place for unit in support} - {p.place for p in cited}
                moved = bool(claim.marks) and (bool(strays) or len(cited) < len(claim.marks))
                return Verdict(claim, content, None, tuple(support), moved)
            faults.append(fault)
        return Verdict(claim, content, faults[0] if faults else UNSUPPORTED)

    def _against(
        self, claim: Claim, content: Content, wording: Wording, passages: Sequence[Passage]
    ) -> tuple[str | None, list[Unit]]:
        units = [unit for passage in passages for unit in passage.units]
        if fault := missing_literal(content, passages):
            return fault, []
        if claim.kind == "code":
            holder = next((p for p in passages if not missing_literal(content, [p])), None)
            support = alignment.find_support(wording, holder.units if holder else [])
            return (None if support else "its code is not in the passage as written"), support
        if not wording.content and claim.kind == "lead-in" and not content.links:
            denies = any(token.kind == "negation" for token in wording.tokens)
            if not denies:
                return None, []
        if _is_translation(wording, passages):
            if not (embedder := self._multilingual()):
                return UNCHECKED, []
            fault, support = translation_fault(embedder, wording, units)
        else:
            support = alignment.find_support(wording, units)
            fault = self._compare(wording, support, units)
        # A link or command must be in a passage that ends up cited, not merely in one tried.
        kept = list(dict.fromkeys(unit.passage for unit in support))
        return fault or missing_literal(content, kept), support

    def _compare(self, claim: Wording, support: list[Unit], units: list[Unit]) -> str | None:
        if not support:
            return UNSUPPORTED
        headings = [heading_wording(p) for p in dict.fromkeys(unit.passage for unit in support)]
        held = [*(unit_wording(unit) for unit in support), *headings]
        if _bare(claim.text) == _bare(support[0].statement):
            return None
        new = alignment.new_tokens(claim, held)
        if vocabulary := " ".join(unit.passage.vocabulary for unit in support).strip():
            return _computed_fault(claim, support, held, Wording(vocabulary))
        if strangers := [token.text for token in new if token.kind != "word"]:
            return f"a word or figure is not in the passage: {', '.join(strangers[:3])}"
        if fault := (
            alignment.wrong_measure(claim, held)
            or alignment.opposite(claim, held)
            or alignment.added_bound(claim, held)
            or alignment.lost_condition(claim, held[0])
            or alignment.misplaced(claim, [unit_wording(unit) for unit in units], headings)
        ):
            return fault
        doubt = changed_negation(claim, held)
        is_english = {claim.language, unit_wording(support[0]).language} <= {"en", None}
        if is_english and (classifier := self.entailment()):
            return entailment_fault(classifier, claim, support, new, doubt)
        embedder = self._multilingual() if new and claim.language == "zh" else None
        return doubt or wording_fault(claim, held, new, embedder)


def _groups(claim: Wording, cited: list[Passage], passages: list[Passage]) -> list[list[Passage]]:
    """The sections to try: those cited, then those most like the claim, alone and together."""

    def likeness(passage: Passage) -> int:
        held = [heading_wording(passage), *(unit_wording(unit) for unit in passage.units)]
        pairs = max(len(claim.pairs & each.pairs) for each in held)
        return pairs - 2 * len(alignment.new_tokens(claim, held))

    best = sorted(passages, key=likeness, reverse=True)[:_OTHER_PASSAGES]
    computed = [passage for passage in passages if passage.vocabulary]
    choices = [cited, *([passage] for passage in best), (cited or best) + best[:1] + computed]
    groups = [[p for p in passages if p.place in {c.place for c in each}] for each in choices]
    return [group for i, group in enumerate(groups) if group and group not in groups[:i]]


def _computed_fault(
    claim: Wording, support: list[Unit], held: list[Wording], vocabulary: Wording
) -> str | None:
    """The entailment model cannot do sums, so a sentence that reports one is held to its words."""
    for unit in support:
        if unit.passage.vocabulary and " = " in unit.statement:
            result = Wording(unit.statement.rpartition(" = ")[2])
            if not claim.keys & result.keys:
                return "it does not give the calculator's result"
    if new := alignment.new_tokens(claim, [*held, vocabulary]):
        return f"a word or figure is not in the passage: {new[0].text}"
    return changed_negation(claim, held)


def _is_translation(claim: Wording, passages: Sequence[Passage]) -> bool:
    if any(passage.vocabulary for passage in passages):
        return False
    languages = {unit_wording(unit).language for passage in passages for unit in passage.units}
    if claim.language == "zh":
        return "zh" not in languages
    return bool(claim.language and languages - {None}) and claim.language not in languages


def _bare(sentence: str) -> str:
    return "".join(sentence.split()).rstrip(".。")
