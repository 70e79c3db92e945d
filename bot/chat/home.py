"""What a person sees on opening the bot: their home page, and questions to start with."""

from contextlib import suppress

from bot.access import visibility
from bot.access.audiences import Access
from bot.access.pause import check_running
from bot.access.stored_answers import reread
from bot.access.views import Views
from bot.access.visibility import is_visible
from bot.answering.suggestions import suggest
from bot.answering.view_cache import ViewCache
from bot.commands.call import Call
from bot.commands.table import CommandTable
from bot.i18n import catalogue
from bot.messaging.messages import Address, HomeSection, Incoming
from bot.messaging.refusals import RefusedError
from bot.messaging.wording import bullets, day, excerpt, link
from rag.library import View
from storage.conversations import turns
from storage.conversations.tables import Turn
from storage.database import Database

_RECENT_READ = 50
_RECENT_SHOWN = 5


class Home:
    """Every address here is one person's direct address."""

    def __init__(
        self, database: Database, access: Access, views: Views, table: CommandTable
    ) -> None:
        self._database = database
        self._access = access
        self._views = views
        self._table = table
        self._cache = ViewCache()

    async def sections(self, address: Address, language: str) -> list[HomeSection]:
        """A refusal is shown too, since it must replace what the person could see before."""
        try:
            await self._access.admit(address)
        except RefusedError as refusal:
            return [_section("refused", language, refusal.wording(language))]
        names = ["recent", "help"]
        if await self._access.is_admin(address.asker):
            names = ["recent", "status", "gaps", "help"]
        return [
            _section(name, language, await self._markdown(name, address, language))
            for name in names
        ]

    async def suggestions(self, address: Address, language: str) -> list[str]:
        """Never empty, since they must replace those from pages that the person saw before."""
        found = []
        with suppress(RefusedError):
            await self._access.admit(address)
            await check_running(self._database)
            found = await self._cache.get(suggest, await self._views.of(address), language)
        return [each.question for each in found] or [catalogue.text("home.prompt", language)]

    async def _markdown(self, name: str, address: Address, language: str) -> str:
        try:
            if name == "recent":
                return await self._recent(address, language)
            # The other sections are the replies to the commands of the same name.
            incoming = Incoming(id="", address=address, conversation="", kind="command", text=name)
            reply = await self._table.commands[name].handle(Call(incoming, address, "", language))
        except RefusedError as refusal:
            return refusal.wording(language)
        if isinstance(reply, list):
            return "\n\n".join(post.reply.markdown for post in reply)
        return reply if isinstance(reply, str) else reply.markdown

    async def _recent(self, address: Address, language: str) -> str:
        await check_running(self._database)
        view = await self._views.of(address)
        latest: dict[str, Turn] = {}
        for turn in await self._database.call(turns.asked_by, address.asker, _RECENT_READ):
            if is_visible(visibility.of_question(turn), view):
                latest.setdefault(turn.question, turn)
        lines = [_line(turn, view, language) for turn in [*latest.values()][:_RECENT_SHOWN]]
        return bullets(lines) or catalogue.text("home.no_questions", language)


def _section(name: str, language: str, markdown: str) -> HomeSection:
    return HomeSection(title=catalogue.text(f"home.{name}", language), markdown=markdown)


def _line(turn: Turn, view: View, language: str) -> str:
    """Links and no quotes: the platform keeps the page until the person next opens it."""
    answer = reread(turn, view)
    outcome = ", ".join(dict.fromkeys(map(link, answer.sources[:2])))
    if answer.status == "unsure":
        outcome = catalogue.text("home.unsure", language, places=outcome)
    elif not outcome:
        outcome = catalogue.text(f"home.{answer.status}", language)
    return f"{catalogue.escape(excerpt(turn.question, 150))} · {day(turn.created_at)} · {outcome}"
