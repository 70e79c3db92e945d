"""Finding near-duplicate pages, which tend to diverge as they are edited."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from agent.curator.lint.findings import Document, Finding
from rag.text.words import alphanumeric_words

_PHRASE = 5  # words
_FEWEST_PHRASES = 20
_BOILERPLATE = 10  # a phrase on more pages than this belongs to a template
_LEAST_SHARED = 0.45  # of the shorter page


def duplicates(documents: Sequence[Document]) -> Iterator[Finding]:
    sizes = []
    pages_by_phrase = defaultdict(list)
    for number, document in enumerate(documents):
        phrases = _phrases(document)
        sizes.append(len(phrases))
        for phrase in phrases:
            pages_by_phrase[phrase].append(number)
    shared = Counter(
        pair
        for numbers in pages_by_phrase.values()
        if len(numbers) <= _BOILERPLATE
        for pair in combinations(numbers, 2)
    )
    # Three copies are one finding, not three.
    groups: dict[int, list[int]] = {}
    found = []
    for pair, count in sorted(shared.items(), key=lambda item: (-item[1], item[0])):
        shorter, longer = sorted(sizes[number] for number in pair)
        if count < max(_FEWEST_PHRASES, _LEAST_SHARED * shorter):
            continue
        if not (group := groups.get(pair[0]) or groups.get(pair[1]) or []):
            found.append((group, count / shorter, count / longer))
        for number in pair:
            if number not in groups:
                groups[number] = group
                group.append(number)
    for group, of_shorter, of_longer in found:
        yield Finding(
            kind="duplicate",
            places=tuple(documents[number].place() for number in group),
            facts={"percent": round(100 * of_shorter)},
            weight=(2 * of_shorter + of_longer) / 3,
        )


def _phrases(document: Document) -> set[int]:
    tokens = alphanumeric_words("\n".join(chunk.text for chunk in document.chunks))
    return set(map(hash, zip(*(tokens[start:] for start in range(_PHRASE)), strict=False)))
