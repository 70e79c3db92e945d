"""The node for requests that are not questions: read on, try again, outline a page, list pages."""

import asyncio
from collections.abc import Sequence
from itertools import takewhile

from agent.answer import Answer, Source
from agent.conversation.readings import read_again
from agent.evidence.passage import as_source
from agent.nodes.state import State, Update
from agent.question import Form, Turn
from agent.quoting import overview
from agent.quoting.compose import quoted_answer
from agent.quoting.continuing import next_quotes
from agent.quoting.weighing import Band, choose_quotes, repeats
from rag.library import Hit

_LEAST_CHANCE = 0.04  # of a chunk that is offered in place of a rejected one
_RELATED_PAGES = 3


async def browse(state: State) -> Update:
    requests = {"more": _read_on, "wrong": _try_again, "outline": _outline, "pages": _list_pages}
    return await asyncio.to_thread(requests[state.question.meaning.kind], state)


def _read_on(state: State) -> Update:
    history = state.question.history
    if not (last := history[-1]).sources:
        return _reply("more", last.query, "", [])
    shown = [source for turn in history for source in turn.sources]
    quotes = next_quotes(last.sources[0], shown, state.view)
    return _reply("more" if quotes else "page_ends", last.query, *quoted_answer(quotes))


def _try_again(state: State) -> Update:
    """The next best chunks, never as a sure answer."""
    history, view = state.question.history, state.view
    shown = [source for turn in _same_query(history) for source in turn.sources]
    lines = [*history[-1].query.splitlines(), *state.question.meaning.text.splitlines()[:1]]
    reading = read_again(lines, view)

    def is_new(hit: Hit) -> bool:
        return not any(_is_from(hit, source) or repeats(hit, source.snippet) for source in shown)

    hits = list(filter(is_new, reading.hits))
    candidates = reading.among(hits, view).candidates(view)
    band: Band = "unsure" if candidates and candidates[0].chance >= _LEAST_CHANCE else "nothing"
    evidence = choose_quotes(reading.asked, candidates, hits, view, band)
    quotes = [quote for quote in evidence.quotes if is_new(quote.hit)]
    update = _reply("retry", history[-1].query, *quoted_answer(quotes))
    answer = update["answer"]
    if quotes:
        answer.status = "unsure"
        answer.confidence = min(evidence.confidence, max(0, view.settings.min_confidence - 0.01))
    else:
        answer.related = nearest_pages(
            [h for h in hits if all(h.info.path != s.path for s in shown)]
        )
    return update | {"hits": hits}


def _outline(state: State) -> Update:
    if not (place := page_to_outline(state)) or not (page := state.view.page(*place)):
        return {"detail": "No page has that name", "branch": "query"}
    return _reply("outline", page.info.title, *overview.outline(place[0], page))


def _list_pages(state: State) -> Update:
    topic = state.question.meaning.text
    if not (hits := overview.pages_about(topic, state.view)):
        return {"detail": "No page is plainly about that", "branch": "query"}
    return _reply("pages", topic, *overview.page_list(hits)) | {"hits": hits}


def page_to_outline(state: State) -> tuple[str, str] | None:
    """Blocking. The linked page, the named one, or the one last quoted."""
    message, history = state.question.meaning, state.question.history
    if message.page:
        return message.page.source, message.page.path
    if overview.names_something(message.text):
        hit = overview.named_page(message.text, state.view)
        return (hit.source, hit.info.path) if hit else None
    cited = next((turn.sources for turn in reversed(history) if turn.sources), ())
    return (cited[0].source, cited[0].path) if cited else None


def nearest_pages(hits: Sequence[Hit]) -> list[Source]:
    pages: dict[tuple[str, str], Hit] = {}
    for hit in hits:
        pages.setdefault((hit.source, hit.info.path), hit)
    return [as_source(hit) for hit in list(pages.values())[:_RELATED_PAGES]]


def _reply(form: Form, query: str, text: str, sources: list[Source]) -> Update:
    update: Update = {
        "form": form,
        "subject": query,
        "detail": "\n".join(f"[{source.n}] {source.title}" for source in sources) or "Nothing",
        "branch": "quotable" if sources else "no_answer",
    }
    if sources:
        return update | {
            "answer": Answer(answer=text, status="answered", confidence=1, sources=sources)
        }
    # Only a retry says something about the wiki's gaps.
    return update | {"answer": Answer(status="abstained" if form == "retry" else "smalltalk")}


def _same_query(history: Sequence[Turn]) -> list[Turn]:
    """The last question's turn and those that went on with it, newest first."""
    return list(takewhile(lambda turn: turn.query == history[-1].query, reversed(history)))


def _is_from(hit: Hit, source: Source) -> bool:
    own = as_source(hit)
    return (own.source, own.path, own.section) == (source.source, source.path, source.section)
