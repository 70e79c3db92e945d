"""Admin actions from chat or the console: pause, reindex, and hiding or adding a page."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from bot.access.views import Views
from bot.config.loading import LiveConfig
from bot.i18n import catalogue
from bot.messaging.messages import Reply
from bot.messaging.wording import short_hash
from rag.library import View
from rag.pages.page import Page, PageInfo
from rag.parsing.errors import SkipPageError
from rag.safety.masking import mask_page, mask_secrets
from storage.admin import controls
from storage.conversations import turns
from storage.database import Database
from storage.errors import WikiBotError
from storage.index import added_pages
from storage.queues import outbox


class Moderation:
    def __init__(self, config: LiveConfig, database: Database, views: Views) -> None:
        self._config = config
        self._database = database
        self._views = views

    async def set_paused(self, paused: bool) -> None:
        await self._database.call(controls.set_flag, "paused", float(paused))

    async def request_reindex(self, *, confirmed: bool = False) -> None:
        """Sets a flag in the database, since another replica may be the one that indexes."""
        name = "reindex confirmed" if confirmed else "reindex"
        await self._database.call(controls.set_flag, name, time.time())

    def pages_to_hide(self, name: str) -> list[tuple[str, PageInfo]]:
        """Blocking. Also finds a page that the admin may not read, and a deleted page whose quotes
        are still in chat."""
        view = self._views.for_audience(self._views.whole_audience())
        return pages_named(view.pages(), name) or pages_named(self._cited_but_deleted(view), name)

    async def hide(self, source: str, path: str) -> int:
        """Hide a page, and retract the replies that quoted it or a draft made from it. Returns how
        many there are."""
        await self._database.call(controls.hide, source, path)
        added = await self._database.call(added_pages.everything)
        drafts = [(each.source, each.path) for each in added if [source, path] in each.rests_on]
        by_language = defaultdict(list)
        for page in [(source, path), *drafts]:
            for turn in await self._database.call(turns.citing, *page):
                by_language[turn.language].append(turn.id)
        retracted = 0
        for language, ids in by_language.items():
            reply = Reply(markdown=catalogue.text("withdrawn", language))
            retracted += await self._database.call(outbox.replace, ids, reply.model_dump())
        return retracted

    async def hidden(self) -> list[tuple[str, str]]:
        return await self._database.call(controls.hidden)

    async def unhide(self, source: str, path: str) -> None:
        await self._database.call(controls.unhide, source, path)

    async def add(self, admin: str, url_or_note: str) -> PageInfo:
        try:
            page = await asyncio.to_thread(self._page_from, url_or_note.strip())
        except SkipPageError as reason:
            raise WikiBotError(f"That cannot be added: {reason}.") from None
        stored = page.model_dump_json()
        await self._database.call(added_pages.add, page.info.path, stored, added_by=admin)
        await self._database.call(controls.set_flag, "reindex added", time.time())
        return page.info

    def _cited_but_deleted(self, view: View) -> Iterator[tuple[str, PageInfo]]:
        for source, path in turns.citation_counts(self._database):
            if not view.info(source, path):
                quoting = turns.citing(self._database, source, path)
                cited = (each for turn in quoting for each in turn.answer["sources"])
                if found := next((each for each in cited if each["path"] == path), None):
                    yield source, PageInfo(path=path, title=found["title"], url=found["url"])

    def _page_from(self, text: str) -> Page:
        from rag.parsing.markdown import parse_markdown
        from rag.sources.added import fetch_public_page

        if len(text.split()) == 1 and "://" in text:
            page = fetch_public_page(text.strip("<>"), self._config.current.limits)
            changes: dict[str, object] = {"path": f"web/{short_hash(text)}"}
        else:
            # The path's hash and the title's first words must not give a secret away either.
            text = mask_secrets(text)
            page = parse_markdown(text, path=f"notes/{short_hash(text)}.md")
            changes = {"modified_at": time.time()}
            if not text.startswith("# "):
                changes["title"] = f"Note: {' '.join(text.split()[:8])[:60]}"
        return mask_page(page.model_copy(update={"info": page.info.model_copy(update=changes)}))


def pages_named(pages: Iterable[tuple[str, PageInfo]], name: str) -> list[tuple[str, PageInfo]]:
    """Pick pages by path, `source/path`, link or title."""
    wanted = unquote(name.strip("<> ")).casefold()

    def address(url: str) -> str:
        return url.partition("#")[0].rstrip("/")

    def matches(source: str, info: PageInfo) -> bool:
        names = map(str.casefold, [info.path, f"{source}/{info.path}", info.title])
        linked = info.url and address(unquote(info.url).casefold()) == address(wanted)
        return wanted in names or bool(linked)

    return [page for page in pages if matches(*page)]
