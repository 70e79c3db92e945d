"""Checks that a claim neither adds nor drops a negation of its passage."""

from collections.abc import Sequence

from agent.review.lexicon import CHINESE_NEGATION_CHARACTERS, CHINESE_NEGATION_WORDS
from agent.review.wording import Token, Wording

_SCOPE = 3  # words
# Removing these from a Chinese negation such as 不支持 leaves what it negates.
_NEGATING = CHINESE_NEGATION_CHARACTERS | CHINESE_NEGATION_WORDS | set("是有能会得可")


def changed_negation(claim: Wording, support: Sequence[Wording]) -> str | None:
    """`support` is best first."""
    own = [_negated_atoms(claim, token) for token in _negations(claim)]
    theirs = [(w, token, _negated_atoms(w, token)) for w in support for token in _negations(w)]
    unused = [scope for _, _, scope in theirs]
    for scope in own:
        match = max(unused, key=lambda other: len(scope & other), default=set())
        if scope.isdisjoint(match):
            return "it denies something that the passage does not"
        unused.remove(match)
    for wording, token, scope in theirs:
        is_kept = any(not scope.isdisjoint(other) for other in own)
        if not is_kept and _affirms_negated(claim, wording, token, support):
            return "the passage denies it"
    return None


def _negations(wording: Wording) -> list[Token]:
    return [token for token in wording.tokens if token.kind == "negation"]


def _negated_tokens(wording: Wording, negation: Token) -> list[Token]:
    """The words after a negation or, as in "Refundable: no", those before it."""
    clause = [token for token in wording.content if token.clause == negation.clause]
    after = [token for token in clause if token.place > negation.place]
    before = [token for token in wording.content if token.place < negation.place]
    return after[:_SCOPE] or before[::-1][:_SCOPE]


def _negated_atoms(wording: Wording, negation: Token) -> set[str]:
    atoms = {atom for token in _negated_tokens(wording, negation) for atom in token.atoms}
    inside = set() if negation.key.isascii() else negation.atoms - _NEGATING
    return atoms | inside or {negation.key}


def _affirms_negated(
    claim: Wording, wording: Wording, negation: Token, support: Sequence[Wording]
) -> bool:
    """Whether the claim's words come from the negated phrase, and not from an affirmative one."""
    denied = _negated_tokens(wording, negation)
    shared = [token for token in denied if claim.has(token)]
    if not shared or (shared[0] is not denied[0] and len(shared) < 2):
        return False
    head = shared[0]
    elsewhere = [
        _context_overlap(claim, other, token)
        for other in support
        for token in other.content
        if token.key == head.key
        and not any(token in _negated_tokens(other, n) for n in _negations(other))
    ]
    here = _context_overlap(claim, wording, head)
    return here > max(elsewhere, default=0) or (not elsewhere and len(claim.content) < 3)


def _context_overlap(claim: Wording, wording: Wording, token: Token) -> float:
    return sum(
        1 / (1 + abs(other.place - token.place) / 4)
        for other in wording.content
        if other is not token and claim.has(other)
    )
