"""Listing the bot's Slack channels, and reading what people wrote in one."""

from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from adapters.slack import events
from adapters.slack.api import error_code
from adapters.slack.reading import Payload
from bot.messaging.messages import Address, PastMessage
from storage.errors import WikiBotError

_PAGE = 200
_MOST_PAGES = 10
_FIXES = {
    "channel_not_found": "Check the id, and invite the bot to the channel",
    "not_in_channel": "Invite the bot to the channel",
    "missing_scope": "Update the app's scopes from the manifest, and reinstall it",
}


async def channels(client: AsyncWebClient) -> dict[str, str]:
    pages = await client.users_conversations(
        types="public_channel,private_channel", exclude_archived=True, limit=_PAGE
    )
    return {each["id"]: each["name"] async for page in pages for each in page["channels"]}


async def read(
    client: AsyncWebClient, bot_user: str, address: Address, since: float, limit: int
) -> list[PastMessage]:
    try:
        if address.thread:
            thread = await client.conversations_replies(
                channel=address.channel, ts=address.thread, limit=limit
            )
            messages = thread["messages"]
        else:
            messages = await _latest(client, address.channel, since, limit)
    except SlackApiError as error:
        code = error_code(error)
        fix = _FIXES.get(code, "Try again in a minute")
        raise WikiBotError(f"Slack replied {code or 'with an error'}. {fix}") from error
    found = []
    for message in messages:
        # Without `edited`, which makes an old message count as one that was handled before.
        event = {key: value for key, value in message.items() if key != "edited"}
        incoming = events.from_event({"event": event | {"channel": address.channel}}, bot_user)
        if incoming and not incoming.from_bot:
            sent_at, has_thread = float(message["ts"]), bool(message.get("reply_count"))
            found.append(PastMessage(incoming=incoming, sent_at=sent_at, has_thread=has_thread))
    return found


async def _latest(client: AsyncWebClient, channel: str, since: float, limit: int) -> list[Payload]:
    about = (await client.conversations_info(channel=channel))["channel"] or {}
    if about.get("is_im") or about.get("is_mpim"):
        raise WikiBotError("That is a direct conversation, and not a channel")
    found: list[Payload] = []
    cursor = None
    for _ in range(_MOST_PAGES):
        page = await client.conversations_history(channel=channel, limit=_PAGE, cursor=cursor)
        recent = [each for each in page["messages"] if float(each["ts"]) >= since]
        found += recent
        cursor = (page["response_metadata"] or {}).get("next_cursor")
        if not cursor or len(recent) < len(page["messages"]) or len(found) >= limit:
            break
    return found[:limit]
