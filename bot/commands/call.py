"""What a handler is given, and what it returns."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from bot.i18n import catalogue
from bot.messaging.messages import Address, Incoming, Post, Reply
from bot.services import Services
from rag.library import View


@dataclass(frozen=True)
class Call:
    services: Services
    incoming: Incoming
    address: Address  # where the reply goes
    argument: str
    language: str

    @property
    def user(self) -> str:
        return self.address.asker

    def say(self, key: str, /, **values: object) -> str:
        return catalogue.markdown(key, self.language, **values)

    async def view(self) -> View:
        """The wiki as the reply's destination may see it."""
        return await self.services.view(self.address)


Result = str | Reply | list[Post]


@dataclass(frozen=True)
class Action:
    """A handler may raise WikiBotError, whose message becomes the reply."""

    handle: Callable[[Call], Awaitable[Result]]
    admin: bool = False  # needs `admins`, and is logged
    private: bool = False  # the reply is for the caller alone
    needs_argument: bool = False
    charged: bool = False  # counts against the rate limit
    while_paused: bool = True
