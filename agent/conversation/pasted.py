"""Finding the runbook for a pasted alert or error, which a page often repeats to the letter."""

import re
from dataclasses import replace
from difflib import SequenceMatcher

from agent.conversation.subject import gist
from agent.evidence.reading import Reading
from rag.library import Hit, View
from rag.text.words import words

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
# What programs write and people seldom do.
_MACHINE = re.compile(
    r"[A-Z][a-z]+[A-Z][a-z]+[A-Z]|[A-Za-z]_[A-Za-z\d]|\w::\w|\w=\S|\d:\d\d:\d\d|\[[A-Z]{3,}"
    r"|\b[A-Z]{4,}:|(?:Error|Exception|error|fatal):"
)
_LONGEST = 4000
_LONGEST_QUERY = 400
_HEADING_WORDS = 3  # a shorter heading, such as "Error handling", names no one alert
_RUN_WORDS = 5


def looks_pasted(text: str) -> bool:
    return bool(_MACHINE.search(text[:_LONGEST]))


def read_pasted(text: str, view: View) -> Reading:
    """Blocking. The models find no answer to what is no question, so an exact match decides."""
    line = gist(text, view, _LONGEST_QUERY)
    # A page may spell QueueTooLong either way.
    parted = [each for word in line.split() if (each := _HUMP.sub(" ", word)) != word]
    reading = Reading.of(line, view.retrieve(" ".join([line, *parted])), view)
    pasted = _plain(text[:_LONGEST])
    matches = [(_shared(pasted, hit), hit) for hit in reading.hits if hit.chunk.blocks]
    best = max((count for count, _ in matches), default=0)
    found = [hit for count, hit in matches if count == best > 0]
    found = [hit for hit in found if hit.favour == max(each.favour for each in found)]
    # A line that several pages have, such as a log's prefix, says nothing about which one is meant.
    is_clear = len({(hit.source, hit.info.path) for hit in found}) == 1
    return replace(reading, exact=_first_in_page(found, view)) if is_clear else reading


def _shared(pasted: list[str], hit: Hit) -> int:
    """The most words in a row that it has in common with the paste: a whole heading or title, or
    part of its text. 0 if they are too few."""
    joined = f" {' '.join(pasted)} "
    names = map(_plain, (hit.info.title, *hit.chunk.headings))
    named = [len(n) for n in names if len(n) >= _HEADING_WORDS and f" {' '.join(n)} " in joined]
    matcher = SequenceMatcher(None, pasted, _plain(hit.chunk.text[:_LONGEST]), autojunk=False)
    run = matcher.find_longest_match().size
    # A heading counts double, since it says that the section is about this.
    return max([*(2 * count for count in named), run if run >= _RUN_WORDS else 0])


def _first_in_page(hits: list[Hit], view: View) -> Hit:
    chunks = view.chunks(hits[0].source, hits[0].info.path)
    return min(hits, key=lambda hit: chunks.index(hit.chunk))


def _plain(text: str) -> list[str]:
    """Without numbers, which differ each time."""
    return [word for word in words(_HUMP.sub(" ", text)) if not word.isdigit()]
