"""Choosing the passages that a draft is written from."""

from collections.abc import Iterable
from itertools import chain, zip_longest

from agent.curator.drafting.draft import Draft, is_draft_page
from agent.evidence.passage import Passage
from agent.evidence.screened import tool_passage, wiki_passages
from agent.llm.messages import count_tokens
from agent.writing.prompts import render_passages
from rag.library import Hit, View

_PAGES_FOUND = {"overview": 6, "gap": 3, "skill": 2}
_MOST_PASSAGES = 30


def gather(draft: Draft, view: View, budget: int) -> dict[int, Passage]:
    """As many as fit the token budget, by number. An admin's notes come first, since for a gap they
    may be the only place that has the answer. Blocking."""
    notes = [each for note in draft.notes for each in tool_passage("note", "Editor's note", note)]
    passages: dict[int, Passage] = {}
    for passage in [*reversed(notes), *wiki_passages(_hits(draft, view)[: 2 * _MOST_PASSAGES])]:
        number = len(passages) + 1
        cost = count_tokens(render_passages({number: passage})) + 1
        if cost <= budget and number <= _MOST_PASSAGES:
            passages[number] = passage
            budget -= cost
    return passages


def _hits(draft: Draft, view: View) -> list[Hit]:
    """The chunks that fit the subject best, then the rest of their pages, interleaved."""
    query = " ".join([draft.subject, *draft.notes[-1:]])
    found = [hit for hit in view.retrieve(query, k=20) if not is_draft_page(*_page(hit))]
    pages = draft.pages or list(dict.fromkeys(map(_page, found)))[: _PAGES_FOUND[draft.kind]]
    by_page = [
        [Hit(source, info, chunk) for chunk in view.chunks(source, path)]
        for source, path in pages
        if (info := view.info(source, path)) and not is_draft_page(source, path)
    ]
    best = [hit for hit in found if _page(hit) in pages][:6]
    rest: Iterable[Hit | None] = chain.from_iterable(zip_longest(*by_page))
    return list({(_page(hit), hit.chunk): hit for hit in chain(best, rest) if hit}.values())


def _page(hit: Hit) -> tuple[str, str]:
    return hit.source, hit.info.path
