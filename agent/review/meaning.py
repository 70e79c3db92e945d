"""Whether a passage means what a claim in the same language says."""

from collections.abc import Sequence

import numpy as np

from agent.evidence.passage import Unit
from agent.review.lexicon import GROUPS, OPPOSITES
from agent.review.wording import Token, Wording, unit_wording
from rag.models.heads import Classifier, Embedder

UNCHECKED = "it cannot be checked in this language or wording; keep to the passage's own words"
UNSUPPORTED = "the passage does not say this"

_MOST_NEW = 0.6  # the share of a claim's words that the passage may lack
_MIN_SYNONYM_ENTAILMENT = 0.8
_LONG_CLAIM_WORDS = 12
_MIN_COPIED_PAIRS = 0.75
_MOST_NEW_IN_CHINESE = 3
_UNRELATED_WORD_GAIN = 0.02
_HAS_OPPOSITE = frozenset(key for pair in OPPOSITES for side in pair for key in side)


def entailment_fault(
    classifier: Classifier,
    claim: Wording,
    support: Sequence[Unit],
    new: Sequence[Token],
    negation_fault: str | None,
) -> str | None:
    """For English. The more new words a claim has, the higher the probability it needs. The
    model can overrule `negation_fault` only for a paraphrase, such as "no more than" for "up to".
    """
    if negation_fault and not new:
        return negation_fault
    if len(new) > _MOST_NEW * len(claim.content):
        return UNSUPPORTED
    evidence = [unit_wording(unit) for unit in support]
    groups = {GROUPS[key] for wording in evidence for key in wording.keys if key in GROUPS}
    if groups and any(GROUPS.get(token.key, "") not in {"", *groups} for token in new):
        return "the passage speaks of other people"
    # The entailment model wrongly rejects long sentences joined from several source sentences.
    copied = sum(any(pair in wording.pairs for wording in evidence) for pair in claim.pairs)
    if (
        not new
        and len(claim.content) >= _LONG_CLAIM_WORDS
        and copied >= _MIN_COPIED_PAIRS * len(claim.pairs)
    ):
        return None
    ordered = sorted(support, key=lambda unit: (unit.passage.heading, unit.position))
    headings = dict.fromkeys(unit.passage.heading.replace(" > ", ": ") for unit in ordered)
    premise = " ".join([*(f"{h}." for h in headings), *(unit.statement for unit in ordered)])
    # The model misses one changed word in a whole sentence, so it also gets that phrase alone.
    substitutions = [pair for token in new if (pair := _substitution(claim, token, evidence))]
    odds = np.exp(classifier.logits([(premise, claim.text), *substitutions]))
    chances = odds / odds.sum(axis=1, keepdims=True)
    chance = dict(zip(map(str.lower, classifier.labels), chances.T, strict=True))
    if "contradiction" in chance and chance["contradiction"][0] > 0.5:
        return "the passage contradicts it"
    needed = 0.9 if negation_fault else (0.05, 0.5, 0.5, 0.8)[min(len(new), 3)]
    is_entailed = chance["entailment"][0] >= needed and all(
        chance["entailment"][1:] >= _MIN_SYNONYM_ENTAILMENT
    )
    return None if is_entailed else negation_fault or UNSUPPORTED


def new_word_fault(
    claim: Wording, support: Sequence[Wording], new: Sequence[Token], embedder: Embedder | None
) -> str | None:
    """With no entailment model, a claim may use only its passage's words. A Chinese claim may add
    a few, if they replace no word and do not lower its similarity to the passage."""
    if claim.language == "other":  # its negations are unknown, so only an exact copy passes
        return (
            None if any(claim.joined_words == each.joined_words for each in support) else UNCHECKED
        )
    if not new:
        return None
    if claim.language != "zh" or not embedder:
        return UNCHECKED if len(new) <= _MOST_NEW * len(claim.content) else UNSUPPORTED
    fault = f"a word or figure is not in the passage: {', '.join(t.text for t in new[:3])}"
    if len(new) > _MOST_NEW_IN_CHINESE:
        return fault
    for token in new:
        clause = [each for each in claim.content if each.clause == token.clause]
        is_mostly_new = 2 * sum(each in new for each in clause) >= len(clause)
        if is_mostly_new or token.key in _HAS_OPPOSITE or _replaces_a_word(claim, token, support):
            return fault
    shortened = [claim.text.replace(token.text, "", 1) for token in new]
    source = "".join(wording.text for wording in support)
    vectors = embedder.embed_queries([source, claim.text, *shortened])
    similarity = vectors[1:] @ vectors[0]
    return fault if similarity[1:].max() > similarity[0] + _UNRELATED_WORD_GAIN else None


def _replaces_a_word(claim: Wording, token: Token, support: Sequence[Wording]) -> bool:
    """Whether the passage has a word with the same ending, such as 午餐 for 晚餐, or another
    major word next to the same neighbour."""
    if _substitution(claim, token, support):
        return True
    keys = ["", *(each.key for each in claim.tokens), ""]
    place = claim.tokens.index(token) + 1
    for wording in support if not token.is_minor else ():
        theirs = [" ", *(each.key for each in wording.tokens), " "]
        for index, alternative in enumerate(wording.tokens, 1):
            if alternative.has_content and not alternative.is_minor and not claim.has(alternative):
                has_same_ending = (
                    len(alternative.key) == len(token.key) and alternative.key[-1] == token.key[-1]
                )
                sides = ((theirs[index + step], keys[place + step]) for step in (-1, 1))
                if has_same_ending or any(one == other and len(one) > 1 for one, other in sides):
                    return True
    return False


def _substitution(
    claim: Wording, token: Token, support: Sequence[Wording]
) -> tuple[str, str] | None:
    """If the passage has another word between the same neighbours: that phrase, and the same
    phrase with the claim's word."""
    keys = ["", *(each.key for each in claim.tokens), ""]
    place = claim.tokens.index(token)
    for wording in support:
        theirs = ["", *(each.key for each in wording.tokens), ""]
        for index, alternative in enumerate(wording.tokens):
            before, after = theirs[index] == keys[place], theirs[index + 2] == keys[place + 2]
            ends_alike = before and not keys[place + 2] and theirs[index - 1] == keys[place - 1]
            is_alternative = alternative.has_content and alternative.atoms.isdisjoint(token.atoms)
            if is_alternative and ((before and after) or ends_alike) and not claim.has(alternative):
                words = [each.text for each in wording.tokens]
                start, end = words[max(index - 1, 0) : index], words[index + 1 : index + 3]
                return " ".join([*start, alternative.text, *end]), " ".join(
                    [*start, token.text, *end]
                )
    return None
