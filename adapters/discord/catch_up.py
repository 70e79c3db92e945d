"""A new gateway session is told nothing of what was said while the bot was away."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta

import discord

from adapters.optional import OptionalCalls

_WINDOW = timedelta(minutes=15)
_MOST_MESSAGES = 100
_LONGEST_HOLD = 5

Channel = discord.TextChannel | discord.Thread
# The second argument says that the bot has spoken in the channel since.
Handler = Callable[[discord.Message, bool], Awaitable[None]]


class CatchUp:
    """Reads recent history, and holds new messages back until what came before is handled."""

    def __init__(self, optional: OptionalCalls, handle: Handler) -> None:
        self._optional = optional
        self._handle = handle
        self._readings: dict[int, asyncio.Task[object]] = {}
        self.all_started = asyncio.Event()

    def start(self, guild: discord.Guild, me: int) -> None:
        since = discord.utils.time_snowflake(discord.utils.utcnow() - _WINDOW)
        channels: list[Channel] = [*guild.text_channels, *guild.threads]
        for channel in channels:
            if (channel.last_message_id or 0) > since:
                reading = self._read(channel, since, me)
                self._readings[channel.id] = self._optional.start("catch up", reading, seconds=120)

    async def wait(self, channel: object) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_HOLD):
                await self.all_started.wait()
                # The question that a thread was opened on stands in its parent.
                for name in ("parent_id", "id"):
                    await self._finished(getattr(channel, name, 0))

    async def _finished(self, channel: int) -> None:
        if (reading := self._readings.get(channel)) and not reading.done():
            await asyncio.wait([reading])

    async def _read(self, channel: Channel, since: int, me: int) -> None:
        try:
            history = [message async for message in channel.history(limit=_MOST_MESSAGES)]
        except discord.Forbidden:
            return
        await self._finished(getattr(channel, "parent_id", 0))
        spoke = max((message.id for message in history if message.author.id == me), default=0)
        for message in reversed(history):
            if message.id > since:
                await self._handle(message, message.id < spoke)
