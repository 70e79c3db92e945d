"""Deciding whether two questions ask the same, and are not merely similar (Berlin, Lisbon).

A miss only means that the wiki is searched as usual, so any uncertain case counts as different.
"""

import re
from itertools import combinations

import numpy as np

from rag.library import View
from rag.models.heads import Classifier
from rag.text.terms import fold
from rag.text.wordlists import word_list
from rag.text.words import stems, words

_MIN_COSINE = 0.6  # cosine of the two questions
_MIN_WORD_COSINE = 0.4  # cosine of a word and its nearest in the other question
_ENTAILED = 0.5
_CONTRADICTED = 0.15
_FILLERS = word_list("rewording_fillers", "en", "zh")
_NEGATION = re.compile(r"\b(not|no|never|without|cannot)\b|n't\b|[不没无非]")
_KINDS = {
    "person": r"\bwho(m|se|s)?\b|谁",
    "place": r"\bwhere|哪[里儿]",
    "time": r"\bwhen|\bwhat time\b|什么时候|几点",
    "reason": r"\bwhy\b|为什么",
    "yes or no": r"^\W*(is|are|was|do|does|did|can|could|may|must|should|will|has|have)\b|吗|是否",
    "duty": r"\b(must|required?|mandatory)\b|^\W*(should|do (i|we) (have|need) to)\b|必须",
}


def same_question(first: str, second: str, view: View, entailment: Classifier | None) -> bool:
    """Without an `entailment` model, only word order and function words may differ."""
    if _invariants(first) != _invariants(second):
        return False
    first_words, second_words = _content_words(first), _content_words(second)
    if not (first_words and second_words) or _roles_swapped(first, second):
        return False
    if first_words.keys() == second_words.keys():
        return True
    if not (entailment and first.isascii() == second.isascii() and view.understands(first)):
        return False
    vectors = view.embed([first, second, *first_words.values(), *second_words.values()])
    if vectors is None or vectors[0] @ vectors[1] < _MIN_COSINE:
        return False
    cosines = vectors[2 : 2 + len(first_words)] @ vectors[2 + len(first_words) :].T
    # One word without a counterpart may be a turn of phrase. Two make another question.
    if any((cosines.max(axis=axis) < _MIN_WORD_COSINE).sum() > 1 for axis in (0, 1)):
        return False
    odds = np.exp(entailment.logits([(first, second), (second, first)]))
    chances = dict(zip(entailment.labels, (odds / odds.sum(axis=1, keepdims=True)).T, strict=True))
    return bool(
        chances["entailment"].min() >= _ENTAILED and chances["contradiction"].max() < _CONTRADICTED
    )


def _content_words(question: str) -> dict[str, str]:
    kept = [word for word in words(question) if word not in _FILLERS]
    return dict(zip(stems(kept), kept, strict=True))


def _roles_swapped(first: str, second: str) -> bool:
    """The same words in other roles: EUR to USD against USD to EUR, or who approves for whom."""
    order = list(_content_words(second))
    places = [order.index(stem) for stem in _content_words(first) if stem in order][:40]
    if any(a > b > c for a, b, c in combinations(places, 3)):
        return True
    directions = [_to_and_from_words(first), _to_and_from_words(second)]
    shared = _content_words(first).keys() & _content_words(second).keys()
    return (
        all(directions)
        and directions[0] != directions[1]
        and all(each.keys() <= shared for each in directions)
    )


def _to_and_from_words(question: str) -> dict[str, str]:
    """The words after "to" and "from", each with its preposition."""
    found = re.findall(r"(\bto |\bfrom |[从到])(?:the |an? |my )?(\w+)", fold(question))
    return {
        stem: preposition for preposition, word in found for stem in list(_content_words(word))[:1]
    }


def _invariants(question: str) -> object:
    """What rewording never changes: figures, negation and the kind of answer."""
    text = fold(question)
    return (
        re.findall(r"\d+(?:[.,]\d+)*", text),
        bool(_NEGATION.search(text)),
        [kind for kind, pattern in _KINDS.items() if re.search(pattern, text)],
    )
