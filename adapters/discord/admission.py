"""Which users and channels may receive wiki content in Discord."""

from collections.abc import Collection, Iterable

import discord

from adapters.incoming import any_true
from bot.messaging.messages import Address


async def refusal(client: discord.Client, address: Address, allow: Collection[str]) -> str | None:
    if address.reach == "direct":
        # Being in a server is having its @everyone role, whose id is the server's.
        memberships = (_has_role(client, guild, address.user, guild) for guild in _ids(allow))
        return None if address.user in allow or await any_true(memberships) else address.user
    if address.channel in allow:
        return None
    guild = address.details.get("guild") or await _guild_of(client, address.channel)
    return None if guild in allow else guild or address.channel


async def is_member(client: discord.Client, user: str, role: str, allow: Collection[str]) -> bool:
    if not role.isdecimal():
        return False
    guilds = [guild.id for guild in client.guilds if guild.get_role(int(role))]
    # A replica without a gateway connection has no cache.
    return await any_true(
        _has_role(client, guild, user, int(role))
        for guild in (guilds if client.guilds else _ids(allow))
    )


async def is_user(client: discord.Client, name: str) -> bool:
    """An id alone does not show whether it is a user's or a role's."""
    if not name.isdecimal():
        return False
    try:
        await client.http.get_user(name)
    except discord.NotFound:
        return False
    return True


async def _has_role(client: discord.Client, guild: int, user: str, role: int) -> bool:
    """Always calls the API: without the members intent, the cache is never updated."""
    try:
        member = await client.http.get_member(guild, user)
    except (discord.NotFound, discord.Forbidden):  # the user or the bot is not in it
        return False
    return role == guild or role in map(int, member["roles"])


async def _guild_of(client: discord.Client, channel_id: str) -> str:
    """For notifications, whose address comes from the config and has no server id."""
    channel = await client.http.get_channel(channel_id)
    return str(dict(channel).get("guild_id", ""))


def _ids(entries: Iterable[str]) -> list[int]:
    return [int(entry) for entry in entries if entry.isdecimal()]
