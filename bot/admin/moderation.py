"""What an admin can do to the wiki as the bot knows it, from chat or the console."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from bot.i18n import catalogue
from bot.messaging.messages import Reply
from bot.messaging.wording import short_hash
from bot.services import Services
from rag.library import View
from rag.pages.page import Page, PageInfo
from rag.sources.base import SkipPageError
from storage.admin import controls
from storage.conversations import turns
from storage.errors import WikiBotError
from storage.index import added_pages
from storage.queues import outbox


async def set_paused(services: Services, paused: bool) -> None:
    await services.database.call(controls.set_flag, "paused", float(paused))


async def request_reindex(services: Services, *, confirmed: bool = False) -> None:
    """Through the database, since another replica may be the one that indexes."""
    name = "reindex confirmed" if confirmed else "reindex"
    await services.database.call(controls.set_flag, name, time.time())


def pages_named(pages: Iterable[tuple[str, PageInfo]], name: str) -> list[tuple[str, PageInfo]]:
    """Pick pages by path, `source/path`, link or title."""
    wanted = unquote(name.strip("<> ")).casefold()

    def address(url: str) -> str:
        return url.partition("#")[0].rstrip("/")

    def fits(source: str, info: PageInfo) -> bool:
        names = map(str.casefold, [info.path, f"{source}/{info.path}", info.title])
        linked = info.url and address(unquote(info.url).casefold()) == address(wanted)
        return wanted in names or bool(linked)

    return [page for page in pages if fits(*page)]


def pages_to_hide(services: Services, name: str) -> list[tuple[str, PageInfo]]:
    """Blocking. The brake must reach a page that the admin could not read, and one that has left
    the wiki while its quotes still stand in chat."""
    view = services.view_for(services.whole_audience())
    return pages_named(view.pages(), name) or pages_named(_cited_and_gone(services, view), name)


def _cited_and_gone(services: Services, view: View) -> Iterator[tuple[str, PageInfo]]:
    for source, path in turns.citation_counts(services.database):
        if not view.info(source, path):
            quoting = turns.citing(services.database, source, path)
            cited = (each for turn in quoting for each in turn.answer["sources"])
            if found := next((each for each in cited if each["path"] == path), None):
                yield source, PageInfo(path=path, title=found["title"], url=found["url"])


async def hide(services: Services, source: str, path: str) -> int:
    """Hide a page, and retract the replies that quoted it or a draft made from it. Returns how
    many there are."""
    await services.database.call(controls.hide, source, path)
    added = await services.database.call(added_pages.everything)
    drafts = [(each.source, each.path) for each in added if [source, path] in each.rests_on]
    by_language = defaultdict(list)
    for page in [(source, path), *drafts]:
        for turn in await services.database.call(turns.citing, *page):
            by_language[turn.language].append(turn.id)
    retracted = 0
    for language, ids in by_language.items():
        reply = Reply(markdown=catalogue.text("withdrawn", language))
        retracted += await services.database.call(outbox.replace, ids, reply.model_dump())
    return retracted


async def add(services: Services, admin: str, url_or_note: str) -> PageInfo:
    try:
        page = await asyncio.to_thread(_page_from, services, url_or_note.strip())
    except SkipPageError as reason:
        raise WikiBotError(f"That cannot be added: {reason}.") from None
    stored = page.model_dump_json()
    await services.database.call(added_pages.add, page.info.path, stored, added_by=admin)
    await services.database.call(controls.set_flag, "reindex added", time.time())
    return page.info


def _page_from(services: Services, text: str) -> Page:
    from rag.parsing.markdown import parse_markdown
    from rag.sources.added import fetch_public_page

    if len(text.split()) == 1 and "://" in text:
        page = fetch_public_page(text.strip("<>"), services.config.limits)
        changes: dict[str, object] = {"path": f"web/{short_hash(text)}"}
    else:
        page = parse_markdown(text, path=f"notes/{short_hash(text)}.md")
        changes = {"modified_at": time.time()}
        if not text.startswith("# "):
            changes["title"] = f"Note: {' '.join(text.split()[:8])[:60]}"
    return page.model_copy(update={"info": page.info.model_copy(update=changes)})
