"""What the destination of a reply may see."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Audience:
    sources: frozenset[str]
    # Those of `sources` that not everyone may see. Their text never goes to an outside tool.
    restricted: frozenset[str] = frozenset()
