"""Rules for incoming messages that hold on every chat platform."""

import asyncio
import re
import time
from collections.abc import Awaitable, Iterable
from typing import Literal

from bot.messaging.messages import Address
from bot.messaging.platform import Receiver

EARLIER_MESSAGES = 30  # how much of a thread is read when the bot is called into it

_TYPED_COMMAND = re.compile(r"/wiki(?:\s+|$)", re.IGNORECASE)
_EDIT_WINDOW = 3600


def kind_and_text(text: str, *, addressed: bool) -> tuple[Literal["message", "command"], str]:
    """Read `@bot /wiki help` as a command, since Slack has no slash commands in threads."""
    # What is left of "@bot, where is..." once the mention is gone. ":wave:" keeps its colon.
    text = re.sub(r"^(?:[,，：]|:\s)", "", text.strip()).strip()
    if addressed and (command := _TYPED_COMMAND.match(text)):
        return "command", text[command.end() :]
    return "message", text


def edit_counts(sent: float, *, addressed: bool) -> bool:
    """Tell whether an edited message is handed to the bot again.

    That lets a person add a mention that they forgot. The bot drops what it has seen, but it does
    not remember for ever, so mending a typo in an old question must not bring a new answer.
    """
    return addressed and time.time() - sent < _EDIT_WINDOW


async def conversation_of_post(receiver: Receiver, address: Address, post: int) -> str | None:
    """A quick reply to one of the bot's messages can arrive before that message is recorded."""
    for pause in (0, 0.05, 0.15, 0.3):
        await asyncio.sleep(pause)
        if known := await receiver.conversation_of(address.platform, address.channel, str(post)):
            return known
    return None


async def any_holds(lookups: Iterable[Awaitable[bool]]) -> bool:
    """A look-up that fails is raised, unless another one makes it beside the point."""
    results = await asyncio.gather(*lookups, return_exceptions=True)
    if any(result is True for result in results):
        return True
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return False
