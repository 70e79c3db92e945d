"""Serving the answers that editors have approved. bot/curation/approvals.py makes them."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain

from agent.answer import Answer, Source, Step
from agent.conversation.readings import stands_alone
from agent.conversation.subject import subject_of
from agent.conversation.swapping import swapped
from agent.question import Outcome, Question, Subquestion
from bot.access import visibility
from bot.access.visibility import is_visible
from bot.answering.matching.exact import wording_key
from bot.answering.matching.same_question import Matcher
from bot.answering.matching.signals import Entry
from bot.answering.wordings import Wording
from bot.i18n import catalogue
from bot.messaging.wording import day, short_hash
from rag.library import View
from rag.pages.plain import plain_text
from storage.curation import approvals
from storage.curation.tables import Approval
from storage.database import Database


@dataclass(frozen=True)
class ChosenOutcome(Outcome):
    """An answer that a person chose: an approved one, or a pin."""

    may_follow: bool = False  # it answers the message alone, which may be meant as a follow-up


@dataclass(frozen=True)
class ApprovedOutcome(ChosenOutcome):
    needs: tuple[str, ...] = ()  # as in `Approval`
    approved_at: float = 0


class ApprovedAnswers:
    """Every method blocks."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._matcher = Matcher()

    def listing(self, view: View) -> list[tuple[Approval, str]]:
        """What this audience may see, each as `proposed`, `approved` or `suspended`. One whose
        page is hidden or deleted is `withdrawn`, and has no text, which may repeat that page."""
        rows = []
        for each in approvals.in_state(self._database, "proposed", "approved"):
            provenance = visibility.of_approval(each)
            if is_visible(provenance, view):
                suspended = each.state == "approved" and changed_pages(each, view)
                rows.append((each, "suspended" if suspended else each.state))
            elif is_visible(provenance.ignoring_pages(), view):
                each.text, each.sources = "", []
                rows.append((each, "withdrawn"))
        return rows

    def find(self, question: Question, view: View) -> ApprovedOutcome | None:
        started = time.perf_counter()
        usable = self._usable(view)
        if question.meaning.questions[1:]:  # a rewording of one of them would drop the others
            key = wording_key(question.text)
            usable = [each for each in usable if key in map(wording_key, wordings_of(each))]
        for asked, is_bare in possible_readings(question, view) if usable else ():
            for approval in self.answering(asked, usable, view):
                if changed_pages(approval, view):
                    continue
                may_follow = is_bare and seems_to_follow(question, view)
                elapsed = round((time.perf_counter() - started) * 1000, 1)
                step = Step(
                    step="approved", detail=f"approved answer {approval.id}", latency_ms=elapsed
                )
                answer = _as_answer(approval, question.language)
                answer.trace = [step]
                pages = tuple((source, path) for source, path, _ in approval.rests_on)
                return ApprovedOutcome(
                    answer,
                    asked.whole,
                    pages,
                    may_follow=may_follow,
                    approved_at=approval.approved_at or 0,
                    needs=(*approval.needs,),
                )
        return None

    def covering(self, questions: Sequence[Subquestion], view: View) -> list[str]:
        """Those of a message's questions that would get an approved answer if asked alone."""
        usable = self._usable(view)
        return [
            text
            for text, *follows in (each.lines[::-1] for each in questions)
            if not follows
            and any(not changed_pages(a, view) for a in self.answering(Wording(text), usable, view))
        ]

    def answering(self, asked: Wording, among: Sequence[Approval], view: View) -> list[Approval]:
        """Those that belong to a question: the closest wording first, then the answer for the
        narrowest audience, then the newest."""
        among = [each for each in among if asked.key not in each.excludes]
        if asked.follows:  # its earlier questions would match their own answers
            chances = {each.id: float(asked.key in each.covers) for each in among}
        else:
            entries = {each.id: _entries(each.text, *wordings_of(each)) for each in among}
            found = self._matcher.matches(asked.text, list(chain(*entries.values())), view)
            chances = {key: max(found.get(e, 0) for e in own) for key, own in entries.items()}
        return sorted(
            (each for each in among if chances[each.id]),
            key=lambda each: (chances[each.id], len(each.needs), each.approved_at),
            reverse=True,
        )

    def _usable(self, view: View) -> list[Approval]:
        stored = approvals.in_state(self._database, "approved")
        return [each for each in stored if is_visible(visibility.of_approval(each), view)]


def wordings_of(approval: Approval) -> list[str]:
    return [approval.question, *approval.wordings]


def changed_pages(approval: Approval, view: View) -> list[tuple[str, str]]:
    """Blocking. Those of its pages that differ from how they were at approval."""
    return [
        (source, path)
        for source, path, then in approval.rests_on
        if fingerprint(view, source, path) != then
    ]


def fingerprint(view: View, source: str, path: str) -> str:
    """Blocking. A hash of the page's text without its markup and spacing."""
    page = view.page(source, path)
    return short_hash("".join(plain_text(page.markdown).split())) if page else ""


@lru_cache(maxsize=2000)
def _entries(markdown: str, *wordings: str) -> list[Entry]:
    answer = " ".join(plain_text(markdown).split())
    return [Entry(wording, answer) for wording in wordings]


def seems_to_follow(question: Question, view: View) -> bool:
    """Blocking. A question that is recalled from another conversation is too weak a context."""
    return not stands_alone(replace(question, memories=()), view)


def possible_readings(question: Question, view: View) -> Iterator[tuple[Wording, bool]]:
    """Blocking. What a question may mean, each with whether that ignores its context."""
    message, subject = question.meaning, subject_of(question, view)
    if message.kind not in ("question", "meant") or message.page:
        return
    if message.questions[1:]:
        yield Wording(" ".join(question.text.split())), True
        return
    text = " ".join((message.questions or (message.text or question.text,))[0].split())
    new = message.text if message.kind == "meant" else message.instead
    if subject:
        yield Wording(text, subject.lines), False
        *earlier, last = subject.lines
        if new and (changed := swapped(new, last, view)):
            yield Wording(changed, tuple(earlier)), False
    if message.kind == "question":
        yield Wording(" ".join(message.text.split()) if message.background else text), True


def _as_answer(approval: Approval, language: str) -> Answer:
    values = {"name": approval.approved_by, "date": day(approval.approved_at or 0)}
    return Answer(
        status="answered",
        mode="approved",
        answer=f"{approval.text}\n\n*{catalogue.markdown('approval.by', language, **values)}*",
        confidence=1,
        sources=[Source.model_validate(each) for each in approval.sources],
    )
