"""Listing the bot's Discord channels, and reading what people wrote in one."""

from collections.abc import Collection
from contextlib import suppress

import discord

from adapters.discord import api, events
from bot.messaging.messages import Address, PastMessage
from storage.errors import WikiBotError

_MOST_POSTS = 100  # of a forum, where each costs a call

Found = list[tuple[discord.Message, object]]  # each with its channel


def channels(client: discord.Client, allow: Collection[str]) -> dict[str, str]:
    """From the gateway's cache, which only the replica that listens has."""
    return {
        str(channel.id): channel.name
        for guild in client.guilds
        for channel in guild.channels
        if isinstance(channel, discord.TextChannel | discord.ForumChannel)
        if str(guild.id) in allow or str(channel.id) in allow
        if guild.me and channel.permissions_for(guild.me).view_channel
    }


async def read(
    client: discord.Client, address: Address, since: float, limit: int
) -> list[PastMessage]:
    assert client.user
    if not client.intents.message_content:
        raise WikiBotError(f"The Message Content intent is off. {api.INTENT_HINT}".rstrip("."))
    try:
        messages = await _messages(client, address, since, limit)
    except (discord.Forbidden, discord.NotFound) as error:
        raise WikiBotError(
            f"Discord replied {error.text}. Check the id, and that the bot has View Channel and "
            "Read Message History there"
        ) from error
    found = []
    for message, channel in messages:
        if incoming := await events.from_message(message, channel, client.user.id, None):
            has_thread = message.flags.has_thread or message.id == message.channel.id
            sent_at = message.created_at.timestamp()
            found.append(PastMessage(incoming=incoming, sent_at=sent_at, has_thread=has_thread))
    return found


async def _messages(client: discord.Client, address: Address, since: float, limit: int) -> Found:
    channel = await client.fetch_channel(int(address.thread or address.channel))
    if isinstance(channel, discord.Thread) and address.thread:
        return [(each, channel) async for each in channel.history(limit=limit, oldest_first=True)]
    if isinstance(channel, discord.ForumChannel):
        return await _posts(channel, since, min(limit, _MOST_POSTS))
    if not isinstance(channel, discord.TextChannel):
        raise WikiBotError("That is not a server's text channel or forum")
    found: Found = []
    async for message in channel.history(limit=limit):
        if message.created_at.timestamp() < since:
            break
        found.append((message, channel))
    return found


async def _posts(forum: discord.ForumChannel, since: float, limit: int) -> Found:
    """A post is a thread, and its first message has the thread's id."""
    threads = [each for each in await forum.guild.active_threads() if each.parent_id == forum.id]
    threads += [each async for each in forum.archived_threads(limit=limit)]
    found: Found = []
    for thread in sorted(threads, key=lambda each: -each.id)[:limit]:
        if discord.utils.snowflake_time(thread.id).timestamp() >= since:
            with suppress(discord.NotFound):  # its author has deleted it
                found.append((await thread.fetch_message(thread.id), thread))
    return found
