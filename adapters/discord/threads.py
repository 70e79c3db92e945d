"""Opening and reading Discord threads."""

from contextlib import suppress
from textwrap import shorten

import discord

from adapters.discord import events
from adapters.incoming import MAX_THREAD_MESSAGES
from bot.messaging.messages import Incoming, ThreadMessage

_NAME_LENGTH = 50  # of 100 allowed, where an emoji counts twice
_ALREADY_HAS_THREAD = 160004


async def open_thread(client: discord.Client, question: Incoming) -> str:
    """Return the thread's id, which is that of the message it starts from."""
    name = shorten(question.text, _NAME_LENGTH, placeholder="…")
    if len(name) < 2:  # one long word, as a Chinese sentence is
        name = " ".join(question.text.split())[:_NAME_LENGTH] or "wiki"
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
    channel = client.get_partial_messageable(int(address.channel))
    messages = []
    if address.thread:
        thread = client.get_partial_messageable(int(address.thread))
        history = thread.history(limit=MAX_THREAD_MESSAGES, before=discord.Object(int(question.id)))
        messages = [message async for message in history]
    # A thread's starting message is in the parent channel, except in a forum.
    first = address.thread or address.details.get("quoted")
    if first and all(message.id != int(first) for message in messages):
        with suppress(discord.HTTPException):
            messages.append(await channel.fetch_message(int(first)))
    return [
        ThreadMessage(user=str(message.author.id), text=text)
        for message in sorted(messages, key=lambda message: message.id)
        if events.is_from_person(message)
        and str(message.id) != question.id
        and (text := events.plain_text(message, client.user.id))
    ]
