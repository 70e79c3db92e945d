"""Passages on different pages that give different figures for the same thing."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import combinations

from agent.curator.lint.amounts import amounts, periods
from agent.curator.lint.findings import Document, Finding
from rag.library import View
from rag.pages.chunking import Chunk
from rag.pages.plain import plain_text
from rag.text.figures import Figure
from rag.text.sentences import sentence_ranges
from rag.text.terms import terms

_LEAST_OVERLAP = 0.35  # of their words, to be worth embedding
_LEAST_SIMILARITY = 0.6
_LARGEST_RATIO = 5  # figures further apart are about different things
_MOST_CLAIMS_PER_TERM = 60  # a term in more claims of one kind is too common to pair them
_MOST_EMBEDDED = 500
_LARGE_VOCABULARY = 2000
_NAME = re.compile(r"(?<=[\w,] )[A-Z][\w-]*|\b\w{0,40}(?:[A-Za-z_]\d|[a-z][A-Z])\w*")
_EXAMPLE = re.compile(r"\be\.g\.|\bexample\b|\bfor instance\b|例如|比如", re.IGNORECASE)


@dataclass(frozen=True)
class _Claim:
    document: Document
    chunk: Chunk
    sentence: str
    figure: Figure
    values: frozenset[float]  # every figure in its passage, or in its table row
    weights: dict[str, float]  # of the sentence's terms; rare ones near the figure count most
    subject: frozenset[str]  # the names in its page's title
    names: frozenset[str]  # those in the sentence, and a table row's label
    acronyms: frozenset[str]  # among the names
    sentence_terms: frozenset[str]  # the terms of the sentence and its headings
    passage_terms: frozenset[str]  # those of the whole passage

    @property
    def masked_sentence(self) -> str:
        before, after = self.sentence[: self.figure.start], self.sentence[self.figure.end :]
        return f"{before}N {self.figure.kind}{after}"


def conflicts(documents: Sequence[Document], view: View) -> Iterator[Finding]:
    names = _title_names(documents)
    claims = [claim for document in documents for claim in _claims(document, names, view)]
    pairs = [(claims[first], claims[second]) for first, second in sorted(_candidates(claims))]
    reported: set[object] = set()
    for similarity, pair in _similar([pair for pair in pairs if _disagree(*pair)], view):
        # The same two figures on the same page are reported once.
        values = frozenset(claim.figure.amount for claim in pair)
        keys = {(claim.document.key, values) for claim in pair}
        if not keys & reported:
            yield Finding(
                kind="conflict",
                places=tuple(claim.document.place(claim.chunk, claim.sentence) for claim in pair),
                facts={"first": pair[0].figure.text, "second": pair[1].figure.text},
                weight=similarity,
            )
        reported |= keys


def _claims(document: Document, title_names: Set[str], view: View) -> Iterator[_Claim]:
    title = document.info.title
    subject = _subject(document, title_names, view)
    for chunk in (chunk for chunk in document.chunks if amounts(chunk.text)):
        found = [
            (sentence, label, figure)
            for sentence, label in _sentences(chunk)
            if not _EXAMPLE.search(sentence)
            for figure in amounts(sentence)
        ]
        passage_terms = frozenset(terms(chunk.embedding_text(title)))
        for sentence, label, figure in found:
            names = _NAME.findall(sentence.rpartition(": ")[2] if label else sentence)
            yield _Claim(
                document=document,
                chunk=chunk,
                sentence=sentence,
                figure=figure,
                values=frozenset(each.amount for _, row, each in found if row == label),
                weights=_weights(sentence, figure, view),
                subject=subject,
                names=frozenset(terms(" ".join([label, *names]))),
                acronyms=frozenset(terms(" ".join(filter(str.isupper, names)))),
                sentence_terms=frozenset(terms(f"{chunk.heading_path(title)} {sentence}")),
                passage_terms=passage_terms,
            )


def _title_names(documents: Sequence[Document]) -> set[str]:
    """The words of titles that are names, as in "Berlin office": the wiki never lower-cases them.
    In a small wiki that proves little, so it must also capitalise them within a sentence."""
    mid_sentence = {
        word
        for document in documents
        for chunk in document.chunks
        for word in re.findall(r"(?<=[a-z,] )[A-Za-z]+(?=[ ,]|\.\s|\.$)", chunk.text)
    }
    titles = {word for each in documents for word in re.findall("[A-Za-z]+", each.info.title)}
    names = {word for word in titles if word.lower() not in mid_sentence}
    return names if len(mid_sentence) >= _LARGE_VOCABULARY else names & mid_sentence


def _subject(document: Document, names: Set[str], view: View) -> frozenset[str]:
    """Chinese has no capitals, so there it is the title's rarest term that the page repeats."""
    title = document.info.title
    pairs = [term for term in terms(title) if not term.isascii() and len(term) > 1]
    repeated = [pair for pair in pairs if any(pair in chunk.text for chunk in document.chunks)]
    named = " ".join(word for word in re.findall("[A-Za-z]+", title) if word in names)
    return frozenset([*terms(named), *sorted(repeated, key=view.rarity)[-1:]])


def _sentences(chunk: Chunk) -> Iterator[tuple[str, str]]:
    """Each sentence, and each table cell with its column's header and its row's label."""
    for block in chunk.blocks:
        lines = [] if block.kind == "code" else plain_text(block.markdown).splitlines()
        if block.kind != "table":
            for line in lines:
                yield from ((line[start:end].strip(), "") for start, end in sentence_ranges(line))
            continue
        for line in lines[1:]:
            label, *cells = line.split(" | ")
            for header, cell in zip(lines[0].split(" | ")[1:], cells, strict=False):
                yield f"{label}, {header}: {cell}", label


def _weights(sentence: str, figure: Figure, view: View) -> dict[str, float]:
    nearness: dict[str, float] = {}
    for side in (terms(sentence[: figure.start])[::-1], terms(sentence[figure.end :])):
        for distance, term in enumerate(side):
            nearness[term] = max(nearness.get(term, 0), 0.3 + 0.7 * 0.9**distance)
    return {t: near * view.rarity(t) for t, near in nearness.items() if not t[0].isdigit()}


def _candidates(claims: Sequence[_Claim]) -> set[tuple[int, int]]:
    """Pairs that share one of their highest-weighted terms, to avoid comparing every pair."""
    claims_by_term = defaultdict(list)
    for number, claim in enumerate(claims):
        for term in sorted(claim.weights, key=claim.weights.__getitem__, reverse=True)[:8]:
            claims_by_term[claim.figure.kind, term].append(number)
    return {
        pair
        for numbers in claims_by_term.values()
        if len(numbers) <= _MOST_CLAIMS_PER_TERM
        for pair in combinations(numbers, 2)
    }


def _disagree(first: _Claim, second: _Claim) -> bool:
    smaller, larger = sorted((first.figure.amount, second.figure.amount))
    if first.document is second.document or larger > smaller * _LARGEST_RATIO:
        return False
    # If one passage gives both figures, they are for different things.
    if first.figure.amount in second.values or second.figure.amount in first.values:
        return False
    rates = periods(first.sentence), periods(second.sentence)
    return not (all(rates) and rates[0].isdisjoint(rates[1]))


def _similar(
    pairs: Sequence[tuple[_Claim, _Claim]], view: View
) -> list[tuple[float, tuple[_Claim, _Claim]]]:
    """The pairs that are about the same thing by words and embeddings, most similar first."""
    scored = [(overlap, pair) for pair in pairs if (overlap := _overlap(*pair)) >= _LEAST_OVERLAP]
    scored = sorted(scored, key=lambda each: -each[0])[:_MOST_EMBEDDED]
    sentences = [claim.masked_sentence for _, pair in scored for claim in pair]
    if sentences and (vectors := view.embed(sentences)) is not None:
        cosines = (vectors[::2] * vectors[1::2]).sum(axis=1).tolist()
        scored = [
            ((overlap + cosine) / 2 if view.understands(pair[0].masked_sentence) else overlap, pair)
            for (overlap, pair), cosine in zip(scored, cosines, strict=True)
        ]
    return sorted((each for each in scored if each[0] >= _LEAST_SIMILARITY), key=lambda e: -e[0])


def _overlap(first: _Claim, second: _Claim) -> float:
    if len(first.weights.keys() & second.weights.keys()) < 2 or _name_other_things(first, second):
        return 0
    # The more figures a sentence has, the less its words say about any one of them.
    others = len(amounts(first.sentence)) + len(amounts(second.sentence)) - 2
    return math.sqrt(_coverage(first, second) * _coverage(second, first)) * 0.85**others


def _name_other_things(first: _Claim, second: _Claim) -> bool:
    """Whether each claim's sentence or title names something that the other lacks, as with
    Berlin's allowance and Lisbon's."""
    sides = ((first, second), (second, first))
    return all(claim.names - other.sentence_terms for claim, other in sides) or all(
        (claim.subject | (claim.names - claim.acronyms)) - other.sentence_terms
        for claim, other in sides
    )


def _coverage(claim: _Claim, other: _Claim) -> float:
    """The weighted share of one claim's terms that the other's sentence or passage has."""

    def credit(term: str) -> float:
        if term in other.sentence_terms:
            return 1
        return 0.4 if term in other.passage_terms else 0

    total = sum(claim.weights.values()) or 1
    return sum(weight * credit(term) for term, weight in claim.weights.items()) / total
