"""Going back to quoting when the model fails, or nothing that it wrote can be shown."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from agent.nodes.quoted import answer
from agent.nodes.state import State, Update
from agent.quoting.quote import Quote
from agent.quoting.weighing import Evidence, weigh_readings
from agent.writing.draft import Draft
from agent.writing.finishing import below_sure, quotes_for_lost
from agent.writing.relevance import FAR_OFF, chance_of_answering

_MOST_QUOTES = 3
_MOST_UNSURE = 2


async def quote(state: State) -> Update:
    """Reply as without a model, but heed what the model made of the passages."""
    if not state.readings:
        return {"detail": "The outline stands in for the summary", "branch": "browse"}
    evidence = state.evidence or await asyncio.to_thread(
        weigh_readings, state.readings, state.view, strict=state.question.strict
    )
    has_failed = bool(state.answer and state.answer.review == "failed")
    if state.draft and has_failed:
        evidence = await asyncio.to_thread(_heeding, state.draft, evidence, state)
    if not evidence.quotes or (state.question.strict and not evidence.enough):
        return {"evidence": evidence, "detail": "There is nothing to quote", "branch": "thin"}
    update = await answer(replace(state, evidence=evidence))
    if state.draft and has_failed and not state.draft.has_gap:
        update["warnings"] = [*update.get("warnings", []), "model_unchecked"]
    return update | {"evidence": evidence, "branch": "quotable"}


def _heeding(draft: Draft, evidence: Evidence, state: State) -> Evidence:
    """Blocking. What the model cited is quoted too. The reply stays sure only if the model tried
    to answer."""
    cited = quotes_for_lost(draft, state.view) if draft.cited else []
    own = {_place(each): each for each in evidence.quotes}
    agrees = not own.keys().isdisjoint(map(_place, cited))
    if not (agrees or draft.has_gap) and _is_far_off(cited, state):
        cited = []
    is_sure = evidence.enough and draft.cited and not draft.has_gap
    first, rest = (
        (evidence.quotes, cited[:1]) if is_sure and not agrees else (cited, evidence.quotes)
    )
    # The scorer's quote of a section has its likeliest sentence in bold.
    distinct = {_place(each): own.get(_place(each), each) for each in [*first, *rest]}
    quotes = tuple(distinct.values())
    if is_sure:
        return replace(evidence, quotes=quotes[: max(len(own), _MOST_QUOTES)])
    confidence = below_sure(evidence.confidence, state.view)
    return Evidence(confidence, "unsure" if quotes else "nothing", quotes[:_MOST_UNSURE])


def _is_far_off(cited: Sequence[Quote], state: State) -> bool:
    return chance_of_answering(state.query, cited, state.hits, state.view) < FAR_OFF


def _place(quote: Quote) -> object:
    return quote.hit.source, quote.hit.info.path, quote.hit.chunk.headings
