"""Ranking search's best chunks by the chance that each answers the question."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from agent.evidence import favour, scorer
from agent.evidence.exact import is_new_to_wiki, lacks_identifier, lacks_name, names_in
from agent.evidence.signals import (
    Asked,
    Signals,
    judge_reads,
    judge_signals,
    reader_signals,
)
from rag.library import Hit, View
from rag.search.steering import DEMOTED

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
    # For a follow-up, how each hit relates to the message itself and to the last page.
    follow_up: list[Signals] | None = None

    @classmethod
    def of(
        cls, asked: Asked, hits: Sequence[Hit], view: View, most_behind: float = _BEHIND
    ) -> "Shortlist":
        ordered = sorted((hit for hit in hits if hit.chunk.blocks), key=lambda hit: -hit.match)
        if not asked.weights or lacks_identifier(asked, ordered):
            ordered = []
        measured = favour.measured(asked, ordered, view)
        close = [hit for hit, each in measured if each["behind"] < most_behind]
        signals = [each for _, each in measured if each["behind"] < most_behind]
        reranked = bool(signals) and "relevance" in signals[0]
        return cls(close, signals, view.language if reranked else "keywords")

    def chance(self, n: int, opinion: tuple[str, Signals] | None = None) -> float:
        """Of one hit, by search's signals, or also by those of a second opinion with its scorer."""
        name, signals = self.scored_by(n, opinion)
        return scorer.fitted_scorers()[name].chance(signals)

    def scored_by(self, n: int, opinion: tuple[str, Signals] | None = None) -> tuple[str, Signals]:
        """A follow-up is scored as a first question would be, and those odds are then adjusted."""
        name, more = opinion or (self.scorer, {})
        if self.follow_up is None:
            return name, self.signals[n] | more
        odds = scorer.fitted_scorers()[name].odds(self.signals[n] | more)
        stage = "read" if opinion else "keywords" if name == "keywords" else "searched"
        return f"follow-up {stage}", {"odds": odds, **more, **self.follow_up[n]}

    def only(self, keep: Callable[[Hit], bool]) -> "Shortlist":
        """The signals stay as they were measured, among all the hits."""
        kept = [n for n, hit in enumerate(self.hits) if keep(hit)]
        follow_up = self.follow_up and [self.follow_up[n] for n in kept]
        hits, signals = [self.hits[n] for n in kept], [self.signals[n] for n in kept]
        return Shortlist(hits, signals, self.scorer, follow_up)

    @property
    def best_chance(self) -> float:
        return max(map(self.chance, range(len(self.hits))), default=0.0)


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
    """The one to quote first. Empty if none of the hits can be the answer."""
    return rank_shortlist(asked, Shortlist.of(asked, hits, view), view)


def rank_shortlist(asked: Asked, listed: Shortlist, view: View) -> list[Candidate]:
    """Pages are read in the order of their favour, until one answers."""
    ranked: list[Candidate] = []
    for level in sorted({hit.favour for hit in listed.hits}, reverse=True):
        own = [hit for hit in listed.hits if hit.favour == level]
        found = _by_chance(asked, listed.only(own.__contains__), view)
        if level == DEMOTED and ranked and (first := ranked[0].chance) >= favour.PLAUSIBLE:
            found = [Candidate(each.hit, min(each.chance, first)) for each in found]
        ranked = sorted([*ranked, *found], key=lambda candidate: -candidate.chance)
        if ranked and ranked[0].chance >= favour.ANSWERS:
            break
    return ranked


def favoured(query: str, hits: Sequence[Hit], reranked: Sequence[Hit], view: View) -> list[Hit]:
    """For a language model, which cannot be relied on to pass over a page. Demoted pages are left
    out where the best of `reranked` is another, and a preferred page that answers comes first."""
    if not any(hit.favour for hit in hits):
        return list(hits)
    ranked = rank_candidates(Asked.read(query, view), reranked, view)
    if not ranked or ranked[0].chance < favour.ANSWERS:
        return list(hits)
    best = ranked[0].hit
    rest = [hit for hit in hits if hit != best and hit.favour >= min(best.favour, 0)]
    return [best, *rest]


def _by_chance(asked: Asked, listed: Shortlist, view: View) -> list[Candidate]:
    chances = {n: listed.chance(n) for n in range(len(listed.hits))}
    if opinion := SecondOpinion.available(asked, listed, view):
        readable = [n for n in chances if opinion.can_read(listed.hits[n])]
        queue = sorted((n for n in readable if chances[n] >= _HOPELESS), key=lambda n: -chances[n])
        if queue:  # a chunk that could have been read, and was not, is out
            chances = {n: chance for n, chance in chances.items() if n not in readable}
        for start in range(0, min(len(queue), MOST_READ), _AT_ONCE):
            batch = queue[start : start + _AT_ONCE]
            for n, more in zip(batch, opinion.read([listed.hits[n] for n in batch]), strict=True):
                chances[n] = listed.chance(n, (opinion.scorer, more))
            if max(chances.values()) >= _SETTLED:
                break
    candidates, names = [], names_in(asked, view) if chances else set()
    # The models find an answer to "how much is it?" in any price.
    is_vague = not asked.has_subject or (bool(listed.follow_up) and is_new_to_wiki(asked, view))
    for n, chance in chances.items():
        is_doubtful = is_vague or lacks_name(names, listed.hits[n], view)
        candidates.append(Candidate(listed.hits[n], chance * (_DOUBTFUL if is_doubtful else 1)))
    return sorted(candidates, key=lambda candidate: -candidate.chance)
