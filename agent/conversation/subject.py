"""What a conversation is about, as a few short lines that a follow-up can be searched with."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agent.conversation import splitting
from agent.question import ASKED_EARLIER, Question
from rag.library import View
from rag.text.subjects import subject_words
from rag.text.terms import terms

_MOST_LINES = 3
_LONGEST = 280  # characters of all lines, so that the models still read the message after them
_LONGEST_READ = 4000
# Addresses, times and long numbers differ each time that an error occurs.
_NOISE = re.compile(r"https?://\S+|\S*\d[:/-]\d\d[:/T-]\S*|\b[0-9a-f-]{12,}\b|\b\d{6,}\b")


@dataclass(frozen=True)
class Subject:
    lines: tuple[str, ...]  # oldest first
    page: tuple[str, str] | None = None  # the source and path of the page last quoted
    memory: str | None = None  # the recalled question that it comes from

    @property
    def text(self) -> str:
        return " ".join(self.lines)

    def then(self, line: str, view: View) -> "Subject":
        return subject_from([*self.lines, line], view, self.page)


def subject_of(question: Question, view: View) -> Subject | None:
    """Blocking. From the last turn and what was said since, or else from an earlier session."""
    said = [message for message in question.thread if subject_words(message)]
    if question.history:
        last = question.history[-1]
        near = (*last.sources, *last.related)
        page = (near[0].source, near[0].path) if near else None
        return subject_from([*last.query.splitlines(), *said[-1:]], view, page)
    if said:
        return subject_from(said, view)
    for memory in question.memories:
        if memory.startswith(ASKED_EARLIER):
            return Subject((gist(memory.removeprefix(ASKED_EARLIER), view),), memory=memory)
    return None


def subject_from(lines: Sequence[str], view: View, page: tuple[str, str] | None = None) -> Subject:
    """The first line names the topic, and the last ones say where the talk has got to."""
    kept = [*lines[:1], *lines[1:][1 - _MOST_LINES :]]
    room = _LONGEST // len(kept or [""])
    spare = sum(max(0, room - len(line)) for line in kept)
    return Subject(tuple(gist(line, view, room + spare) for line in kept), page)


def gist(text: str, view: View, longest: int = _LONGEST) -> str:
    """Blocking. One line: the text, or those of its sentences that have most in common with the
    wiki, in their order."""
    if len(line := " ".join(text.split())) <= longest and "\n" not in text.strip():
        return line
    cleaned = _NOISE.sub(" ", text[:_LONGEST_READ])
    said = [*dict.fromkeys(" ".join(each.split()) for each in splitting.sentences(cleaned))]
    chosen: set[str] = set()
    for sentence in sorted(said, key=lambda each: -_information(each, view)):
        if not chosen or sum(map(len, chosen)) + len(sentence) <= longest:
            chosen.add(sentence)
    return " ".join(each for each in said if each in chosen)[:longest] or line[:longest]


def _information(sentence: str, view: View) -> float:
    found = set(terms(sentence))
    known = sum(view.rarity(term) for term in found if view.has_term(term))
    return float(known / (len(found) or 1) ** 0.5)
