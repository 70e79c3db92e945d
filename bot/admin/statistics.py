"""How much the bot is used and how well it does, day by day. Numbers only, and no text."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta, tzinfo

import numpy as np
from pydantic import BaseModel, Field

from storage.admin import statistics
from storage.admin.statistics import Measured
from storage.conversations.tables import ANSWER_STATUSES
from storage.database import Database


class Figures(BaseModel):
    questions: int = Field(description="Answered, unsure, abstained and blocked; not small talk.")
    answered: int
    abstained: int
    blocked: int
    answer_rate: float | None = Field(description="Answered, of answered, unsure and abstained.")
    helpful: int
    not_helpful: int
    median_ms: float | None
    p95_ms: float | None
    tokens: int
    unsure: int  # last, so that the other columns of the CSV export keep their places


class ChannelFigures(BaseModel):
    questions: int
    answered: int
    unsure: int
    abstained: int = Field(description="With those that a help channel left unanswered.")
    helpful: int
    not_helpful: int


class Usage(BaseModel):
    total: Figures
    days: dict[date, Figures]


def usage(database: Database, days: int, zone: tzinfo) -> Usage:
    """Blocking. Today and the days before it, as a reader in `zone` counts them."""
    today = datetime.now(zone).date()
    dates = [today - timedelta(days=ago) for ago in reversed(range(days))]
    since = datetime.combine(dates[0], time(), zone).timestamp()
    turns, votes = statistics.measured(database, since), statistics.votes(database, since)
    turns_of, votes_of = defaultdict(list), defaultdict(list)
    for turn in turns:
        turns_of[datetime.fromtimestamp(turn.created_at, zone).date()].append(turn)
    for created_at, helpful in votes:
        votes_of[datetime.fromtimestamp(created_at, zone).date()].append(helpful)
    return Usage(
        total=_figures(turns, [helpful for _, helpful in votes]),
        days={day: _figures(turns_of[day], votes_of[day]) for day in dates},
    )


def usage_by_channel(database: Database, days: int, zone: tzinfo) -> dict[str, ChannelFigures]:
    """Blocking. For the same period as `usage`, without private conversations."""
    first = datetime.now(zone).date() - timedelta(days=days - 1)
    counts = statistics.by_channel(database, datetime.combine(first, time(), zone).timestamp())
    return {
        channel: ChannelFigures(
            questions=sum(counts[channel, status] for status in (*ANSWER_STATUSES, "blocked")),
            helpful=counts[channel, True],
            not_helpful=counts[channel, False],
            **{status: counts[channel, status] for status in ANSWER_STATUSES},
        )
        for channel in {channel for channel, _ in counts}
    }


def _figures(turns: Sequence[Measured], votes: Sequence[bool]) -> Figures:
    counts = Counter(turn.status for turn in turns)
    latencies = [turn.latency_ms for turn in turns if turn.status in ANSWER_STATUSES]
    median, p95 = np.percentile(latencies, [50, 95]).round().tolist() if latencies else (None, None)
    return Figures(
        questions=len(latencies) + counts["blocked"],
        answered=counts["answered"],
        unsure=counts["unsure"],
        abstained=counts["abstained"],
        blocked=counts["blocked"],
        answer_rate=counts["answered"] / len(latencies) if latencies else None,
        helpful=sum(votes),
        not_helpful=len(votes) - sum(votes),
        median_ms=median,
        p95_ms=p95,
        tokens=sum(turn.tokens for turn in turns),
    )
