"""What a handler is given, and what it returns."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from bot.i18n import catalogue
from bot.messaging.messages import Address, Incoming, Post, Reply


@dataclass(frozen=True)
class Call:
    incoming: Incoming
    address: Address  # where the reply goes
    argument: str
    language: str

    @property
    def user(self) -> str:
        return self.address.asker

    def say(self, key: str, /, **values: object) -> str:
        return catalogue.markdown(key, self.language, **values)


Result = str | Reply | list[Post]


@dataclass(frozen=True)
class Action:
    """A handler, with its collaborators bound, and the conditions for running it. It may raise
    WikiBotError, whose message becomes the reply."""

    handle: Callable[[Call], Awaitable[Result]]
    admin: bool = False  # needs `admins`, and is logged
    editors: bool = False  # with `admin`: `editors` may run it too
    private: bool = False  # the reply is for the caller alone
    charged: bool = False  # counts against the rate limit
    while_paused: bool = True
