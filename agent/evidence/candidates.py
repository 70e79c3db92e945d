"""Ranking search's best chunks by the chance that each answers the question."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from agent.evidence import scorer
from agent.evidence.exact import lacks_identifier, lacks_name
from agent.evidence.signals import (
    Asked,
    Signals,
    judge_reads,
    judge_signals,
    reader_signals,
    search_signals,
)
from rag.library import Hit, View

MOST_READ = 4  # chunks that the judge or the reader may read for one question
_BEHIND = 8  # in search's log odds; a chunk further behind the best almost never answers
_AT_ONCE = 2  # fixed, so that a reply does not depend on the number of cores
_HOPELESS = 0.01  # a chunk with less chance by search's signals is not read
_SETTLED = 0.7  # once a chunk has this chance, no further ones are read
_DOUBTFUL = 0.4  # of the chance, so that the reply is at most unsure


@dataclass(frozen=True)
class Candidate:
    hit: Hit
    chance: float


@dataclass(frozen=True)
class Shortlist:
    """The hits that may answer, best match first, with search's signals for each."""

    hits: list[Hit]
    signals: list[Signals]
    scorer: str  # the name of the one that fits these signals

    @classmethod
    def of(cls, asked: Asked, hits: Sequence[Hit], view: View) -> "Shortlist":
        ordered = sorted((hit for hit in hits if hit.chunk.blocks), key=lambda hit: -hit.match)
        close = [hit for hit in ordered if ordered[0].match - hit.match < _BEHIND]
        signals = search_signals(asked, ordered, view)[: len(close)]
        reranked = bool(signals) and "relevance" in signals[0]
        return cls(close, signals, view.language if reranked else "keywords")


@dataclass(frozen=True)
class SecondOpinion:
    """The slower model that reads the likeliest chunks: the judge, or else the reader."""

    scorer: str
    can_read: Callable[[Hit], bool]
    read: Callable[[Sequence[Hit]], list[Signals]]

    @classmethod
    def available(cls, asked: Asked, listed: Shortlist, view: View) -> "SecondOpinion | None":
        if listed.scorer == "keywords":
            return None
        if found := view.judge():
            effort, judge = found
            read = partial(judge_signals, asked, judge)
            return cls(f"{listed.scorer} {effort}", partial(judge_reads, asked), read)
        if reader := view.reader():
            read = partial(reader_signals, asked, reader)
            return cls("english fast", lambda hit: view.understands(hit.text), read)
        return None


def rank_candidates(asked: Asked, hits: Sequence[Hit], view: View) -> list[Candidate]:
    """Likeliest first. Empty if none of the hits can be the answer."""
    listed, scorers = Shortlist.of(asked, hits, view), scorer.fitted_scorers()
    if not (listed.hits and asked.weights) or lacks_identifier(asked, listed.hits):
        return []
    chances = dict(enumerate(map(scorers[listed.scorer].chance, listed.signals)))
    if opinion := SecondOpinion.available(asked, listed, view):
        readable = [n for n in chances if opinion.can_read(listed.hits[n])]
        queue = sorted((n for n in readable if chances[n] >= _HOPELESS), key=lambda n: -chances[n])
        if queue:  # a chunk that could have been read, and was not, is out
            chances = {n: chance for n, chance in chances.items() if n not in readable}
        for start in range(0, min(len(queue), MOST_READ), _AT_ONCE):
            batch = queue[start : start + _AT_ONCE]
            for n, more in zip(batch, opinion.read([listed.hits[n] for n in batch]), strict=True):
                chances[n] = scorers[opinion.scorer].chance(listed.signals[n] | more)
            if max(chances.values()) >= _SETTLED:
                break
    candidates = []
    for n, chance in chances.items():
        # The models find an answer to "how much is it?" in any price.
        is_doubtful = not asked.has_subject or lacks_name(asked, listed.hits[n], view)
        candidates.append(Candidate(listed.hits[n], chance * (_DOUBTFUL if is_doubtful else 1)))
    return sorted(candidates, key=lambda candidate: -candidate.chance)
