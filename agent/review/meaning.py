"""Whether a passage means what a claim in the same language says."""

from collections.abc import Sequence

import numpy as np

from agent.review.lexicon import GROUPS, OPPOSITES
from agent.review.passage import Unit
from agent.review.wording import Token, Wording
from rag.models.heads import Classifier

UNCHECKED = "it cannot be checked in this language or wording; keep to the passage's own words"
UNSUPPORTED = "the passage does not say this"

_MOST_NEW = 0.6  # the share of a claim's words that may be its own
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
    held = [unit.wording for unit in support]
    groups = {GROUPS[key] for wording in held for key in wording.keys if key in GROUPS}
    if groups and any(GROUPS.get(token.key, "") not in {"", *groups} for token in new):
        return "the passage speaks of other people"
    ordered = sorted(support, key=lambda unit: (unit.passage.heading, unit.position))
    headings = dict.fromkeys(unit.passage.heading.replace(" > ", ": ") for unit in ordered)
    premise = " ".join([*(f"{h}." for h in headings), *(unit.wording.text for unit in ordered)])
    odds = np.exp(classifier.logits([(premise, claim.text)])[0])
    chance = dict(zip(map(str.lower, classifier.labels), odds / odds.sum(), strict=True))
    if chance.get("contradiction", 0) > 0.5:
        return "the passage contradicts it"
    needed = 0.9 if doubt else (0.05, 0.5, 0.5, 0.8)[min(len(new), 3)]
    if any(_replaces(claim, token, held) for token in new):
        needed = max(needed, 0.85)
    return None if chance["entailment"] >= needed else doubt or UNSUPPORTED


def wording_fault(claim: Wording, support: Sequence[Wording], new: Sequence[Token]) -> str | None:
    """With no entailment model a claim must keep to its passage's words. Chinese may add one
    verb or adverb, as long as that takes no other word's place."""
    if claim.language == "other":  # its negations are unknown, so nothing may be left out
        return None if any(claim.spelling == each.spelling for each in support) else UNCHECKED
    if not new:
        return None
    if claim.language != "zh":
        return UNCHECKED if len(new) <= _MOST_NEW * len(claim.content) else UNSUPPORTED
    token = new[0]
    is_slight = len(new) == 1 and token.is_slight and token.key not in _LOADED
    if is_slight and len(claim.content) > 2 and not _replaces(claim, token, support):
        return None
    return f"a word or figure is not in the passage: {', '.join(token.text for token in new[:3])}"


def _replaces(claim: Wording, token: Token, support: Sequence[Wording]) -> bool:
    keys = ["", *(each.key for each in claim.tokens), ""]
    place = claim.tokens.index(token) + 1
    for wording in support:
        theirs = ["", *(each.key for each in wording.tokens), ""]
        for index, rival in enumerate(wording.tokens, 1):
            same_slot = (theirs[index - 1], theirs[index + 1]) == (keys[place - 1], keys[place + 1])
            if same_slot and rival.has_content and rival.atoms.isdisjoint(token.atoms):
                return True
    return False
