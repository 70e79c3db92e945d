"""Posting, editing and deleting in Slack."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse
from slack_sdk.webhook.async_client import AsyncWebhookClient

from adapters.network import proxy_for
from adapters.slack.api import error_code
from adapters.slack.rendering import Part
from bot.messaging.messages import Address
from bot.messaging.platform import UndeliverableError

_NO_PREVIEWS: dict[str, Any] = {"unfurl_links": False, "unfurl_media": False}
_INVITE_HINT = "Invite the bot to the channel."
_PERMISSION_HINT = "Let the app post there, in the channel's or the workspace's settings."
_PERMANENT_ERRORS = {
    "cannot_reply_to_message": "",
    "cant_delete_message": "",
    "cant_update_message": "",
    "channel_not_found": _INVITE_HINT,
    "edit_window_closed": "",
    "ekm_access_denied": "",
    "is_archived": "Unarchive the channel.",
    "message_not_found": "",
    "messages_tab_disabled": "Turn on the Messages tab under App Home in the app's settings.",
    "missing_scope": "Run `wikibot doctor` to see which scope to add.",
    "no_permission": _PERMISSION_HINT,
    "not_in_channel": _INVITE_HINT,
    "restricted_action": _PERMISSION_HINT,
    "thread_not_found": "",
    "user_not_found": "",
    "user_not_in_channel": "",
}
_FORMATTING_ERRORS = ("invalid_blocks", "invalid_arg", "msg_", "no_text", "too_many_attachments")


async def post(client: AsyncWebClient, address: Address, part: Part) -> str | None:
    if address.reach == "ephemeral" or (part.brief and address.reach == "channel" and address.user):
        return await _post_privately(client, address, part)
    if not address.channel:
        return await _post_to_user(client, address, part)
    posted = await _send(
        client.chat_postMessage,
        part,
        channel=address.channel,
        thread_ts=address.thread,
        **_NO_PREVIEWS,
    )
    return str(posted["ts"])


async def edit(client: AsyncWebClient, address: Address, message_id: str, part: Part) -> None:
    # Unlike chat.postMessage, chat.update turns names into mentions by default.
    await _send(client.chat_update, part, parse="none", **_locate(address, message_id))


async def delete(client: AsyncWebClient, address: Address, message_id: str) -> None:
    try:
        await client.chat_delete(**_locate(address, message_id))
    except SlackApiError as error:
        if error_code(error) != "message_not_found":
            _raise_if_refused(error, address.channel)
            raise


async def _post_privately(client: AsyncWebClient, address: Address, part: Part) -> str | None:
    """Try the response URL, then an ephemeral message, then a direct message.

    A response URL expires after five uses or 30 minutes. An ephemeral message needs the bot to be
    in the channel.
    """
    if (url := address.details.get("response_url")) and await _respond(client, url, address, part):
        return None
    # Slack accepts an ephemeral message in a thread that has no replies yet, and never shows it.
    thread = None if "starts_thread" in address.details else address.thread
    with suppress(UndeliverableError):
        destination = {"channel": address.channel, "thread_ts": thread, "user": address.user}
        await _send(client.chat_postEphemeral, part, **destination)
        return None
    return await _post_to_user(client, address, part)


async def _post_to_user(client: AsyncWebClient, address: Address, part: Part) -> str:
    posted = await _send(client.chat_postMessage, part, channel=address.user, **_NO_PREVIEWS)
    return f"{posted['channel']}/{posted['ts']}"


async def _respond(client: AsyncWebClient, url: str, address: Address, part: Part) -> bool:
    webhook = AsyncWebhookClient(url, session=client.session, ssl=client.ssl, retry_handlers=[])
    webhook.proxy = proxy_for(url)
    body = (
        part.formatted() | _NO_PREVIEWS | {"response_type": "ephemeral", "replace_original": False}
    )
    if address.thread:
        body["thread_ts"] = address.thread
    try:
        response = await webhook.send_dict(body)
    except (aiohttp.ClientError, TimeoutError):
        return False  # its host is not the API's, so a firewall may block it
    return response.status_code == 200 and '"ok":false' not in response.body.replace(" ", "")


async def _send(
    method: Callable[..., Awaitable[AsyncSlackResponse]], part: Part, **arguments: Any
) -> AsyncSlackResponse:
    # Only chat.postMessage accepts `mrkdwn=False`, which leaves `*` and `_` as they are.
    literal = {"mrkdwn": False} if "unfurl_links" in arguments else {}
    for content in (part.formatted(), part.unformatted() | literal):
        try:
            return await method(**content, **arguments)
        except SlackApiError as error:
            code = error_code(error)
            if not code.startswith(_FORMATTING_ERRORS):
                _raise_if_refused(error, arguments["channel"])
                raise
    raise UndeliverableError(f"Slack refused a message even as plain text ({code}).")


def _locate(address: Address, message_id: str) -> dict[str, Any]:
    """A message that fell back to a direct message has the id `channel/timestamp`."""
    channel, _, timestamp = message_id.rpartition("/")
    return {"channel": channel or address.channel, "ts": timestamp}


def _raise_if_refused(error: SlackApiError, channel: str) -> None:
    code = error_code(error)
    for prefix, hint in _PERMANENT_ERRORS.items():
        if code.startswith(prefix):
            message = f"Slack refused a message in {channel} ({code}). {hint}"
            raise UndeliverableError(message.strip()) from None
