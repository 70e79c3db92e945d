"""Browsing the pages that the caller may see."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from adapters.web.callers import ReaderView, User
from adapters.web.dependencies import DirectDep
from adapters.web.fields import Name
from adapters.web.page_links import PageLinks
from adapters.web.rendering import Element, Nodes, render
from agent.answer import SourcePicture
from bot.answering import browsing
from bot.answering.browsing import Listed, Listing, WikiMap
from bot.answering.suggestions import Suggestion, suggest
from bot.answering.view_cache import ViewCache
from rag.library import View
from rag.pages.page import Section

router = APIRouter(prefix="/api", tags=["Pages"])

_PART_CHARACTERS = 100_000


class RenderedBlock(BaseModel, title="Passage"):
    # A heading or a block of a page. Generated clients know it by this name in /openapi.json.
    __qualname__ = "Passage"

    section: str = Field(description="As in a source.")
    anchor: str = Field(description="Of its section.")
    markdown: str
    nodes: Nodes = Field(description="The Markdown as a tree.")
    pictures: list[SourcePicture] = Field(default=[], description="Those that follow it.")


class PagePart(Listed):
    passages: list[RenderedBlock] = Field(description="Its headings and blocks.")
    next: int | None = Field(description="Pass as `offset` for the rest of a long page.")
    neighbours: list[Listed] = Field(description="The pages that it links to or names.")


class Suggestions(BaseModel):
    suggestions: list[Suggestion]


@router.get("/pages")
async def list_pages(
    view: ReaderView,
    source: str | None = None,
    contains: Annotated[str, Query(description="In the title or the path.")] = "",
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 200,
) -> Listing:
    """List pages by source and folder."""
    return await asyncio.to_thread(
        browsing.list_pages, view, source=source, contains=contains, offset=offset, limit=limit
    )


@router.get("/page")
async def read_page(
    view: ReaderView,
    source: Name,
    path: Name,
    offset: Annotated[int, Query(ge=0)] = 0,
) -> PagePart:
    """A page as it was indexed."""
    return await asyncio.to_thread(_page_part, view, source, path, offset)


@router.get(
    "/picture",
    response_class=Response,
    responses={200: {"content": {"image/*": {"schema": {"type": "string", "format": "binary"}}}}},
)
async def read_picture(view: ReaderView, source: Name, path: Name, id: Name) -> Response:
    """A picture that a page shows, by the `id` that a source or a passage gives."""
    data, media_type = await asyncio.to_thread(browsing.read_picture, view, source, path, id)
    return Response(data, media_type=media_type)


@router.get("/map")
async def wiki_map(view: ReaderView, request: Request) -> WikiMap:
    """Pages grouped into topics, and the links between them."""
    cache: ViewCache = request.app.state.cache
    return await cache.get(browsing.draw_map, view)


@router.get("/suggestions")
async def suggestions(caller: User, direct: DirectDep, request: Request) -> Suggestions:
    """A few questions that the wiki answers."""
    cache: ViewCache = request.app.state.cache
    view = await direct.view(caller.user)
    return Suggestions(suggestions=await cache.get(suggest, view, caller.language))


def _page_part(view: View, source: str, path: str, offset: int) -> PagePart:
    page = browsing.read_page(view, source, path)
    pieces: list[tuple[Section, int | None]] = []
    for section in page.sections:
        pieces += [(section, None)] if section.headings else []
        pieces += [(section, number) for number in range(len(section.blocks))]
    links, passages, size = PageLinks(view, source, path), [], 0
    while offset < len(pieces) and size < _PART_CHARACTERS:
        passages.append(_rendered(*pieces[offset], links))
        offset, size = offset + 1, size + len(passages[-1].markdown)
    return PagePart(
        **dict(browsing.listed([(source, page.info)])[0]),
        passages=passages,
        next=offset if offset < len(pieces) else None,
        neighbours=browsing.listed(view.neighbours(source, path)),
    )


def _rendered(section: Section, block: int | None, links: PageLinks) -> RenderedBlock:
    """A block of the section, or its heading."""
    nodes: Nodes
    if block is None:
        level, heading = min(len(section.headings) + 1, 6), section.headings[-1]
        markdown, nodes = f"{'#' * level} {heading}", [Element(tag=f"h{level}", children=[heading])]
    else:
        markdown = section.blocks[block].markdown
        nodes = render(markdown)
        links.apply(nodes, (link for link in section.links if link.block == block))
    name = " > ".join(section.headings)
    # Without a heading, a section's first block also carries the pictures above it.
    places = {0} if block is None else {block + 1, *[0] * (not block and not section.headings)}
    pictures = [SourcePicture(**p.model_dump()) for p in section.pictures if p.block in places]
    return RenderedBlock(
        section=name, anchor=section.anchor, markdown=markdown, nodes=nodes, pictures=pictures
    )
