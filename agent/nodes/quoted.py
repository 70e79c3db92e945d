"""The nodes that answer by quoting the wiki, with no language model."""

import asyncio

from agent.answer import Answer, Source
from agent.conversation.followups import standalone_query
from agent.conversation.smalltalk import classify_smalltalk
from agent.evidence.passage import TOOL, as_source
from agent.nodes.state import State, Update
from agent.quoting.compose import quoted_answer
from agent.quoting.weighing import weigh
from rag.library import Hit, View
from rag.text.words import words

_RELATED_PAGES = 3
_VERDICTS = {
    "sure": "enough to answer",
    "unsure": "close, but not sure",
    "nothing": "too thin to quote",
}


async def contextualize(state: State) -> Update:
    """Recognise small talk, or turn the message into a query that needs no history."""
    question = state.question
    if kind := classify_smalltalk(question.text):
        return {
            "query": question.text,
            "smalltalk": kind,
            "detail": f"Small talk: {kind}",
            "branch": "smalltalk",
        }
    query = await asyncio.to_thread(standalone_query, question, state.view)
    return {"query": query, "detail": f"Query: {query}", "branch": "query"}


async def retrieve(state: State) -> Update:
    hits = await asyncio.to_thread(state.view.retrieve, state.query)
    return {
        "hits": hits,
        "warnings": ["keywords_only"] if state.view.keywords_only else [],
        "detail": "\n".join(map(_describe_hit, hits)) or "No passage matches",
    }


async def grade(state: State) -> Update:
    """Choose what to quote, and decide whether it answers the question."""
    evidence = await asyncio.to_thread(
        weigh, state.query, state.hits, state.view, strict=state.question.strict
    )
    return {
        "evidence": evidence,
        "detail": f"Confidence {evidence.confidence:.2f}: {_VERDICTS[evidence.band]}",
        "branch": "quotable" if evidence.quotes else "thin",
    }


async def answer(state: State) -> Update:
    """Quote what `grade` chose, as a sure or an unsure answer."""
    evidence = state.evidence
    assert evidence
    text, sources = quoted_answer(evidence.quotes)
    quoted = Answer(
        answer=text,
        status="answered" if evidence.enough else "unsure",
        confidence=evidence.confidence,
        review=state.answer.review if state.answer else None,
        sources=sources,
    )
    warnings = ["varies"] if evidence.varies else []
    return {"answer": quoted, "warnings": warnings, "detail": describe_quotes(sources)}


async def check_quotes(state: State) -> Update:
    """Check that each quote is in its page, and that the audience may still see the page."""
    assert state.answer
    sources = [source for source in state.answer.sources if not source.source.startswith(TOOL)]
    found = await asyncio.to_thread(lambda: [_is_in_page(s, state.view) for s in sources])
    detail = "\n".join(
        f"[{source.n}] {'is' if is_there else 'is not'} in {source.path}"
        for source, is_there in zip(sources, found, strict=True)
    )
    if state.answer.sources and all(found):
        passed = state.answer.model_copy(update={"review": state.answer.review or "passed"})
        return {"answer": passed, "detail": detail, "branch": "passed"}
    failed = Answer(status="abstained", review="failed")
    return {"answer": failed, "detail": detail, "branch": "failed"}


async def abstain(state: State) -> Update:
    """Give no answer, and list the nearest pages."""
    pages: dict[tuple[str, str], Hit] = {}
    for hit in state.hits:
        pages.setdefault((hit.source, hit.info.path), hit)
    related = [as_source(hit) for hit in list(pages.values())[:_RELATED_PAGES]]
    abstention = Answer(
        status="abstained",
        confidence=state.evidence.confidence if state.evidence else 0.0,
        review=state.answer.review if state.answer else None,
        related=related,
    )
    nearest = ", ".join(source.title for source in related) or "none"
    return {"answer": abstention, "detail": f"Nearest pages: {nearest}"}


def describe_quotes(sources: list[Source]) -> str:
    return "\n".join(f"Quoted [{source.n}] {source.title}" for source in sources)


def _describe_hit(hit: Hit) -> str:
    place = " > ".join([hit.info.title, *hit.chunk.headings])
    return f"{hit.score:.2f} {place} ({hit.source}/{hit.info.path})"


def _is_in_page(source: Source, view: View) -> bool:
    """Blocking. Whether the source's snippet is in its page, word for word."""
    page = view.page(source.source, source.path)
    if page is None or not source.snippet.strip():
        return False
    text = f" {' '.join(words(page.info.title) + words(page.markdown))} "
    # A quote may leave out table rows, list items and, at an ellipsis, sentences.
    parts = (words(part) for part in source.snippet.replace("…", "\n").splitlines())
    return all(f" {' '.join(part)} " in text for part in parts if part)
