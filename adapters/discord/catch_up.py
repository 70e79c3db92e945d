"""Reads the messages sent while the bot was offline, which a new gateway session omits."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta

import discord

from adapters.optional import OptionalCalls

_WINDOW = timedelta(minutes=15)
_MAX_MESSAGES = 100
_MAX_WAIT_SECONDS = 5

Channel = discord.TextChannel | discord.Thread
# The second argument is True if the bot has posted in the channel after that message.
Handler = Callable[[discord.Message, bool], Awaitable[None]]


class CatchUp:
    """Reads recent history, and delays new messages until the missed ones are handled."""

    def __init__(self, optional: OptionalCalls, handle: Handler) -> None:
        self._optional = optional
        self._handle = handle
        self._tasks: dict[int, asyncio.Task[object]] = {}
        self.all_started = asyncio.Event()

    def start(self, guild: discord.Guild, bot_id: int) -> None:
        since = discord.utils.time_snowflake(discord.utils.utcnow() - _WINDOW)
        channels: list[Channel] = [*guild.text_channels, *guild.threads]
        for channel in channels:
            if (channel.last_message_id or 0) > since:
                reading = self._read(channel, since, bot_id)
                self._tasks[channel.id] = self._optional.start("catch up", reading, seconds=120)

    async def wait(self, channel: object) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_MAX_WAIT_SECONDS):
                await self.all_started.wait()
                # A thread's starting message is in the parent channel.
                for name in ("parent_id", "id"):
                    await self._wait_for_channel(getattr(channel, name, 0))

    async def _wait_for_channel(self, channel: int) -> None:
        if (reading := self._tasks.get(channel)) and not reading.done():
            await asyncio.wait([reading])

    async def _read(self, channel: Channel, since: int, bot_id: int) -> None:
        try:
            history = [message async for message in channel.history(limit=_MAX_MESSAGES)]
        except discord.Forbidden:
            return
        await self._wait_for_channel(getattr(channel, "parent_id", 0))
        last_bot_post = max(
            (message.id for message in history if message.author.id == bot_id), default=0
        )
        for message in reversed(history):
            if message.id > since:
                await self._handle(message, message.id < last_bot_post)
