"""The Discord adapter against simcord, a third-party emulator."""

from contextlib import asynccontextmanager

import discord
import simcord

from adapters.discord.doctor import PERMISSIONS
from adapters.discord.platform import create
from bot.config.settings import DiscordSettings
from bot.messaging.messages import Button, Reply

LONG = "Tell @everyone, see https://w.example/a. " * 60


class Answerer:
    """Stands in for the bot, since simcord mistakes its idle workers for a hang."""

    def __init__(self, platform, allow):
        self.platform, self.allow = platform, allow
        self.received, self.earlier, self.posted = [], [], []

    async def conversation_of(self, platform, channel, message_id):
        return None

    async def receive(self, incoming):
        self.received.append(incoming)

    async def answer(self, markdown="Answer", **options):
        incoming = self.received[-1]
        assert await self.platform.refusal(incoming.address, self.allow) is None
        self.address = await self.platform.begin(incoming)
        self.earlier = [message.text for message in await self.platform.earlier(incoming)]
        reply = Reply(markdown=markdown, buttons=(Button(label="Good", action="up 1"),), **options)
        for part in self.platform.render(reply):
            self.posted.append(await self.platform.post(self.address, part))


@asynccontextmanager
async def simulated():
    platform = create(DiscordSettings(), {})
    async with simcord.run(platform.client) as env:
        guild = env.create_guild()
        env.bot_side = platform.client.receiver = Answerer(platform, [str(guild.id)])
        env.channel = guild.create_text_channel("general")
        env.ops = guild.create_role("ops")
        env.ana = guild.add_member(env.create_user("ana"), roles=[env.ops])
        env.mention = platform.client.user.mention
        await env.settle()
        yield env


async def test_a_mention_is_answered_in_a_thread_with_working_buttons():
    async with simulated() as world:
        bot = world.bot_side
        await world.ana.send(world.channel, f"{world.mention} where is the gate?")
        await bot.answer(LONG)
        [thread] = world.channel.threads
        first, last = [message for message in thread.history() if message.content]
        assert thread.name == "where is the gate?"
        assert first.flags.suppress_embeds and not first.mention_everyone

        await bot.platform.edit(
            bot.address, bot.posted[0], bot.platform.render(Reply(markdown=LONG))[1]
        )
        edited = next(message for message in thread.history() if message.id == first.id)
        assert edited.content == last.content
        assert edited.flags.suppress_embeds and not edited.mention_everyone

        pressed = await world.ana.click(last, label="Good")
        assert pressed.acknowledged and bot.received[-1].text == "up 1"
        await bot.answer("Thanks", brief=True)
        assert [message.ephemeral for message in pressed.followups] == [True]

        await world.ana.send(thread, "And the bikes?")
        await bot.answer()
        assert bot.received[-1].conversation == bot.received[0].conversation
        assert bot.earlier == ["where is the gate?"]


async def test_commands_roles_and_direct_messages():
    async with simulated() as world:
        bot = world.bot_side
        await bot.platform.register_commands()
        result = await world.ana.slash(world.channel, "wiki search", query="parking gate")
        assert result.deferred and result.ephemeral
        assert bot.received[-1].text == "search parking gate"
        await bot.answer()
        assert world.channel.history() == []
        assert [message.content for message in world.channel.history(viewer=world.ana)][
            -1
        ] == "Answer"

        assert await bot.platform.is_member(str(world.ana.id), str(world.ops.id))
        await world.ana.send_dm("Hello")
        await bot.answer()
        assert bot.address.reach == "direct"
        stranger = world.create_user("eve")
        await stranger.send_dm("Hello")
        assert await bot.platform.refusal(bot.received[-1].address, bot.allow) == str(stranger.id)


async def test_the_context_menu_asks_about_a_message():
    async with simulated() as world:
        bot = world.bot_side
        await bot.platform.register_commands()
        message = await world.ana.send(world.channel, "The VPN drops")
        result = await world.ana.context_menu(world.channel, "Ask the wiki", message)
        assert result.deferred and result.ephemeral
        assert bot.received[-1].context == ("The VPN drops",)


async def test_the_permissions_that_the_doctor_asks_for_are_enough():
    async with simulated() as world:
        allowed = discord.PermissionOverwrite.from_pair(PERMISSIONS, ~PERMISSIONS)
        channel = world.guild.create_text_channel(
            "strict", overwrites={world.guild.default_role: allowed}
        )
        await world.settle()
        await world.ana.send(channel, f"{world.mention} where?")
        await world.bot_side.answer()
        assert channel.threads[0].last_message.content == "Answer"
