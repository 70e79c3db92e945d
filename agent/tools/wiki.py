"""The tools that search, read and list the wiki, and follow its links."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol

from agent.evidence.candidates import rank_candidates
from agent.evidence.screened import wiki_passages
from agent.evidence.signals import Asked
from agent.tools.tool import Arguments, Context, Result, Tool, ToolError, text_parameter
from rag.library import Hit, View
from rag.pages.page import PageInfo
from rag.safety.screening import is_suspicious
from rag.search.bm25 import rank_texts
from rag.text.terms import fold, terms

_MAX_PASSAGES = 4
_MAX_LISTED_PAGES = 30


class Relation(Protocol):
    """A fact that the curator extracted, such as "Travel needs gateway"."""

    @property
    def subject(self) -> str: ...

    @property
    def type(self) -> str: ...

    @property
    def object(self) -> str: ...

    @property
    def hit(self) -> Hit:
        """The passage that states it."""


Relations = Callable[[View, str], Sequence[Relation]]


def wiki_tools(relations: Relations | None) -> list[Tool]:
    def tool(
        name: str,
        description: str,
        parameter: str,
        run: Callable[[str, Context], Result],
        *,
        required: bool = True,
    ) -> Tool:
        async def run_in_thread(arguments: Arguments, context: Context) -> Result:
            return await asyncio.to_thread(run, arguments.get(parameter, "").strip(), context)

        return Tool(name, description, text_parameter(parameter, required=required), run_in_thread)

    return [
        tool("wiki_search", "Search the wiki in other words.", "query", _search),
        tool("wiki_get_page", "Read a page, by path or title.", "path", _get_page),
        tool(
            "wiki_list",
            "List pages whose path or title holds a text.",
            "filter",
            _list,
            required=False,
        ),
        tool(
            "graph_search",
            "Find what a page or name is linked to.",
            "name",
            partial(_graph_search, relations),
        ),
    ]


def _search(query: str, context: Context) -> Result:
    hits = context.view.retrieve(query)
    ranked = rank_candidates(Asked.read(query, context.view), hits, context.view)
    quoted = [each.hit for each in ranked if each.chance >= context.view.settings.min_confidence]
    return Result(
        passages=wiki_passages(hits[:_MAX_PASSAGES]), vouched=[_page_key(hit) for hit in quoted]
    )


def _get_page(name: str, context: Context) -> Result:
    if not (page := _find_page(name, context.view)):
        raise ToolError("There is no such page. Use wiki_search or wiki_list.")
    hits = _best_chunks(page, context, 2 * _MAX_PASSAGES)
    return Result(passages=wiki_passages(hits))


def _list(text: str, context: Context) -> Result:
    wanted = fold(text)
    pages = [p for p in context.view.pages() if wanted in fold(f"{p[1].path}\n{p[1].title}")]
    return _listing(pages)


def _graph_search(relations: Relations | None, name: str, context: Context) -> Result:
    view = context.view
    stated = relations(view, name)[:_MAX_PASSAGES] if relations else []
    hits = [relation.hit for relation in stated]
    lines = [f"{each.subject} {each.type} {each.object}"[:200] for each in stated]
    page = _find_page(name, view) or next(
        ((h.source, h.info) for h in view.search(name, k=1, rerank=False)), None
    )
    linked = view.neighbours(page[0], page[1].path) if page else []
    for each in [page, *linked[: _MAX_PASSAGES - 1]] if page else []:
        hits += _best_chunks(each, context, 1)
    listing = _listing(linked)
    lines = [*(line for line in lines if not is_suspicious(line)), "Linked pages:", listing.note]
    pages = [*listing.pages, *map(_page_key, hits)]
    return Result("\n".join(lines), wiki_passages(hits), pages)


def _listing(pages: Sequence[tuple[str, PageInfo]]) -> Result:
    lines = {
        (source, info.path): f"{source}/{info.path}: {info.title}"[:200]
        for source, info in pages[:_MAX_LISTED_PAGES]
    }
    note = "\n".join(line for line in lines.values() if not is_suspicious(line)) or "None."
    omitted = len(pages) - _MAX_LISTED_PAGES
    more = f"\n{omitted} more; narrow the filter." if omitted > 0 else ""
    return Result(note + more, pages=list(lines))


def _find_page(name: str, view: View) -> tuple[str, PageInfo] | None:
    wanted = fold(name).strip("/")
    for source, info in view.pages():
        names = (f"{source}/{info.path}", info.path, info.title, *info.aliases)
        if any(wanted in (fold(each), fold(each).removesuffix(".md")) for each in names):
            return source, info
    return None


def _best_chunks(page: tuple[str, PageInfo], context: Context, count: int) -> list[Hit]:
    """The page's chunks that match the question best."""
    source, info = page
    chunks = context.view.chunks(source, info.path)
    texts = [chunk.embedding_text("") for chunk in chunks]
    ranked = rank_texts(terms(context.question.text), texts, context.view.rarity)
    return [Hit(source, info, chunks[n]) for n in ranked[:count]]


def _page_key(hit: Hit) -> tuple[str, str]:
    return hit.source, hit.info.path
