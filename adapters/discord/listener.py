"""Discord's gateway connection."""

import asyncio

import discord
from tenacity import retry, stop_after_attempt, wait_exponential

from adapters.discord import api, events
from adapters.discord.catch_up import CatchUp
from adapters.incoming import should_handle_edit
from adapters.optional import OptionalCalls
from bot.messaging.messages import Incoming
from bot.messaging.platform import Receiver

_INTERACTIONS = (discord.InteractionType.application_command, discord.InteractionType.component)
_RECORD_TIMEOUT_SECONDS = 1  # Discord needs an acknowledgement within 3 seconds


class Listener(api.Client):
    """The SDK calls the `on_` methods, each in a task of its own."""

    receiver: Receiver

    def __init__(self, optional: OptionalCalls, *, message_content: bool) -> None:
        super().__init__(message_content=message_content)
        self._optional = optional
        self._acknowledging: dict[str, asyncio.Event] = {}
        self._catch_up = CatchUp(optional, self._on_missed)
        self.connected = False

    async def listen(self, receiver: Receiver) -> None:
        self.receiver = receiver
        try:
            await self.connect()
        except discord.ConnectionClosed as error:
            if error.code == 4004:
                raise api.token_refused() from None
            raise
        finally:
            self.connected = False
            # Cancelling leaves the socket and its heartbeat running.
            if self.ws is not None:
                await self.ws.close(code=1000)

    async def acknowledged(self, interaction: str) -> None:
        """Wait until the interaction is acknowledged; its token does not work before that."""
        if event := self._acknowledging.get(interaction):
            await event.wait()

    async def on_connect(self) -> None:
        self.connected = True
        self._catch_up.all_started.clear()

    async def on_guild_available(self, guild: discord.Guild) -> None:
        assert self.user
        self._catch_up.start(guild, self.user.id)

    async def on_ready(self) -> None:
        self._catch_up.all_started.set()

    async def on_resumed(self) -> None:
        self.connected = True

    async def on_disconnect(self) -> None:
        self.connected = False

    async def on_message(self, message: discord.Message) -> None:
        if message.guild:
            await self._catch_up.wait(message.channel)
        if incoming := await self._translate(message):
            await self._record(incoming)

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        # Pinning a message, or opening a thread on it, is reported as an edit too.
        message = event.message
        incoming = await self._translate(message) if message.edited_at else None
        if incoming and should_handle_edit(
            message.created_at.timestamp(), addressed=incoming.addressed
        ):
            await self._record(incoming)

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        if interaction.type not in _INTERACTIONS or str(interaction.id) in self._acknowledging:
            return
        self._acknowledging[str(interaction.id)] = acknowledged = asyncio.Event()
        recording = asyncio.create_task(self._record_interaction(interaction))
        try:
            # Discord never resends, so acknowledge in time even if recording has not finished.
            await asyncio.wait([recording], timeout=_RECORD_TIMEOUT_SECONDS)
            deferral = interaction.response.defer(ephemeral=interaction.guild_id is not None)
            await self._optional.attempt("acknowledge an interaction", deferral)
        finally:
            acknowledged.set()
            del self._acknowledging[str(interaction.id)]
        await recording

    async def _on_missed(self, message: discord.Message, bot_posted_since: bool) -> None:
        incoming = await self._translate(message)
        # Unaddressed messages older than the bot's last post would be mistaken for follow-ups.
        if incoming and (incoming.addressed or not bot_posted_since):
            await self._record(incoming)

    async def _translate(self, message: discord.Message) -> Incoming | None:
        assert self.user
        channel: object = message.channel
        if isinstance(channel, discord.PartialMessageable) and events.is_from_person(message):
            lookup = self.fetch_channel(channel.id)  # to learn the parent of a thread
            channel = await self._optional.attempt("look up a channel", lookup)
        return await events.from_message(message, channel, self.user.id, self.receiver)

    async def _record_interaction(self, interaction: discord.Interaction) -> None:
        await self._record(await events.from_interaction(interaction, self.receiver))

    @retry(stop=stop_after_attempt(8), wait=wait_exponential(0.25), reraise=True)
    async def _record(self, incoming: Incoming) -> None:
        await self.receiver.receive(incoming)
