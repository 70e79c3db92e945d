"""The steps of a question that need no language model."""

import asyncio
from dataclasses import replace

from langgraph.graph import END

from agent.answer import Answer, Source
from agent.conversation.followups import standalone_query
from agent.conversation.smalltalk import classify_smalltalk
from agent.evidence.passage import TOOL
from agent.evidence.weighing import weigh
from agent.nodes.state import State, Update
from agent.quoting.compose import as_source, quoted_answer
from agent.review.composer import Composer
from rag.library import Hit, View
from rag.text.words import words

_RELATED_PAGES = 3


async def contextualize(state: State) -> Update:
    question = state.question
    if kind := classify_smalltalk(question.text):
        return {
            "query": question.text,
            "smalltalk": kind,
            "detail": f"Small talk: {kind}",
            "next": END,
        }
    query = await asyncio.to_thread(standalone_query, question, state.view)
    return {"query": query, "detail": f"Query: {query}", "next": "retrieve"}


async def retrieve(state: State) -> Update:
    hits = await asyncio.to_thread(state.view.retrieve, state.query)
    return {
        "hits": hits,
        "warnings": ["keywords_only"] if state.view.keywords_only else [],
        "detail": "\n".join(map(_describe, hits)) or "No passage matches",
        "next": "grade",
    }


async def grade(state: State) -> Update:
    evidence = await asyncio.to_thread(
        weigh, state.query, state.hits, state.view, strict=state.question.strict
    )
    verdict = "enough to answer" if evidence.enough else "too thin to quote"
    return {
        "evidence": evidence,
        "detail": f"Confidence {evidence.confidence:.2f}: {verdict}",
        "next": "answer" if evidence.enough else "abstain",
    }


async def answer(state: State) -> Update:
    assert state.evidence
    text, sources = quoted_answer(state.evidence)
    confidence = state.evidence.confidence
    return {
        "answer": Answer(answer=text, status="answered", sources=sources, confidence=confidence),
        "detail": _describe_quotes(sources),
        "next": "review",
    }


async def quote(state: State) -> Update:
    """The quoted answer in place of a written one, after any sentences that are already sent."""
    assert state.evidence
    if state.question.approved_calls:
        return _tool_results(state)
    shown = state.draft.shown if state.draft else Composer()
    parts, sources = [shown.text] if shown.text else [], shown.sources
    for each in state.evidence.quotes if state.evidence.enough else ():
        text, [source] = quoted_answer(replace(state.evidence, quotes=(each,)))
        sources.append(source.model_copy(update={"n": len(sources) + 1}))
        parts.append(f"{text.removesuffix('[1]')}[{len(sources)}]")
    quoted = Answer(
        answer="\n\n".join(parts),
        status="answered",
        mode="generated" if shown.text else "quoted",
        confidence=state.evidence.confidence,
        review=state.answer.review if state.answer else None,
        sources=sources,
    )
    return {"answer": quoted, "detail": _describe_quotes(sources), "next": "review"}


async def review(state: State) -> Update:
    """Each quote must stand in its page as the audience may see it now."""
    assert state.answer
    sources = [source for source in state.answer.sources if not source.source.startswith(TOOL)]
    found = await asyncio.to_thread(lambda: [is_in_page(s, state.view) for s in sources])
    detail = "\n".join(
        f"[{source.n}] {'is' if is_there else 'is not'} in {source.path}"
        for source, is_there in zip(sources, found, strict=True)
    )
    if state.answer.sources and all(found):
        passed = state.answer.model_copy(update={"review": state.answer.review or "passed"})
        return {"answer": passed, "detail": detail, "next": END}
    return {
        "answer": Answer(status="abstained", review="failed"),
        "detail": detail,
        "next": "abstain",
    }


async def abstain(state: State) -> Update:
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
    return {"answer": abstention, "detail": f"Nearest pages: {nearest}", "next": END}


def _tool_results(state: State) -> Update:
    passages = list(state.research.passages.values())
    sources = [
        passage.source.model_copy(update={"n": n, "snippet": passage.markdown})
        for n, passage in enumerate(passages, 1)
    ]
    text = "\n\n".join(f"{source.snippet} [{source.n}]" for source in sources)
    return {
        "answer": Answer(answer=text, status="answered", confidence=1.0, sources=sources),
        "warnings": ["outside_wiki"],
        "detail": _describe_quotes(sources),
        "next": "review",
    }


def _describe_quotes(sources: list[Source]) -> str:
    return "\n".join(f"Quoted [{source.n}] {source.title}" for source in sources)


def is_in_page(source: Source, view: View) -> bool:
    """Blocking. Whether the source's quote stands in its page, word for word."""
    page = view.page(source.source, source.path)
    if page is None or not source.snippet.strip():
        return False
    text = f" {' '.join(words(page.info.title) + words(page.markdown))} "
    # A quote may leave out table rows, list items and, at an ellipsis, sentences.
    parts = (words(part) for part in source.snippet.replace("…", "\n").splitlines())
    return all(f" {' '.join(part)} " in text for part in parts if part)


def _describe(hit: Hit) -> str:
    place = " > ".join([hit.info.title, *hit.chunk.headings])
    return f"{hit.score:.2f} {place} ({hit.source}/{hit.info.path})"
