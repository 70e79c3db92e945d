"""Reading the wiki without a question: its pages, and a map of topics and links."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from bot.messaging.refusals import RefusedError
from rag.library import View
from rag.pages.page import Page, PageInfo, Status
from rag.parsing.pictures import media_type

_MOST_ON_MAP = 500


class Listed(BaseModel):
    source: str
    path: str
    title: str
    url: str | None
    modified_at: float | None
    status: Status | None = Field(default=None, description="If the page says so of itself.")


class Listing(BaseModel):
    pages: list[Listed]
    total: int = Field(description="How many match, on all pages of the listing.")


class MapTopic(BaseModel):
    name: str
    size: int = Field(description="All its pages, of which a large wiki's map shows a share.")
    pages: list[Listed]


class WikiMap(BaseModel):
    topics: list[MapTopic]
    links: list[tuple[int, int]] = Field(description="Pages, numbered through all the topics.")


def listed(pages: Sequence[tuple[str, PageInfo]]) -> list[Listed]:
    return [
        Listed(
            source=source,
            path=info.path,
            title=info.title,
            url=info.url,
            modified_at=info.modified_at,
            status=info.status,
        )
        for source, info in pages
    ]


def list_pages(
    view: View, *, source: str | None, contains: str, offset: int, limit: int
) -> Listing:
    """By source, then folder by folder. `contains` is looked for in titles and paths."""
    wanted = contains.casefold().strip()
    pages = [
        (name, info)
        for name, info in view.pages()
        if source in (None, name) and wanted in f"{info.title}\n{info.path}".casefold()
    ]
    pages.sort(key=lambda page: (page[0], page[1].path.split("/")[:-1], page[1].path))
    return Listing(pages=listed(pages[offset : offset + limit]), total=len(pages))


def read_page(view: View, source: str, path: str) -> Page:
    """Blocking. A page that may not be seen is refused just like one that does not exist."""
    if (page := view.page(source, path)) is None:
        raise RefusedError("gone")
    return page


def read_picture(view: View, source: str, path: str, picture_id: str) -> tuple[bytes, str]:
    """Blocking. The bytes and the media type, for those who may see the page that shows it."""
    if (data := view.picture(source, path, picture_id)) is None:
        raise RefusedError("gone")
    return data, media_type(data)


def draw_map(view: View) -> WikiMap:
    """Blocking. For a large wiki it takes only each topic's most typical pages."""
    from agent.curator.topics import topics

    infos = {(source, info.path): info for source, info in view.pages()}
    share = _MOST_ON_MAP / max(len(infos), _MOST_ON_MAP)
    numbers: dict[tuple[str, str], int] = {}
    drawn = []
    for topic in topics(view):
        keys = topic.pages[: max(1, round(len(topic.pages) * share))]
        numbers.update({key: len(numbers) + place for place, key in enumerate(keys)})
        pages = listed([(key[0], infos[key]) for key in keys])
        drawn.append(MapTopic(name=topic.name, size=len(topic.pages), pages=pages))
    links = {
        (min(number, other), max(number, other))
        for key, number in numbers.items()
        for source, info in view.neighbours(*key)
        if (other := numbers.get((source, info.path), number)) != number
    }
    return WikiMap(topics=drawn, links=sorted(links))
