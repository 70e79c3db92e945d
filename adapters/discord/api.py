"""Logging in to Discord."""

from collections.abc import Mapping

import aiohttp
import discord
from discord.gateway import DiscordWebSocket
from discord.http import Route
from yarl import URL

from adapters.network import keep_out_of_logs, proxy_for, read_token
from bot.config.settings import DiscordSettings
from rag.sources.tls import tls_context
from storage.errors import ConfigError

_TOKEN_HINT = "Open Bot in the Developer Portal, press Reset Token and copy the new one."

INTENT_HINT = (
    "Only mentions, replies, direct messages and commands reach the bot. For follow-ups and help "
    "channels, turn on Message Content Intent under Bot in the Developer Portal, then restart."
)


class Client(discord.Client):
    def __init__(self, *, message_content: bool = False) -> None:
        # The SDK would warn that the libraries for voice are missing.
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
        super().__init__(
            intents=discord.Intents(guilds=True, messages=True, message_content=message_content),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            max_ratelimit_timeout=60,
            guild_ready_timeout=0.1,
        )


async def log_in(client: Client, settings: DiscordSettings, secrets: Mapping[str, str]) -> None:
    keep_out_of_logs("discord")
    token = read_token(secrets, "DISCORD_BOT_TOKEN", _TOKEN_HINT)
    # The SDK takes these only as class attributes.
    Route.BASE = (settings.api_url or "https://discord.com/api/v10").rstrip("/")
    DiscordWebSocket.DEFAULT_GATEWAY = URL(settings.gateway_url or "wss://gateway.discord.gg/")
    client.http.proxy = proxy_for(Route.BASE)
    client.http.connector = aiohttp.TCPConnector(limit=0, ssl=tls_context())
    try:
        await client.login(token)
    except discord.LoginFailure:
        raise token_refused() from None


def token_refused() -> ConfigError:
    return ConfigError(f"Discord refused DISCORD_BOT_TOKEN. {_TOKEN_HINT}")
