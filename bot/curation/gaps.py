"""What people asked that the wiki could not answer well."""

import asyncio
import time
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
from pydantic import BaseModel

from bot.access import visibility
from bot.access.visibility import is_visible
from bot.answering.approved import shareable_question
from bot.i18n import catalogue
from bot.messaging.wording import bullets, excerpt
from rag.library import View
from rag.safety.masking import mask_personal
from rag.text.terms import terms
from storage.admin import statistics
from storage.conversations import turns
from storage.conversations.tables import Turn
from storage.curation import approvals
from storage.database import Database

_DAYS = 30
_MOST_TURNS = 1000
_MIN_COSINE = 0.65
_MIN_JACCARD = 0.5  # used where there are no vectors


class Gap(BaseModel):
    question: str
    variants: list[str]  # the other wordings
    people: int
    times: int
    voted_down: int  # how many of the times the bot did answer, sure or not, and was voted down
    last_asked_at: float
    turn_id: str  # the latest, to which an answer can be attached


class GapFinder:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def find(self, view: View) -> list[Gap]:
        """Sorted by how many people asked. A channel's questions are shown only to an audience
        that may see everything that the channel could."""
        since = time.time() - _DAYS * 86_400
        unsatisfied = await self._database.call(turns.unsatisfied, since, _MOST_TURNS)
        readable = [turn for turn in unsatisfied if is_visible(visibility.of_question(turn), view)]
        approved = await self._database.call(approvals.in_state, "approved")
        approved_at = {each.turn_id: each.approved_at or 0 for each in approved}
        votes = await self._database.call(statistics.votes_on, [turn.id for turn in readable])
        voted_down = {turn_id for turn_id, helpful in votes if not helpful}
        gaps = []
        for group in await asyncio.to_thread(_grouped, readable, view):
            # An approved answer to one wording closes the gap, until it goes unanswered again.
            closed_at = max(approved_at.get(turn.id, 0) for turn in group)
            if since_then := [turn for turn in group if turn.created_at > closed_at]:
                gaps.append(_gap(since_then, voted_down))
        return sorted(gaps, key=lambda gap: (-gap.people, -gap.times, -gap.last_asked_at))


def gaps_markdown(gaps: Sequence[Gap], language: str) -> str:
    if not gaps:
        return catalogue.text("gaps.none", language)
    lines = (
        catalogue.markdown(
            "gaps.line",
            language,
            question=excerpt(gap.question, 150),
            people=gap.people,
            times=gap.times,
        )
        for gap in gaps[:10]
    )
    return f"{catalogue.text('gaps.some', language, days=_DAYS)}\n{bullets(lines)}"


def _grouped(readable: list[Turn], view: View) -> list[list[Turn]]:
    """Each question joins the first group whose first question is similar."""
    texts = [shareable_question(turn)[:500] for turn in readable]
    vectors = view.embed(texts) if texts else None
    similarity = np.zeros((len(texts),) * 2) if vectors is None else vectors @ vectors.T
    understood = [view.understands(text) for text in texts]
    bags = [set(terms(text)) for text in texts]

    def near(first: int, second: int) -> bool:
        if vectors is not None and understood[first] and understood[second]:
            return bool(similarity[first, second] >= _MIN_COSINE)
        shared, union = bags[first] & bags[second], bags[first] | bags[second]
        return len(shared) >= _MIN_JACCARD * len(union) > 0

    groups: dict[int, list[Turn]] = {}
    for number, turn in enumerate(readable):
        opening = next((first for first in groups if near(first, number)), number)
        groups.setdefault(opening, []).append(turn)
    return list(groups.values())


def _gap(group: list[Turn], voted_down: Collection[str]) -> Gap:
    counted = Counter(mask_personal(shareable_question(turn)) for turn in group)
    question, *variants = (text for text, _ in counted.most_common(6))
    return Gap(
        question=question,
        variants=variants,
        people=len({turn.user for turn in group}),
        times=len(group),
        voted_down=sum(turn.status != "abstained" and turn.id in voted_down for turn in group),
        last_asked_at=group[0].created_at,
        turn_id=group[0].id,
    )
