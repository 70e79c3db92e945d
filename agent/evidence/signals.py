"""What search, the local models and the words themselves say about a question and a chunk."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from agent.evidence.passage import Passage
from rag.library import Hit, View
from rag.models.heads import Reader, Span
from rag.models.judge import LANGUAGES, Judge
from rag.text.language import guess_language, is_foreign
from rag.text.subjects import content_words
from rag.text.terms import terms

Signals = dict[str, float]
"""By name. One that cannot be measured is left out."""

_LONGEST_LEAD = 12
_MANY_CHUNKS = 1000
_UNRELATED = -10.0  # stands in for the reranker's log odds of a chunk that it did not read
_READ_CHARACTERS = 400  # of a question; the rest is usually a pasted log
_STOPS = ".:?!,;。：？！，；"


@dataclass(frozen=True)
class Asked:
    """A question as it is measured against chunks."""

    text: str  # with its typos mended, and in the wiki's own words
    own: str  # the asker's words alone, where `text` has the conversation's subject too
    weights: dict[str, float]  # of the terms of `own`, by how rare each is in the wiki
    has_subject: bool  # "how much is it?" has none

    @classmethod
    def read(cls, question: str, view: View) -> "Asked":
        text = view.read_query(question).text
        content = set(terms(" ".join(word.text for word in content_words(text))))
        weights = {term: view.rarity(term) for term in sorted(content) or terms(text)}
        return cls(text, text, weights, bool(content))

    @property
    def tidy(self) -> str:
        """With a capital and a question mark, like those that the models were trained on."""
        text = self.text[:_READ_CHARACTERS].strip()
        return text[:1].upper() + text[1:].rstrip("?.! ") + "?"

    def share(self, found: Collection[str]) -> float:
        """How much of the question these terms cover, from 0 to 1."""
        held = sum(weight for term, weight in self.weights.items() if term in found)
        return held / (sum(self.weights.values()) or 1)


def search_signals(asked: Asked, hits: Sequence[Hit], view: View) -> list[Signals]:
    """Those that cost no further model call. `hits` has the best match first. Search's own score
    grows with the size of the wiki, so only its differences are used."""
    reranked = all(hit.relevance is not None and view.understands(hit.text) for hit in hits[:1])
    # A lead over few rivals says little.
    rivalry = min(1.0, math.log1p(view.chunk_count) / math.log1p(_MANY_CHUNKS))
    found = []
    for hit in hits:
        signals = {
            "behind": hits[0].match - hit.match,
            "lead": 0.0,
            "other_script": float(is_foreign(asked.text)),
        }
        if hit is hits[0] and (hits[1:] or not reranked):
            # With keywords only, a chunk that is no hit scores 0.
            runner_up = hits[1].match if hits[1:] else 0
            signals["lead"] = min(hit.match - runner_up, _LONGEST_LEAD) * (
                rivalry if reranked else 1
            )
        if reranked:
            signals["similarity"] = hit.similarity
            signals["relevance"] = _UNRELATED if hit.relevance is None else hit.relevance
        # Across scripts, a question shares no words even with its answer.
        if not reranked or is_foreign(asked.text) == is_foreign(hit.text):
            signals["coverage"] = asked.share(set(terms(hit.text)))
        found.append(signals)
    return found


def judge_reads(asked: Asked, hit: Hit) -> bool:
    texts = (asked.text, hit.text)
    return all(not is_foreign(t) and guess_language(t) in (*LANGUAGES, None) for t in texts)


def judge_signals(asked: Asked, judge: Judge, hits: Sequence[Hit]) -> list[Signals]:
    texts = [_as_prose(Passage.from_hit(hit))[0] for hit in hits]
    return [{"judge": odds} for odds in judge.answerable(asked.tidy, texts)]


def reader_signals(asked: Asked, reader: Reader, hits: Sequence[Hit]) -> list[Signals]:
    passages = [Passage.from_hit(hit) for hit in hits]
    return [{"reader": max(each)} for each in reader_margins(asked, passages, reader)]


def reader_margins(asked: Asked, passages: Sequence[Passage], reader: Reader) -> list[list[float]]:
    """For each unit of each passage, the reader's log odds that the answer starts in it."""
    texts = [_as_prose(passage) for passage in passages]
    readings = reader.read(asked.tidy, [text for text, _ in texts])
    return [
        [_best_margin(spans, place) for place in places]
        for spans, (_, places) in zip(readings, texts, strict=True)
    ]


def _best_margin(spans: Sequence[Span], place: range) -> float:
    return max((span.margin for span in spans if span.start in place), default=-20.0)


def _as_prose(passage: Passage) -> tuple[str, list[range]]:
    """The headings and units as sentences, and where each unit is. The models' tokenizers drop
    line breaks, so without full stops a list would read as one sentence."""
    text, places = _with_stop(passage.heading), []
    for unit in passage.units:
        start = len(text)
        text += " " + " ".join(_with_stop(line) for line in re.findall(r".*\S", unit.text))
        places.append(range(start, len(text)))
    return text, places


def _with_stop(line: str) -> str:
    return line if line[-1:] in _STOPS else f"{line}."
