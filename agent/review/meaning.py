"""Whether a passage means what a claim in the same language says."""

from collections.abc import Sequence

import numpy as np

from agent.evidence.passage import Unit
from agent.review.lexicon import GROUPS, OPPOSITES
from agent.review.wording import Token, Wording, unit_wording
from rag.models.heads import Classifier, Embedder

UNCHECKED = "it cannot be checked in this language or wording; keep to the passage's own words"
UNSUPPORTED = "the passage does not say this"

_MOST_NEW = 0.6  # the share of a claim's words that may be its own
_SYNONYM = 0.8
_LONG = 12
_COPIED = 0.75
_MOST_NEW_IN_CHINESE = 3
_STRAY_WORD = 0.02
_LOADED = frozenset(key for pair in OPPOSITES for side in pair for key in side)


def entailment_fault(
    classifier: Classifier,
    claim: Wording,
    support: Sequence[Unit],
    new: Sequence[Token],
    doubt: str | None,
) -> str | None:
    """English. The more words of its own a claim has, the surer the model must be. It may
    overrule the `doubt` about a negation only in a paraphrase: "no more than" for "up to"."""
    if doubt and not new:
        return doubt
    if len(new) > _MOST_NEW * len(claim.content):
        return UNSUPPORTED
    held = [unit_wording(unit) for unit in support]
    groups = {GROUPS[key] for wording in held for key in wording.keys if key in GROUPS}
    if groups and any(GROUPS.get(token.key, "") not in {"", *groups} for token in new):
        return "the passage speaks of other people"
    # The model loses its way in a long sentence, though it be copied from several of the page's.
    copied = sum(any(pair in wording.pairs for wording in held) for pair in claim.pairs)
    if not new and len(claim.content) >= _LONG and copied >= _COPIED * len(claim.pairs):
        return None
    ordered = sorted(support, key=lambda unit: (unit.passage.heading, unit.position))
    headings = dict.fromkeys(unit.passage.heading.replace(" > ", ": ") for unit in ordered)
    premise = " ".join([*(f"{h}." for h in headings), *(unit.statement for unit in ordered)])
    # In a whole sentence the model overlooks one changed word, so it also sees that phrase alone.
    swaps = [swap for token in new if (swap := _swap(claim, token, held))]
    odds = np.exp(classifier.logits([(premise, claim.text), *swaps]))
    chances = odds / odds.sum(axis=1, keepdims=True)
    chance = dict(zip(map(str.lower, classifier.labels), chances.T, strict=True))
    if "contradiction" in chance and chance["contradiction"][0] > 0.5:
        return "the passage contradicts it"
    needed = 0.9 if doubt else (0.05, 0.5, 0.5, 0.8)[min(len(new), 3)]
    is_entailed = chance["entailment"][0] >= needed and all(chance["entailment"][1:] >= _SYNONYM)
    return None if is_entailed else doubt or UNSUPPORTED


def wording_fault(
    claim: Wording, support: Sequence[Wording], new: Sequence[Token], embedder: Embedder | None
) -> str | None:
    """With no entailment model a claim must keep to its passage's words. Chinese may add a few
    that take no other word's place and do not lead the sentence away from the passage."""
    if claim.language == "other":  # its negations are unknown, so nothing may be left out
        return None if any(claim.spelling == each.spelling for each in support) else UNCHECKED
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
        if is_mostly_new or token.key in _LOADED or _displaces(claim, token, support):
            return fault
    shortened = [claim.text.replace(token.text, "", 1) for token in new]
    source = "".join(wording.text for wording in support)
    vectors = embedder.embed_queries([source, claim.text, *shortened])
    likeness = vectors[1:] @ vectors[0]
    return fault if likeness[1:].max() > likeness[0] + _STRAY_WORD else None


def _displaces(claim: Wording, token: Token, support: Sequence[Wording]) -> bool:
    """Whether the passage has a sibling of this word, such as 午餐 for 晚餐, or another word of
    its sort on the same side of a neighbour."""
    if _swap(claim, token, support):
        return True
    keys = ["", *(each.key for each in claim.tokens), ""]
    place = claim.tokens.index(token) + 1
    for wording in support if not token.is_slight else ():
        theirs = [" ", *(each.key for each in wording.tokens), " "]
        for index, rival in enumerate(wording.tokens, 1):
            if rival.has_content and not rival.is_slight and not claim.has(rival):
                is_sibling = len(rival.key) == len(token.key) and rival.key[-1] == token.key[-1]
                sides = ((theirs[index + step], keys[place + step]) for step in (-1, 1))
                if is_sibling or any(one == other and len(one) > 1 for one, other in sides):
                    return True
    return False


def _swap(claim: Wording, token: Token, support: Sequence[Wording]) -> tuple[str, str] | None:
    """If the passage has another word between the same neighbours: its phrase, and the claim's."""
    keys = ["", *(each.key for each in claim.tokens), ""]
    place = claim.tokens.index(token)
    for wording in support:
        theirs = ["", *(each.key for each in wording.tokens), ""]
        for index, rival in enumerate(wording.tokens):
            before, after = theirs[index] == keys[place], theirs[index + 2] == keys[place + 2]
            ends_alike = before and not keys[place + 2] and theirs[index - 1] == keys[place - 1]
            is_rival = rival.has_content and rival.atoms.isdisjoint(token.atoms)
            if is_rival and ((before and after) or ends_alike) and not claim.has(rival):
                words = [each.text for each in wording.tokens]
                start, end = words[max(index - 1, 0) : index], words[index + 1 : index + 3]
                return " ".join([*start, rival.text, *end]), " ".join([*start, token.text, *end])
    return None
