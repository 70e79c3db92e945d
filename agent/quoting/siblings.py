"""Finding the sections that answer the same question for another country, team or product."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace

from agent.evidence.passage import Passage, Unit
from agent.evidence.signals import Asked
from rag.library import Hit, View
from rag.text.terms import terms
from rag.text.words import words

_MOST_COMPARED = 8
_SAME_COVERAGE = 0.8  # of the share of the question that the best answer covers
_SAME_WORDS = 0.5
_PARALLEL = 0.65  # the cosine of two sentences that state the same kind of thing


def differing_siblings(
    asked: Asked, best: Hit, answer: Unit, hits: Sequence[Hit], view: View
) -> list[tuple[Hit, Unit]]:
    """Each with its own sentence that is parallel to `answer` and says something else. There
    are none if the question names the best section."""
    least = _SAME_COVERAGE * _coverage(asked, best, answer)
    rivals = []
    for hit in _siblings(asked, best, hits, view):
        units = Passage.from_hit(hit).units
        rivals += [(hit, unit) for unit in units if 0 < _coverage(asked, hit, unit) >= least]
    rivals.sort(key=lambda rival: -_word_overlap(answer, rival[1]))
    del rivals[_MOST_COMPARED:]
    texts = [answer.text, *(unit.text for _, unit in rivals)]
    vectors = view.embed(texts) if rivals and view.understands(answer.text) else None
    found: dict[tuple[str, tuple[str, ...]], tuple[Hit, Unit]] = {}
    for number, (hit, unit) in enumerate(rivals, 1):
        alike = _word_overlap(answer, unit) if vectors is None else vectors[0] @ vectors[number]
        if alike >= _PARALLEL and _answers_alike(answer, unit):
            found.setdefault((hit.info.path, hit.chunk.headings), (hit, unit))
    return [(hit, unit) for hit, unit in found.values() if words(unit.text) != words(answer.text)]


def _siblings(asked: Asked, best: Hit, hits: Sequence[Hit], view: View) -> Iterator[Hit]:
    """Chunks whose title and headings differ from the best's in just one place: on its page, or
    on a page that search found in the same folder."""
    folder = posixpath.dirname(best.info.path)
    nearby = [replace(best, chunk=chunk) for chunk in view.chunks(best.source, best.info.path)]
    nearby += [
        hit
        for hit in hits
        if (hit.source, posixpath.dirname(hit.info.path)) == (best.source, folder)
        and hit.info != best.info
        and hit.favour >= best.favour
    ]
    own = (best.info.title, *best.chunk.headings)
    for hit in nearby:
        other = (hit.info.title, *hit.chunk.headings)
        if len(other) == len(own):
            different = [(a, b) for a, b in zip(own, other, strict=True) if a != b]
            if len(different) == 1 and not _names(asked, *different[0]):
                yield hit


def _answers_alike(answer: Unit, other: Unit) -> bool:
    """A figure is rivalled by a figure, or by much the same sentence without one."""
    has_figure = [any(map(str.isdigit, unit.text)) for unit in (answer, other)]
    return has_figure != [True, False] or _word_overlap(answer, other) >= _SAME_WORDS


def _names(asked: Asked, heading: str, other: str) -> bool:
    return bool((set(terms(heading)) - set(terms(other))) & set(terms(asked.text)))


def _coverage(asked: Asked, hit: Hit, unit: Unit) -> float:
    return asked.share(terms(f"{hit.chunk.heading_path(hit.info.title)} {unit.statement}"))


def _word_overlap(first: Unit, second: Unit) -> float:
    one, other = set(terms(first.text)), set(terms(second.text))
    return 2 * len(one & other) / (len(one) + len(other) or 1)
