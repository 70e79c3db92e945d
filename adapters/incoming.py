"""Rules for incoming messages that apply to every chat platform."""

import asyncio
import re
import time
from collections.abc import Awaitable, Iterable
from typing import Literal

from bot.messaging.messages import Address, ThreadMessage
from bot.messaging.platform import Receiver

MAX_THREAD_MESSAGES = 30  # read as context when the bot is mentioned in a thread

_TYPED_COMMAND = re.compile(r"/wiki(?:\s+|$)", re.IGNORECASE)
_EDIT_WINDOW_SECONDS = 3600
_CONTEXT_PIECES = 5
_PIECE_CHARACTERS = 2000


def kind_and_text(text: str, *, addressed: bool) -> tuple[Literal["message", "command"], str]:
    """Read `@bot /wiki help` as a command, since Slack has no slash commands in threads."""
    # Drop the punctuation left by the mention in "@bot, where is...". ":wave:" keeps its colon.
    text = re.sub(r"^(?:[,，：]|:\s)", "", text.strip()).strip()
    if addressed and (command := _TYPED_COMMAND.match(text)):
        return "command", text[command.end() :]
    return "message", text


def join_lines(texts: Iterable[str | None]) -> str:
    return "\n".join(text.strip() for text in texts if text and text.strip())


def as_context(pieces: Iterable[str]) -> tuple[str, ...]:
    """Bound the text that comes with a message. The last pieces are the most meant."""
    kept = [text.strip()[:_PIECE_CHARACTERS] for text in pieces if text.strip()]
    return tuple(kept[-_CONTEXT_PIECES:])


def thread_messages(user: str, typed: str, other: Iterable[str] = ()) -> list[ThreadMessage]:
    """One earlier message. What its sender typed is kept apart, since only that can be approved."""
    found = [ThreadMessage(user=user, text=typed)] if typed else []
    return found + [ThreadMessage(user=user, text=text, typed=False) for text in as_context(other)]


def should_handle_edit(sent: float, *, addressed: bool) -> bool:
    """Whether to pass an edited message to the bot again.

    This lets a person add a forgotten mention. The bot's record of duplicates expires, so old
    messages are skipped: fixing a typo in an old question must not trigger a new answer.
    """
    return addressed and time.time() - sent < _EDIT_WINDOW_SECONDS


async def conversation_of_post(receiver: Receiver, address: Address, post: int) -> str | None:
    """Retries, since a quick reply to a bot's message can arrive before that message is stored."""
    for pause in (0, 0.05, 0.15, 0.3):
        await asyncio.sleep(pause)
        if known := await receiver.conversation_of(address.platform, address.channel, str(post)):
            return known
    return None


async def any_true(lookups: Iterable[Awaitable[bool]]) -> bool:
    """Run the look-ups concurrently. A failure is raised only if none of them returns True."""
    results = await asyncio.gather(*lookups, return_exceptions=True)
    if any(result is True for result in results):
        return True
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return False
