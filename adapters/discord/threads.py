"""Opening and reading Discord threads."""

from contextlib import suppress
from textwrap import shorten

import discord

from adapters.discord import events, reading
from adapters.incoming import MAX_THREAD_MESSAGES, thread_messages
from bot.messaging.messages import Address, Incoming, ThreadMessage

_NAME_LENGTH = 50  # of 100 allowed, where an emoji counts twice
_ALREADY_HAS_THREAD = 160004


async def open_thread(client: discord.Client, question: Incoming) -> str:
    """Return the thread's id, which is that of the message it starts from."""
    asked = question.text or "".join(question.context[-1:])
    name = shorten(asked, _NAME_LENGTH, placeholder="…")
    if len(name) < 2:  # one long word, as a Chinese sentence is
        name = " ".join(asked.split())[:_NAME_LENGTH] or "wiki"
    try:
        thread = await client.http.start_thread_with_message(
            question.address.channel, question.id, name=name, auto_archive_duration=1440
        )
    except discord.HTTPException as error:
        if error.code != _ALREADY_HAS_THREAD:
            raise
        return question.id
    return str(thread["id"])


async def read_before(client: discord.Client, question: Incoming) -> list[ThreadMessage]:
    assert client.user
    address = question.address
    messages, forum_post = [], None
    if address.thread:
        thread = client.get_partial_messageable(int(address.thread))
        history = thread.history(limit=MAX_THREAD_MESSAGES, before=discord.Object(int(question.id)))
        messages = [message async for message in history]
    first = address.thread or address.details.get("quoted")
    if first and all(message.id != int(first) for message in messages):
        messages += await _first_message(client, address, int(first))
    if opening := next((each for each in messages if each.id == each.channel.id), None):
        forum_post = client.get_channel(opening.id) or await client.fetch_channel(opening.id)
    return [
        each
        for message in sorted(messages, key=lambda message: message.id)
        if str(message.id) != question.id
        for each in _read(message, client.user.id, forum_post)
    ]


async def _first_message(
    client: discord.Client, address: Address, message_id: int
) -> list[discord.Message]:
    """A thread's starting message is in the parent channel, except in a forum."""
    for place in filter(None, (address.channel, address.thread)):
        with suppress(discord.HTTPException):
            return [await client.get_partial_messageable(int(place)).fetch_message(message_id)]
    return []


def _read(message: discord.Message, bot_id: int, forum_post: object) -> list[ThreadMessage]:
    user = str(message.author.id)
    if events.is_from_person(message):
        typed = reading.with_title(reading.plain_text(message, bot_id), message, forum_post)
        return thread_messages(user, typed, reading.extras_of(message))
    if message.author.id == bot_id or message.is_system():
        return []
    return thread_messages(user, "", [reading.whole_text(message, bot_id, forum_post)])
