"""Letting a remembered fact pick between answers: "Berlin" from "I work in the Berlin office"."""

from collections.abc import Sequence
from dataclasses import replace

from rapidfuzz.distance import Prefix

from agent.conversation.swapping import counterpart
from agent.evidence.reading import Reading
from rag.library import View
from rag.text.subjects import subject_words
from rag.text.terms import terms
from rag.text.words import share

_HEADINGS_READ = 4  # hits
_NEARLY = 0.7  # of the plain reading's chance
_LONGEST = 300
_SHORTEST_ROOT = 5  # letters


def personalised(reading: Reading, facts: Sequence[str], view: View) -> Reading:
    """Blocking. The reading, with any details that the wiki's answer depends on."""
    places = [hit.chunk.heading_path(hit.info.title) for hit in reading.hits[:_HEADINGS_READ]]
    nearby = " ".join([*places, *(hit.text for hit in reading.hits[:1])])
    question, used = reading.asked.text, {}
    for fact in facts:
        detail = _as_headed(_detail(fact, view), places)
        if not _has(nearby, detail) or _has(question, detail):
            continue
        # A question that names another city is about that one.
        others = " ".join(w.text for w in subject_words(question) if not _has(fact, w.text))
        if not counterpart(detail, f" {others}", view):
            used[fact] = detail
    if not used:
        return reading
    text = f"{question.rstrip('?？!. ')} {' '.join(used.values())}?"
    personal = Reading.of(text, view.retrieve(text), view)
    shaping = [fact for fact in used if any(_has(h.text, used[fact]) for h in personal.hits[:1])]
    if not shaping or personal.chance < _NEARLY * reading.chance:
        return reading
    memories = (*reading.memories, *shaping)
    return replace(personal, lines=reading.lines, trust=reading.trust, memories=memories)


def bearing_on(question: str, facts: Sequence[str]) -> list[str]:
    """Those that share a subject word with the question, as "I have 12 days of leave" may."""
    asked = set(terms(" ".join(word.text for word in subject_words(question))))
    return [fact for fact in facts if not asked.isdisjoint(terms(fact))]


def _detail(fact: str, view: View) -> str:
    """Its rarest name or number, or else its rarest word."""
    words = subject_words(fact[:_LONGEST])
    named = [word for word in words if word.start and not word.text.islower()]
    texts = [word.text for word in named or words]
    return max(texts, key=lambda text: max(map(view.rarity, terms(text)), default=0), default="")


def _as_headed(detail: str, places: Sequence[str]) -> str:
    """The headings' form of it: "Canadian" for "Canada", which stemming keeps apart."""
    headed = [word.text for place in places for word in subject_words(place)]
    if _has(" ".join(headed), detail):
        return detail
    for word in headed:
        shared = Prefix.similarity(word.lower(), detail.lower())
        if word.istitle() and shared >= max(_SHORTEST_ROOT, min(len(word), len(detail)) - 1):
            return word
    return detail


def _has(text: str, words: str) -> bool:
    return share(set(terms(words)), set(terms(text))) > 0.5
