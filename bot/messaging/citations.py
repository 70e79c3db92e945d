"""Telling an answer's wiki pages from its other sources."""

from collections.abc import Iterable

from agent.answer import Source


def wiki_sources(sources: Iterable[Source]) -> list[Source]:
    """Leave out tool results, which have no page."""
    return [each for each in sources if not each.source.startswith("tool:")]
