"""Checking a claim against a passage in another language, by multilingual embeddings."""

import re
from collections.abc import Sequence

import numpy as np

from agent.evidence.passage import Unit
from agent.review.alignment import lost_condition, wrong_measure
from agent.review.lexicon import OPPOSITES
from agent.review.meaning import UNCHECKED, UNSUPPORTED
from agent.review.wording import Token, Wording, heading_wording, unit_wording
from rag.models.heads import Embedder

_MOST_UNITS = 60
# Cosine thresholds. A sentence with one wrong word scores like a loose translation, so its words
# are also checked one by one.
_CLOSE_SENTENCE = 0.9
_LOOSE_SENTENCE = 0.8
_SAME_WORD = 0.8
_RELATED_WORD = 0.35
_UNRELATED_WORD_GAIN = 0.01  # a word is unrelated if removing it raises the cosine by this much


def translation_fault(
    embedder: Embedder, claim: Wording, units: Sequence[Unit]
) -> tuple[str | None, list[Unit]]:
    """The claim must be a translation of one unit. A freer one cannot be checked."""
    units = units[:_MOST_UNITS]
    if claim.language == "other" or not units or not claim.content:
        return UNCHECKED, []
    texts = [unit.statement for unit in units]
    headed = [f"{unit.passage.source.title}: {unit.statement}" for unit in units]
    vectors = embedder.embed_queries([claim.text, *texts, *headed])
    similarity = vectors[1:] @ vectors[0]
    best = int(similarity.argmax())
    unit = units[best % len(units)]
    if unit_wording(unit).language == "other":
        return UNCHECKED, []
    if similarity[best] < _LOOSE_SENTENCE:
        return UNCHECKED, []
    evidence = [unit_wording(unit), heading_wording(unit.passage)]
    fault = (
        _changed_figure(claim, evidence)
        or wrong_measure(claim, evidence)
        or lost_condition(claim, unit_wording(unit))
        or _changed_polarity(claim, unit_wording(unit))
        or _untranslated_word(embedder, claim, evidence, vectors[1 + best], float(similarity[best]))
    )
    return fault, [unit]


def _changed_figure(claim: Wording, evidence: Sequence[Wording]) -> str | None:
    figures = [token for token in claim.content if token.kind == "figure"]
    for token in figures:
        if not any(wording.has(token) for wording in evidence):
            return f"a word or figure is not in the passage: {token.text}"
    # With no shared words to tie a figure to its subject, the claim must have all, in order.
    theirs = [token.key for token in evidence[0].content if token.kind == "figure"]
    if figures and len(theirs) > 1 and [t.key for t in figures if t.key in theirs] != theirs:
        return UNCHECKED
    return None


def _changed_polarity(claim: Wording, source: Wording) -> str | None:
    own, theirs = (sum(t.kind == "negation" for t in each.tokens) for each in (claim, source))
    if own != theirs:
        return "it and the passage do not deny the same things"
    for pair in OPPOSITES:
        for one, other in (pair, pair[::-1]):
            says = claim.keys & one and not claim.keys & other
            if says and source.keys & other and not source.keys & one:
                return "the passage says the opposite"
    return None


def _untranslated_word(
    embedder: Embedder,
    claim: Wording,
    evidence: Sequence[Wording],
    source: np.ndarray,
    similarity: float,
) -> str | None:
    """Each word needs a counterpart in the passage. In a close translation, a related word is
    enough, except for a name."""
    own = [t for t in claim.content if t.kind != "figure" and not any(w.has(t) for w in evidence)]
    theirs = list({token.text: None for wording in evidence for token in wording.content})
    if not own or not theirs:
        return UNSUPPORTED if own else None
    shortened = [_without(claim, token) for token in own]
    vectors = embedder.embed_queries([*(token.text for token in own), *shortened, *theirs])
    words, remainders, counterparts = np.split(vectors, [len(own), 2 * len(own)])
    nearest = (words @ counterparts.T).max(axis=1)
    for token, near, without in zip(own, nearest, remainders @ source, strict=True):
        belongs = near >= _RELATED_WORD and without < similarity + _UNRELATED_WORD_GAIN
        if near < _SAME_WORD and not (
            belongs and similarity >= _CLOSE_SENTENCE and token.kind != "name"
        ):
            return f"a word has no counterpart in the passage: {token.text}"
    return None


def _without(claim: Wording, token: Token) -> str:
    return re.sub(rf"(?<![A-Za-z]){re.escape(token.text)}(?![A-Za-z])", "", claim.text, count=1)
