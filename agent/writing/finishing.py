"""From a reviewed draft to the answer: its status, and quotes for whatever was left out."""

from collections.abc import Sequence

from agent.answer import Answer, Source
from agent.evidence.passage import TOOL, Passage
from agent.quoting.compose import quoted_answer
from agent.quoting.quote import Quote
from agent.review.verdict import Verdict
from agent.writing.draft import Draft
from agent.writing.relevance import FAR_OFF, chance_of_answering, ignores_a_name, quotes_on
from rag.library import Hit, View
from rag.search.bm25 import rank_texts
from rag.text.terms import terms

_LOCAL_TOOLS = (f"{TOOL}calculator", f"{TOOL}clock")
_MOST_QUOTES = 3


def written_answer(draft: Draft, query: str, hits: Sequence[Hit], view: View) -> Answer:
    """Blocking. `draft` is finished, and shows something. Warnings are catalogue keys."""
    shown, lost, least = draft.shown, draft.lost, view.settings.min_confidence
    missing = quotes_for_lost(draft, view)
    says_why = any(verdict.aside for verdict in shown.verdicts)
    chance = _chance(draft, missing, query, hits, view)
    needed = least if _is_weak(draft) else min(least, FAR_OFF)
    is_sure = not (says_why or draft.has_gap) and chance >= needed
    text, sources = _with_quotes(shown.text, shown.sources, missing)
    has_steps = any(v.claim.bullet.strip()[:1].isdigit() or v.claim.kind == "code" for v in lost)
    warnings = {
        "outside_wiki": any(
            each.source.startswith(TOOL) and each.source not in _LOCAL_TOOLS for each in sources
        ),
        "steps_dropped" if has_steps else "part_missing": lost or draft.is_cut_short,
        "may_not_answer": not (is_sure or says_why),
    }
    return Answer(
        answer=text,
        status="answered" if is_sure else "unsure",
        mode="generated",
        confidence=max(chance, least) if is_sure else below_sure(chance, view),
        review="repaired" if _was_changed(draft) else "passed",
        sources=sources,
        warnings=[key for key, applies in warnings.items() if applies],
    )


def _chance(
    draft: Draft, missing: Sequence[Quote], query: str, hits: Sequence[Hit], view: View
) -> float:
    cited = [(v.content.text, unit.passage) for v in draft.shown.verdicts for unit in v.support]
    if not all(passage.is_from_wiki for _, passage in cited):
        return view.settings.min_confidence  # the scorer knows nothing of a tool's result
    # The part that is missing may be the answer itself.
    quotes = [*missing[:1], *quotes_on(cited, view)]
    if ignores_a_name(query, draft.shown.text, quotes, view):
        return 0.0
    return chance_of_answering(query, quotes, hits, view)


def _is_weak(draft: Draft) -> bool:
    """Whether the answer proper, which comes first, may be missing, or the model named no passage.
    The passages must then be as sure as a quote with no model."""
    lost = draft.lost
    body = [v for v in draft.verdicts if v in lost or not (v.fault or v.claim.kind == "lead-in")]
    return draft.is_cut_short or not draft.cited or any(verdict.fault for verdict in body[:1])


def below_sure(confidence: float, view: View) -> float:
    """So that the confidence of an unsure reply never contradicts its status."""
    return round(max(0.0, min(confidence, view.settings.min_confidence - 0.01)), 3)


def quotes_for_lost(draft: Draft, view: View) -> list[Quote]:
    """Blocking. The wiki's own words for the failed sentences, or for an unfinished reply."""
    left_out = [*draft.lost, *draft.shown.orphans]
    failed = [verdict for verdict in draft.verdicts if verdict in left_out]
    cited = [(v.content.text, passage) for v in failed for passage in _cited_by(v, draft)]
    last = draft.shown.verdicts[-1:] if draft.is_cut_short else []
    cited += [(v.content.text, unit.passage) for v in last for unit in v.support]
    return quotes_on(cited, view)[:_MOST_QUOTES]


def _cited_by(verdict: Verdict, draft: Draft) -> list[Passage]:
    """For a sentence without a usable mark, the passage that is most like it."""
    passages = draft.passages
    if cited := [passages[mark] for mark in verdict.claim.marks if mark in passages]:
        return cited
    sent = list(passages.values())
    return [sent[n] for n in rank_texts(terms(verdict.content.text), [p.text for p in sent])[:1]]


def _with_quotes(
    text: str, sources: Sequence[Source], quotes: Sequence[Quote]
) -> tuple[str, list[Source]]:
    """A section that is cited already keeps its number."""
    by_place = {(each.source, each.path, each.section): each for each in sources}
    for quote in quotes:
        place = (quote.hit.source, quote.hit.info.path, " > ".join(quote.hit.chunk.headings))
        earlier = by_place.get(place)
        quoted, [source] = quoted_answer([quote], (earlier and earlier.n) or len(by_place) + 1)
        if earlier and earlier.snippet not in source.snippet:
            source.snippet = f"{earlier.snippet}\n\n…\n\n{source.snippet}"
        text, by_place[place] = f"{text}\n\n{quoted}", source
    return text, list(by_place.values())


def _was_changed(draft: Draft) -> bool:
    return draft.was_repaired or any(each.moved or each.fault for each in draft.verdicts)
