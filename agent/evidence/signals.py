"""Measuring how well passages match a question, with the local models and by shared terms."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agent.evidence.passage import Passage
from rag.library import Hit, View
from rag.text.language import is_foreign
from rag.text.subjects import content_words
from rag.text.terms import terms

LONGEST_QUERY = 300  # characters
NO_ANSWER = -20.0
QUESTION_WORD = re.compile(r"\b(?:what|who|whom|whose|when|where|which|why|how)s?\b", re.I)
PERSON = re.compile(r"\b(?:i|im|my|me|we|our|you|your|(?-i:us))\b", re.I)
IDENTIFIER = re.compile(r"(?<![\w.-])(?:[A-Za-z]+[_-]?\d{3,}\w*|v?\d+\.\d+\.\d+)", re.ASCII)


@dataclass(frozen=True)
class Signals:
    """The arrays have a value for each unit of each passage, in order."""

    match: np.ndarray  # search's log odds for the unit's chunk
    overlap: np.ndarray  # the share of the question that the unit adds to its headings
    closeness: np.ndarray  # its cosine with the question; 0 without vectors
    margin: np.ndarray | None  # the reader's log odds that it answers
    kind: np.ndarray  # of its block
    relevance: float | None  # the reranker's best log odds
    similarity: float  # of the nearest chunk
    coverage: float  # the largest share of the question that one chunk holds
    focus: float  # the largest share that one unit holds, with its headings
    is_factual: bool  # "When was it signed?", rather than "Can I…" or "How do we…"
    is_foreign: bool  # the question is not in the Latin script
    crosses_scripts: bool  # the best passage is in another script than the question
    length: int  # of the question, in terms
    lacks_identifier: bool  # the question is about a code or version that no passage has


def gather(question: str, hits: Sequence[Hit], passages: Sequence[Passage], view: View) -> Signals:
    """There is a passage for each hit. In a share of the question, each term is weighted by how
    rare it is in the wiki."""
    text = view.read_query(question).text
    asked = terms(" ".join(word.text for word in content_words(text))) or terms(text)
    weights = {term: view.rarity(term) for term in asked}

    def share(found: set[str]) -> float:
        held = (weight for term, weight in weights.items() if term in found)
        return sum(held) / (sum(weights.values()) or 1)

    headings = [set(terms(hit.chunk.heading_path(hit.info.title))) for hit in hits]
    held = [set(terms(hit.text)) for hit in hits]
    units = [(number, unit) for number, each in enumerate(passages) for unit in each.units]
    unit_terms = [(set(terms(unit.text)), headings[number]) for number, unit in units]
    relevances = [h.relevance for h in hits if h.relevance is not None and view.understands(h.text)]
    rows = view.embed([text, *(unit.text for _, unit in units)]) if relevances else None
    identifiers = {terms(name)[0] for name in IDENTIFIER.findall(text[:LONGEST_QUERY])}
    return Signals(
        match=np.array([hits[number].match for number, _ in units]),
        overlap=np.array([share(own - above) for own, above in unit_terms]),
        closeness=np.zeros(len(units)) if rows is None else (rows[1:] * rows[0]).sum(1),
        margin=_margins(text, hits, passages, view) if relevances else None,
        relevance=max(relevances, default=None),
        similarity=max(hit.similarity for hit in hits),
        coverage=max(map(share, held)),
        focus=max(share(own | above) for own, above in unit_terms),
        kind=np.array([unit.kind for _, unit in units]),
        is_factual=bool(QUESTION_WORD.search(text)) and not PERSON.search(text),
        is_foreign=is_foreign(text),
        crosses_scripts=is_foreign(text) != is_foreign(hits[0].text),
        length=len({*terms(text)}),
        lacks_identifier=bool(identifiers) and all(identifiers.isdisjoint(each) for each in held),
    )


def _margins(
    question: str, hits: Sequence[Hit], passages: Sequence[Passage], view: View
) -> np.ndarray | None:
    if not (reader := view.reader()):
        return None
    inputs = list(map(_reader_input, hits, passages))
    readings = reader.read(_tidy_question(question), [text for text, _ in inputs])
    margins = []
    for (_, offsets), spans in zip(inputs, readings, strict=True):
        best = np.full(len(offsets), NO_ANSWER)
        places = np.searchsorted(offsets, [span.start for span in spans], "right") - 1
        for place, span in zip(places, spans, strict=True):
            if place >= 0:
                best[place] = max(best[place], span.margin)
        margins.append(best)
    return np.concatenate(margins)


def _reader_input(hit: Hit, passage: Passage) -> tuple[str, list[int]]:
    """The headings and the units as one text, and the offset of each unit in it."""
    text, offsets = hit.chunk.heading_path(hit.info.title) + ":", []
    for unit in passage.units:
        offsets.append(len(text))
        text += " " + unit.text
    return text, offsets


def _tidy_question(question: str) -> str:
    """The reader was trained on well-formed questions, and does badly on "whats the fee"."""
    text = re.sub(r"\bi\b", "I", question[:LONGEST_QUERY].strip())
    text = re.sub(r"\b(what|where|when|how|who)'?s\b", r"\1 is", text)
    return text[:1].upper() + text[1:].rstrip("?.! ") + "?"
