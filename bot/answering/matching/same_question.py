"""The decision. `python -m benchmarks.rewordings` fits weights.json; see docs/gaps.md."""

import threading
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from cachetools import LRUCache

from bot.answering.matching.exact import agree_exactly, content_words, wording_key
from bot.answering.matching.signals import Entry, kind_of, pair_signals
from bot.answering.rules import read_rules
from rag.library import View
from rag.search.bm25 import rank_texts
from rag.text.terms import terms

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

_NEAREST = 2  # by vectors, and as many by keywords, of those that agree exactly
_MOST_CHECKED = 50
_UNRELATED = 0.5  # a lower cosine is not worth the slower models
_LONGEST = 500  # characters; the models would read only the start of a longer question


def match_chance(question: str, entry: Entry, view: View) -> float:
    """Blocking. The chance that they ask the same, or 0 if it is not high enough to rely on."""
    first, second = entry.wording, question
    if wording_key(first) == wording_key(second):
        return 1
    if max(len(first), len(second)) > _LONGEST or not agree_exactly(first, second, view):
        return 0
    rules = read_rules(WEIGHTS_FILE)
    if measured := pair_signals(question, entry, view, rules):
        rule = rules[measured[0]]
        chance = rule.scorer.chance(measured[1])
        return chance if chance >= rule.threshold else 0
    # Without models, only word order and function words may differ.
    mine, theirs = content_words(first).keys(), content_words(second).keys()
    return float(bool(mine) and mine == theirs and kind_of(first) == kind_of(second))


class Matcher:
    """Searches a list of wordings. Thread-safe; `matches` blocks."""

    def __init__(self) -> None:
        # By hash, so that no question is kept.
        self._vectors: LRUCache[object, np.ndarray] = LRUCache(20_000)
        self._chances: LRUCache[object, float] = LRUCache(20_000)
        self._lock = threading.Lock()

    def matches(self, question: str, entries: Sequence[Entry], view: View) -> dict[Entry, float]:
        """Those that ask the same as the question, each with its chance."""
        by_asked: dict[str, list[Entry]] = {}
        for entry in entries:
            by_asked.setdefault(view.synonyms.in_words_of(question, entry.wording), []).append(
                entry
            )
        found = (self._matches(asked, own, view) for asked, own in by_asked.items())
        return {entry: chance for each in found for entry, chance in each.items()}

    def _matches(self, question: str, entries: Sequence[Entry], view: View) -> dict[Entry, float]:
        key = wording_key(question)
        if found := {each: 1.0 for each in entries if wording_key(each.wording) == key}:
            return found
        nearest = self._nearest(question, list(dict.fromkeys(e.wording for e in entries)), view)
        for entry in (each for each in entries if each.wording in nearest):
            pair = hash((question, entry, view.version.id, view.keywords_only, not view.judge()))
            with self._lock:
                chance = self._chances.get(pair)
            if chance is None:
                chance = match_chance(question, entry, view)
                with self._lock:
                    self._chances[pair] = chance
            if chance:
                found[entry] = chance
        return found

    def _nearest(self, question: str, wordings: Sequence[str], view: View) -> set[str]:
        orders = [rank_texts(terms(question), wordings)]
        if wordings and (vectors := self._embed([question, *wordings], view)) is not None:
            cosines = vectors[1:] @ vectors[0]
            orders.append(np.argsort(-cosines).tolist())
            orders = [[n for n in order if cosines[n] >= _UNRELATED] for order in orders]
        nearest: set[str] = set()
        for order in orders:
            texts = (wordings[n] for n in order[:_MOST_CHECKED])
            nearest.update(islice((t for t in texts if agree_exactly(t, question, view)), _NEAREST))
        return nearest

    def _embed(self, texts: list[str], view: View) -> np.ndarray | None:
        if view.keywords_only or not view.understands(texts[0]):
            return None
        keys = {text: hash((text, view.version.embedding_model)) for text in texts}
        with self._lock:
            known = {text: self._vectors[key] for text, key in keys.items() if key in self._vectors}
        if new := [text for text in keys if text not in known]:
            if (rows := view.embed([text[:_LONGEST] for text in new])) is None:
                return None
            known.update(zip(new, rows, strict=True))
            with self._lock:
                self._vectors.update((keys[text], known[text]) for text in new)
        return np.array([known[text] for text in texts])
