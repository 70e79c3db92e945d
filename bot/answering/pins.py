"""Pins: a section that an admin made the answer to a question. A pin holds no text of its page,
so each reply quotes the section as it is now, and only to an audience that may read it."""

import threading
import time
from collections.abc import Iterable
from typing import Self

from cachetools import LRUCache
from pydantic import BaseModel

from agent.answer import Answer, Step
from agent.question import Question
from agent.quoting.compose import quoted_answer
from agent.quoting.section import section_quotes, with_subsections
from bot.answering.approved import ChosenOutcome, possible_readings, seems_to_follow
from bot.answering.matching.exact import wording_key
from bot.answering.matching.same_question import Matcher
from bot.answering.matching.signals import Entry
from bot.answering.wordings import Wording
from bot.config.loading import LiveConfig
from bot.messaging.wording import short_hash
from rag.library import View
from rag.pages.page import Page
from rag.pages.plain import plain_text

PINS = "pins"  # their key among the console's settings
_OPENING = 500  # characters of a section, which help to match a question


class Pin(BaseModel, frozen=True):
    question: str
    source: str
    path: str
    headings: tuple[str, ...]
    is_repeated: bool  # another section had the same headings
    digest: str  # of the section's text; empty if another section had the same

    @classmethod
    def of(cls, question: str, source: str, page: Page, number: int) -> Self:
        headings, digests = page.sections[number].headings, _digests(page)
        return cls(
            question=question,
            source=source,
            path=page.info.path,
            headings=headings,
            is_repeated=sum(each.headings == headings for each in page.sections) > 1,
            digest=digests[number] if digests.count(digests[number]) == 1 else "",
        )

    def number_in(self, page: Page) -> int | None:
        """The section with its headings, or after a renaming the one with its text. It never
        guesses: a similar section may be another country's."""
        named = [n for n, each in enumerate(page.sections) if each.headings == self.headings]
        if self.is_repeated or len(named) != 1:
            named = [n for n, digest in enumerate(_digests(page)) if digest == self.digest]
        return named[0] if len(named) == 1 and with_subsections(page, named[0]) else None


class Pins:
    """Thread-safe; every method blocks."""

    def __init__(self, config: LiveConfig) -> None:
        self._config = config
        self._matcher = Matcher()
        self._openings: LRUCache[object, str] = LRUCache(5000)
        self._lock = threading.Lock()

    def answering(self, asked: Wording, view: View, since: float) -> list[Pin]:
        """Those made after `since` that work for this audience: the closest wording first, then
        the newest. A follow-up has none."""
        if asked.follows:
            return []
        stored = (Pin(**s.value) for s in self._config.saved(PINS)[::-1] if s.created_at > since)
        entries = {
            pin: Entry(pin.question, opening)
            for pin in stored
            if (opening := self._opening(pin, view))
        }
        chances = self._matcher.matches(asked.text, [*entries.values()], view) if entries else {}
        matching = [each for each, entry in entries.items() if entry in chances]
        return sorted(matching, key=lambda each: -chances[entries[each]])

    def find(self, question: Question, view: View, since: float) -> ChosenOutcome | None:
        started = time.perf_counter()
        for asked, is_bare in possible_readings(question, view) if self._config.saved(PINS) else ():
            pins = self.answering(asked, view, since)
            if question.meaning.questions[1:]:  # a rewording of one of them would drop the others
                pins = [pin for pin in pins if wording_key(pin.question) == asked.key]
            if not pins:
                continue
            pin, page = pins[0], view.page(pins[0].source, pins[0].path)
            if page and (number := pin.number_in(page)) is not None:
                quotes = section_quotes(asked.text, pin.source, page, number, view)
                text, sources = quoted_answer(quotes)
                elapsed = round((time.perf_counter() - started) * 1000, 1)
                step = Step(step="pinned", detail=f"{pin.source}/{pin.path}", latency_ms=elapsed)
                answer = Answer(
                    status="answered", answer=text, confidence=1, sources=sources, trace=[step]
                )
                may_follow, pages = (
                    is_bare and seems_to_follow(question, view),
                    ((pin.source, pin.path),),
                )
                return ChosenOutcome(answer, asked.text, pages, may_follow=may_follow)
        return None

    def _opening(self, pin: Pin, view: View) -> str:
        """Empty if the section is gone, or may not be seen."""
        if not view.info(pin.source, pin.path):
            return ""
        key = (pin, view.version.id, view.version.created_at)
        with self._lock:
            if key not in self._openings:
                page = view.page(pin.source, pin.path)
                number = pin.number_in(page) if page else None
                found = page and number is not None and _section_text(page, number)
                self._openings[key] = (found or "")[:_OPENING]
            return self._openings[key]


def _section_text(page: Page, number: int) -> str:
    """With its subsections, on one line."""
    return _plain(b.markdown for each in with_subsections(page, number) for b in each.blocks)


def _digests(page: Page) -> list[str]:
    """Of each section's own text, or for one that has none, of its subsections'."""
    own = [_plain(block.markdown for block in each.blocks) for each in page.sections]
    return [short_hash(text, "" if text else _section_text(page, n)) for n, text in enumerate(own)]


def _plain(blocks: Iterable[str]) -> str:
    return " ".join(" ".join(map(plain_text, blocks)).split())
