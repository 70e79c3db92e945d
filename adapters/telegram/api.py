"""Telegram's Bot API: the client, and its errors with the token masked."""

import asyncio
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from telegram import Bot
from telegram.error import InvalidToken, TelegramError
from telegram.request import HTTPXRequest

from adapters.network import keep_out_of_logs, proxy_for, read_token
from bot.config.settings import TelegramSettings
from bot.messaging.messages import Address
from rag.sources.tls import tls_context
from storage.errors import ConfigError

_TOKEN_HINT = "Send /token to @BotFather and copy the whole value, such as 123456:ABC..."
_MAX_WAIT_SECONDS = 65  # a group's limit is per minute
_MAX_ATTEMPTS = 6


class _Request(HTTPXRequest):
    """Retries after a 429, and masks the token (part of every URL) in errors."""

    def __init__(self, url: str, token: str) -> None:
        self._secret = token.rpartition(":")[2]
        options = {"verify": tls_context(), "trust_env": False}
        super().__init__(proxy=proxy_for(url), read_timeout=20, httpx_kwargs=options)

    async def do_request(self, *arguments: Any, **options: Any) -> tuple[int, bytes]:
        waited = 0.0
        for _ in range(_MAX_ATTEMPTS):
            try:
                status, body = await super().do_request(*arguments, **options)
            except TelegramError as error:
                raise type(error)(error.message.replace(self._secret, "***")) from None
            if status != HTTPStatus.TOO_MANY_REQUESTS:
                break
            pause = self.parse_json_payload(body).get("parameters", {}).get("retry_after", 1)
            if (waited := waited + pause) > _MAX_WAIT_SECONDS:
                break
            await asyncio.sleep(pause)
        # A proxy's error page may quote the URL.
        return status, body if status == 200 else body.replace(self._secret.encode(), b"***")


def new_client(settings: TelegramSettings, secrets: Mapping[str, str]) -> Bot:
    keep_out_of_logs("telegram", "httpx", "httpcore")
    token = read_token(secrets, "TELEGRAM_BOT_TOKEN", _TOKEN_HINT)
    url = settings.api_url or "https://api.telegram.org/bot"
    request = _Request(url, token)
    return Bot(token, base_url=url, request=request, get_updates_request=request)


async def log_in(client: Bot) -> None:
    try:
        await client.initialize()
    except InvalidToken:
        raise token_refused() from None  # the SDK's message quotes the token


def chat_of(address: Address) -> str:
    """A private chat has the same id as its user."""
    return address.channel or address.user


def token_refused() -> ConfigError:
    return ConfigError(f"Telegram refused TELEGRAM_BOT_TOKEN. {_TOKEN_HINT}")
