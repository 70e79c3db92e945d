"""Slack's Web API: the client, its tokens and its errors."""

from collections.abc import Mapping
from dataclasses import dataclass

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry.builtin_async_handlers import AsyncRateLimitErrorRetryHandler
from slack_sdk.web.async_client import AsyncWebClient

from adapters.network import keep_out_of_logs, proxy_for, read_token
from bot.config.settings import SlackSettings
from rag.sources.tls import tls_context
from storage.errors import ConfigError

ASSISTANT_SCOPE = "assistant:write"

_TOKEN_HINTS = {
    "SLACK_BOT_TOKEN": "Copy the Bot User OAuth Token (xoxb-...) from OAuth & Permissions in the "
    "app's settings.",
    "SLACK_APP_TOKEN": "Generate an app-level token (xapp-...) with the scope connections:write "
    "under Basic Information in the app's settings, and keep Socket Mode on.",
}
_TOKEN_ERRORS = {
    "account_inactive",
    "invalid_auth",
    "missing_scope",
    "not_allowed_token_type",
    "not_authed",
    "token_expired",
    "token_revoked",
}


@dataclass(frozen=True)
class Identity:
    user: str
    team: str
    enterprise: str | None
    name: str
    scopes: frozenset[str] | None  # None if Slack did not list them

    @property
    def is_assistant(self) -> bool:
        """Turning on the assistant pane adds this scope."""
        return ASSISTANT_SCOPE in (self.scopes or ())


def token(secrets: Mapping[str, str], variable: str) -> str:
    return read_token(secrets, variable, _TOKEN_HINTS[variable])


def new_session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=30))


def new_client(
    settings: SlackSettings, session: aiohttp.ClientSession, *, retries: int = 5
) -> AsyncWebClient:
    keep_out_of_logs("slack_sdk", "slack_bolt")
    client = AsyncWebClient(
        base_url=settings.api_url or AsyncWebClient.BASE_URL,
        session=session,
        ssl=tls_context(),
        retry_handlers=[AsyncRateLimitErrorRetryHandler(max_retry_count=retries)],
    )
    client.proxy = proxy_for(client.base_url)  # the constructor ignores NO_PROXY
    return client


def error_code(error: SlackApiError) -> str:
    data = getattr(error.response, "data", None)  # a gateway's error page has none
    return str(data.get("error", "")) if isinstance(data, dict) else ""


async def log_in(client: AsyncWebClient, bot_token: str) -> Identity:
    client.token = bot_token
    try:
        response = await client.auth_test()
    except SlackApiError as error:
        _raise_if_refused(error, "SLACK_BOT_TOKEN")
        raise
    if "user_id" not in response.data:  # an app-level token also passes auth.test
        raise ConfigError(f"SLACK_BOT_TOKEN is not a bot token. {_TOKEN_HINTS['SLACK_BOT_TOKEN']}")
    scopes = response.headers.get("x-oauth-scopes")
    return Identity(
        user=response["user_id"],
        team=response.get("team_id", ""),
        enterprise=response.get("enterprise_id"),
        name=f"@{response.get('user', '')} in {response.get('team', '')}",
        scopes=None if scopes is None else frozenset(scopes.replace(" ", "").split(",")),
    )


async def socket_url(client: AsyncWebClient, app_token: str) -> str:
    try:
        return str((await client.apps_connections_open(app_token=app_token))["url"])
    except SlackApiError as error:
        _raise_if_refused(error, "SLACK_APP_TOKEN")
        raise


def _raise_if_refused(error: SlackApiError, variable: str) -> None:
    if (code := error_code(error)) in _TOKEN_ERRORS:
        raise ConfigError(f"Slack refused {variable} ({code}). {_TOKEN_HINTS[variable]}") from None
