"""The tools that search, read and list the wiki, and follow its links."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol

from agent.evidence.passage import Passage
from agent.evidence.screened import covers, screened, wiki_passages
from agent.quoting.units import as_passage, whole_and_bare
from agent.tools.tool import Arguments, Context, Result, Tool, ToolError, text_parameter
from rag.library import Hit, View
from rag.pages.page import PageInfo
from rag.safety.screening import is_suspicious
from rag.search.bm25 import rank_texts
from rag.text.terms import fold, terms

_MAX_PASSAGES = 4
_MAX_LISTED_PAGES = 30
_MAX_LISTED_SECTIONS = 8
_SEARCH_DEPTH = 40
_GUESS_SHARE = 0.4  # a search may miss, so it must not push out the best of the first passages
_LONGEST_ARGUMENT = 400
_PAGE_PARAMETERS = {
    "type": "object",
    "properties": {
        "path": {"type": "string"},
        "section": {"type": "string"},
        "start": {"type": "integer"},
    },
    "required": ["path"],
}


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
            text = arguments.get(parameter, "").strip()[:_LONGEST_ARGUMENT]
            return await asyncio.to_thread(run, text, context)

        return Tool(name, description, text_parameter(parameter, required=required), run_in_thread)

    return [
        tool("wiki_search", "Search the wiki in other words.", "query", _search),
        Tool(
            "wiki_get_page",
            "Read a page by path or title, from its top or a section.",
            _PAGE_PARAMETERS,
            lambda arguments, context: asyncio.to_thread(_get_page, arguments, context),
        ),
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
    """The best passages that the model has not got yet."""
    hits = [hit for hit in context.view.retrieve(query, k=_SEARCH_DEPTH) if hit.chunk.blocks]
    found: list[Passage] = []
    for hit in hits:
        for passage in screened([as_passage(whole_and_bare(hit, context.view)[0])]):
            if not any(covers(each, passage) for each in [*context.passages, *found]):
                found.append(passage)
        if len(found) == _MAX_PASSAGES:
            break
    if hits and not found:
        return Result("Nothing new: you have every passage that matches.")
    return Result(passages=found[: context.fitting(found, _GUESS_SHARE)])


def _get_page(arguments: Arguments, context: Context) -> Result:
    """As many parts as fit, in the page's order, and a note on the others."""
    if not (page := _find_page(arguments["path"].strip(), context.view)):
        raise ToolError("There is no such page. Use wiki_search or wiki_list.")
    source, info = page
    chunks = context.view.chunks(source, info.path)
    parts = wiki_passages(Hit(source, info, chunk) for chunk in chunks)
    if not parts:
        return Result("The page has no text that can be shown.")
    first = _first_part(parts, arguments.get("section", ""), arguments.get("start"))
    end = first + context.fitting(parts[first:], 1)
    notes = [f"Parts {first + 1} to {end} of {len(parts)}, in order."]
    if parts[end:]:
        notes.append(f"Left out after them (go on with start={end + 1}): {_sections(parts[end:])}")
    if first:
        notes.append(f"Left out before them: {_sections(parts[:first])}")
    return Result("\n".join(notes), parts[first:end], [(source, info.path)])


def _first_part(parts: Sequence[Passage], section: str, start: float | None) -> int:
    if start:
        if not 1 <= start <= len(parts):
            raise ToolError(f"start must be from 1 to {len(parts)}.")
        return int(start) - 1
    wanted = fold(section).strip()
    named = [n for n, part in enumerate(parts) if wanted in fold(part.source.section)]
    exact = [n for n in named if wanted in fold(parts[n].source.section).split(" > ")]
    if not named:
        raise ToolError(f"There is no such section. The page has: {_sections(parts)}")
    return (exact or named)[0] if wanted else 0


def _sections(parts: Sequence[Passage]) -> str:
    headings = (part.source.section.rpartition(" > ")[2] or part.source.title for part in parts)
    names = list(dict.fromkeys(heading[:40] for heading in headings))
    more = len(names) - _MAX_LISTED_SECTIONS
    return "; ".join([*names[:_MAX_LISTED_SECTIONS], *([f"{more} more"] if more > 0 else [])])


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
        hits += _best_chunk(each, context)
    listing = _listing(linked)
    lines = [*(line for line in lines if not is_suspicious(line)), "Linked pages:", listing.note]
    pages = [*listing.pages, *map(_page_key, hits)]
    passages = wiki_passages(hits)
    return Result("\n".join(lines), passages[: context.fitting(passages, _GUESS_SHARE)], pages)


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


def _best_chunk(page: tuple[str, PageInfo], context: Context) -> list[Hit]:
    """The page's chunk that matches the question best, if it has any."""
    source, info = page
    chunks = context.view.chunks(source, info.path)
    texts = [chunk.embedding_text("") for chunk in chunks]
    ranked = rank_texts(terms(context.question.text), texts, context.view.rarity)
    return [Hit(source, info, chunks[n]) for n in ranked[:1]]


def _page_key(hit: Hit) -> tuple[str, str]:
    return hit.source, hit.info.path
