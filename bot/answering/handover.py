"""Passing a question on to the people in `helpers`."""

from bot.config.loading import LiveConfig
from bot.i18n import catalogue
from bot.messaging.messages import Address, Post, Reply, direct_address
from bot.messaging.platform import Platforms
from bot.messaging.posts import helpers_of, outbox_row
from bot.messaging.wording import blockquote
from storage.conversations.tables import Turn
from storage.database import Database
from storage.queues import outbox

_MOST_PEOPLE = 20  # of a large group, who each get a direct message


class Handover:
    def __init__(self, config: LiveConfig, database: Database, platforms: Platforms) -> None:
        self._config = config
        self._database = database
        self._platforms = platforms

    async def helpers(self, address: Address) -> list[str]:
        """Whom to mention in a channel, or to write to about a private conversation."""
        if address.private:
            return await self._people(address)
        return helpers_of(self._config.current, address)

    async def mention(self, turn: Turn, language: str) -> None:
        """Call the helpers to an answer in a channel. A second call for it does nothing."""
        address = Address.model_validate(turn.address)
        text = catalogue.text("person.called", language)
        post = Post(
            address=address, reply=Reply(markdown=text, notify=(*await self.helpers(address),))
        )
        await self._database.call(
            outbox.add, outbox_row(f"person {turn.id}", turn.conversation, post)
        )

    async def _people(self, asker: Address) -> list[str]:
        """Who would get a private question: the helpers on the asker's platform, or else on any."""
        for name in sorted(self._platforms, key=lambda name: name != asker.platform):
            place = asker if name == asker.platform else direct_address(f"{name}:")
            entries = helpers_of(self._config.current, place)
            found = [f"{name}:{u}" for e in entries for u in await self._platforms[name].people(e)]
            if others := [user for user in dict.fromkeys(found) if user != asker.asker]:
                return others[:_MOST_PEOPLE]
        return []

    async def pass_on(self, turn: Turn) -> bool:
        """Send a private turn's query to each helper, once. False if there is nobody."""
        asker = Address.model_validate(turn.address)
        people = await self._people(asker)
        for person in people:
            address = direct_address(person)
            # A mention gives the helper a name to click on.
            mention = (asker.user,) if address.platform == asker.platform else ()
            reply = Reply(
                markdown=request_text(turn.user, turn.query, turn.language), notify=mention
            )
            row = outbox_row(
                f"person {turn.id} {person}", person, Post(address=address, reply=reply)
            )
            await self._database.call(outbox.add, row)
        return bool(people)


def request_text(user: str, query: str, language: str) -> str:
    """All that a helper gets. The asker sees it first."""
    lines = [catalogue.markdown("person.request", language, user=user)]
    return "\n\n".join([*lines, *(f"“{catalogue.escape(q)}”" for q in query.splitlines())])


def preview(user: str, query: str, language: str) -> str:
    request = blockquote(request_text(user, query, language))
    return f"{catalogue.text('person.preview', language)}\n\n{request}"
