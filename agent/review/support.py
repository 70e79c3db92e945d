"""Finding the units that a sentence rests on, and writing them out for a model to read."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from agent.evidence.passage import Passage, Unit

_MOST_UNITS = 4
_ENDS = re.compile(r"[.:;,!?。：；，！？]\W?$")


def find_support(stems: set[str], passages: Sequence[Passage]) -> list[Unit]:
    """The few units that together hold most of these stems, best first. A stem counts for less
    the more units have it. Empty if none has any."""
    units = [unit for passage in passages for unit in passage.units]
    counts = Counter(stem for unit in units for stem in unit.stems & stems)
    support: list[Unit] = []
    left = set(counts)
    while left and len(support) < _MOST_UNITS:
        best = max(units, key=lambda unit: _weight(unit.stems & left, counts))
        if support and len(best.stems & left) < 2 and not any(map(str.isdigit, best.stems & left)):
            break
        support.append(best)
        left -= best.stems
    return support


def window(support: Sequence[Unit], passages: Sequence[Passage], size: int) -> list[Unit]:
    """The support, and then the units nearest to it, up to about `size` characters."""

    def distance(unit: Unit) -> int:
        near = [abs(unit.position - s.position) for s in support if s.passage is unit.passage]
        return min(near, default=unit.position + 2)

    units = [unit for passage in passages for unit in passage.units]
    chosen = set(support)
    size -= sum(len(unit.text) for unit in chosen)
    for unit in sorted((unit for unit in units if unit not in chosen), key=distance):
        if (size := size - len(unit.text)) < 0 and chosen:
            break
        chosen.add(unit)
    return [unit for unit in units if unit in chosen]


def as_prose(units: Iterable[Unit], *, dated: bool = False) -> str:
    """Each passage's units under its headings. T5 cannot see line breaks, so every item and row
    ends in a stop. A unit that follows a gap has its lead-in put back."""
    parts: list[str] = []
    last: Unit | None = None
    for unit in units:
        passage = unit.passage
        if not last or last.passage is not passage:
            heading = passage.dated_heading if dated else passage.heading
            parts.append(heading.replace(" > ", ": "))
        follows = last and last.passage is passage and last.position + 1 == unit.position
        parts.append(unit.text if follows or unit.kind == "table" else unit.statement)
        last = unit
    parts = [" ".join(part.split()) for part in parts if part.strip()]
    return " ".join(part if _ENDS.search(part) else f"{part}." for part in parts)


def _weight(stems: Iterable[str], counts: Counter[str]) -> float:
    return sum(counts[stem] ** -0.5 for stem in sorted(stems))
