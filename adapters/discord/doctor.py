"""What `wikibot doctor` checks in Discord."""

from collections.abc import Mapping

import discord

from adapters.checking import failed_check
from adapters.discord import api
from bot.admin.checks import Check
from bot.config.settings import DiscordSettings

PERMISSIONS = discord.Permissions(
    view_channel=True,
    send_messages=True,
    send_messages_in_threads=True,
    create_public_threads=True,
    read_message_history=True,
)


async def check(settings: DiscordSettings, secrets: Mapping[str, str]) -> list[Check]:
    async with api.Client() as client:
        try:
            await api.log_in(client, settings, secrets)
        except Exception as error:
            return [failed_check("Discord token", error)]
        assert client.application
        checks = [
            Check("Discord token", True, f"Logged in as {client.user}."),
            _intent(client.application),
        ]
        if client.application.interactions_endpoint_url:
            hint = "Clear Interactions Endpoint URL under General Information in the portal."
            checks.append(Check("Discord commands", False, f"They go to another server. {hint}"))
        try:
            return checks + await _servers(client, settings.allow)
        except Exception as error:
            return [*checks, failed_check("Discord servers", error)]


def _intent(application: discord.AppInfo) -> Check:
    name, flags = "Discord Message Content intent", application.flags
    if flags.gateway_message_content or flags.gateway_message_content_limited:
        return Check(name, True, "It is on.")
    return Check(name, None, f"It is off. {api.INTENT_HINT}")


async def _servers(client: discord.Client, allow: list[str]) -> list[Check]:
    invitation = discord.utils.oauth_url(client.application_id or 0, permissions=PERMISSIONS)
    guilds = await client.http.get_guilds(limit=200, with_counts=False)
    if not guilds:
        return [
            Check("Discord servers", False, f"The bot is in no server. Invite it: {invitation}")
        ]
    checks = []
    for guild in guilds:
        name = f"Discord server {guild['name']}"
        granted = discord.Permissions(int(guild.get("permissions", 0)))
        missing = [flag for flag, needed in PERMISSIONS if needed and not getattr(granted, flag)]
        if str(guild["id"]) not in allow:
            hint = f"To answer there, add {guild['id']} to `discord.allow`."
            checks.append(Check(name, None, f"It is not allowed. {hint}"))
        elif missing and not granted.administrator:
            # Only a warning, since individual channels may grant what the server does not.
            hint = f"Grant that in its channels, or invite it again: {invitation}"
            checks.append(Check(name, None, f"The bot lacks {', '.join(missing)}. {hint}"))
        else:
            checks.append(Check(name, True, "It is allowed, and the bot has its permissions."))
    return checks
