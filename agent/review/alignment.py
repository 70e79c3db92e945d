"""Word-by-word checks of a claim against its passage. Each returns why it fails, or None."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from rapidfuzz.distance import Levenshtein

from agent.evidence.passage import Unit
from agent.review.lexicon import (
    BOUNDS,
    CONDITIONS,
    LIMITS,
    LOWER_BOUNDS,
    MEASURES,
    OPPOSITES,
    RESTRICTIONS,
    UPPER_BOUNDS,
)
from agent.review.wording import Token, Wording, heading_wording, unit_wording
from rag.text.scripts import is_cjk
from rag.text.terms import fold
from rag.text.words import share

MOST_UNITS = 6
_ALTERNATIVE_MARGIN = {"figure": 0.6, "name": 0.8}
_PARTICLES = "是由在的了和与于为"


def find_support(claim: Wording, units: Sequence[Unit]) -> list[Unit]:
    """The few units that contain most of the claim's words, best first."""
    unmatched = {token.key: token for token in claim.content}
    unmatched_pairs = set(claim.pairs)
    chosen: list[Unit] = []

    def gain(unit: Unit) -> float:
        found = [token for token in unmatched.values() if unit_wording(unit).has(token)]
        named = [token for token in unmatched.values() if heading_wording(unit.passage).has(token)]
        weight = sum(1.0 if token.kind == "word" else 1.5 for token in {*found, *named})
        pairs = len(unmatched_pairs & unit_wording(unit).pairs)
        if not found and (chosen or not named) and pairs < 4:
            return 0
        is_near = any(unit.passage is other.passage for other in chosen)
        return weight + 0.5 * pairs + 0.3 * is_near - 0.001 * len(unit_wording(unit).tokens)

    while units and len(chosen) < MOST_UNITS:
        best = max(units, key=gain)
        if gain(best) <= 0:
            break
        chosen.append(best)
        evidence = (unit_wording(best), heading_wording(best.passage))
        unmatched_pairs -= unit_wording(best).pairs
        unmatched = {
            key: token
            for key, token in unmatched.items()
            if not any(w.has(token) for w in evidence)
        }
    return chosen


def unsupported_tokens(claim: Wording, support: Sequence[Wording]) -> list[Token]:
    """The claim's words that its support lacks."""
    atoms = {atom for wording in support for atom in wording.atoms}
    single_characters = {
        token.key for wording in support for token in wording.content if len(token.key) == 1
    }

    def is_supported(token: Token) -> bool:
        if any(wording.has(token) for wording in support):
            return True
        if not is_cjk(token.key):
            return token.kind == "word" and any(
                _is_spelling_variant(claim, token, w) for w in support
            )
        # The segmenter may have attached a particle to the word.
        core = replace(token, key=token.key.strip(_PARTICLES) or token.key)
        if token.kind == "name":
            return any(wording.has(core) for wording in support)
        # 儿子 is accepted for 子 as a word of its own, but 晚餐 is not accepted for 午餐.
        return core.atoms <= atoms or (
            len(core.key) == 2 and not core.atoms.isdisjoint(single_characters)
        )

    return [token for token in claim.content if not is_supported(token)]


def _is_spelling_variant(claim: Wording, token: Token, source: Wording) -> bool:
    """Such as "end point" for "endpoint", or "organisation" for "organization"."""
    word, place = fold(token.text), claim.tokens.index(token)
    beside = [fold(each.text) for each in claim.tokens[max(place - 1, 0) : place + 2]]
    if any(f" {one}{other} " in source.joined_words for one, other in pairwise(beside)):
        return True
    return len(word) > 7 and any(
        other[:3] == word[:3] and Levenshtein.distance(word, other, score_cutoff=1) <= 1
        for other in source.joined_words.split()
    )


def wrong_measure(claim: Wording, support: Sequence[Wording]) -> str | None:
    for token in claim.tokens:
        same = [t.measure for wording in support for t in wording.tokens if t.key == token.key]
        if token.measure and same and all(same) and token.measure not in same:
            return f"the passage gives a figure in another unit: {token.text}"
    return None


def misplaced_name_or_figure(
    claim: Wording, passage: Sequence[Wording], headings: Sequence[Wording]
) -> str | None:
    """Finds a figure or name that is in the passage but belongs to something else, such as
    Lisbon's rate given for Berlin. The sign is another figure or name whose surrounding words
    in the passage match the claim better."""
    unit_counts = Counter(atom for wording in passage for atom in wording.atoms)
    for token in claim.content:
        # A name in the headings is skipped, since most sentences under them leave it implicit.
        if token.kind == "word" or token.key in MEASURES or any(h.has(token) for h in headings):
            continue
        around = {
            atom: weight / unit_counts[atom] ** 0.5
            for atom, weight in _neighbours(claim, token).items()
            if atom in unit_counts
        }
        containing = [wording for wording in passage if token.key in wording.keys]
        alternatives = [
            (wording, other)
            for wording in passage
            for other in wording.content
            if other.kind == token.kind and _may_replace(claim, token, other)
        ]
        if not containing or not alternatives:
            continue
        own = max(
            _context_overlap(around, w, t)
            for w in containing
            for t in w.tokens
            if t.key == token.key
        )
        best = max(_context_overlap(around, wording, other) for wording, other in alternatives)
        if best > own * 1.2 + _ALTERNATIVE_MARGIN[token.kind] or _is_in_another_row(
            claim, token, containing, alternatives
        ):
            return f"the passage has a name or figure in another role: {token.text}"
    return None


def _is_in_another_row(
    claim: Wording,
    token: Token,
    containing: Sequence[Wording],
    alternatives: Sequence[tuple[Wording, Token]],
) -> bool:
    """Whether a unit with another figure matches strictly more of the claim's clause than any
    unit with this figure. Unlike word distance, this works for tables of any width."""
    if token.kind != "figure":
        return False
    clause = [t for t in claim.content if t.clause == token.clause and t.key != token.key]

    def shared_keys(wording: Wording) -> set[str]:
        return {each.key for each in clause if wording.has(each)}

    return any(
        all(shared_keys(unit) < shared_keys(wording) for unit in containing)
        and any(share(set(unit.atoms), set(wording.atoms)) >= 0.5 for unit in containing)
        for wording, _ in alternatives
    )


def _may_replace(claim: Wording, token: Token, other: Token) -> bool:
    if other.key == token.key or other.key in MEASURES:
        return False
    if token.measure and other.measure and token.measure != other.measure:
        return False
    # Two figures of one claim may have been swapped, if they are in different clauses.
    return not any(
        mine.key == other.key and (token.kind == "name" or mine.clause == token.clause)
        for mine in claim.content
    )


def _context_overlap(around: dict[str, float], wording: Wording, token: Token) -> float:
    if around.keys().isdisjoint(wording.atoms):
        return 0.0
    return sum(around.get(atom, 0) * weight for atom, weight in _neighbours(wording, token).items())


def _neighbours(wording: Wording, token: Token) -> dict[str, float]:
    weights: dict[str, float] = {}
    for other in wording.content:
        is_same_name = token.kind == other.kind == "name" and abs(other.place - token.place) == 1
        if other.key != token.key and not is_same_name:
            closeness = 1 / (1 + (abs(other.place - token.place) / 5) ** 2)
            weight = closeness * (1 if other.kind == "word" else 1.4) / len(other.atoms) ** 0.5
            for atom in other.atoms:
                weights[atom] = max(weights.get(atom, 0), weight)
    return weights


def lost_condition(claim: Wording, source: Wording) -> str | None:
    if RESTRICTIONS.search(fold(source.text)) and not CONDITIONS.search(fold(claim.text)):
        return "it leaves out the passage's condition"
    return None


def opposite_word(claim: Wording, support: Sequence[Wording]) -> str | None:
    support_keys = {key for wording in support for key in wording.keys}
    for pair in OPPOSITES:
        for one, other in (pair, pair[::-1]):
            if (
                claim.keys & one
                and support_keys & other
                and not (support_keys & one or claim.keys & other)
            ):
                said = [token for token in claim.tokens if token.key in one]
                if any(
                    _adjacent_atoms(claim, token) & _adjacent_atoms(wording, alternative)
                    for token in said
                    for wording in support
                    for alternative in wording.tokens
                    if alternative.key in other
                ):
                    return f"the passage says the opposite of a word: {said[0].text}"
    return None


def added_bound(claim: Wording, support: Sequence[Wording]) -> str | None:
    """An entailment model may take "12 months or less" for "12 months"."""
    for bound in (token for token in claim.tokens if token.key in BOUNDS):
        figures = {each.key for each in _tokens_within(claim, bound, 2) if each.kind == "figure"}
        stating = [wording for wording in support if wording.keys & figures]
        # "Most" or "less" bounds only a nearby figure, but "limit" bounds any in the sentence.
        theirs = {
            token.key
            for wording in stating
            for token in wording.tokens
            if token.key in LIMITS
            or (
                token.key in BOUNDS
                and any(t.key in figures for t in _tokens_within(wording, token, 3))
            )
        }
        if stating and not theirs:
            return f"the passage gives the figure without this bound: {bound.text}"
        other_way = LOWER_BOUNDS if bound.key in UPPER_BOUNDS else UPPER_BOUNDS
        # A negation reverses a bound, as in "no more than".
        negated = any(t.kind == "negation" for each in (claim, *stating) for t in each.tokens)
        if stating and theirs <= other_way and not negated:
            return f"the passage bounds the figure the other way: {bound.text}"
    return None


def _tokens_within(wording: Wording, token: Token, places: int) -> list[Token]:
    return [each for each in wording.tokens if abs(each.place - token.place) <= places]


def _adjacent_atoms(wording: Wording, token: Token) -> set[str]:
    near = (t for t in wording.content if t is not token and abs(t.place - token.place) <= 2)
    return {atom for other in near for atom in other.atoms}
