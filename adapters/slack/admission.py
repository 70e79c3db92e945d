"""Who may have wiki text in Slack. A failed look-up raises, so nobody is let in by mistake."""

from collections.abc import Collection, Mapping
from typing import Any

from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from adapters.slack.api import Identity, error_code
from bot.messages import Address


async def refusal(
    client: AsyncWebClient, identity: Identity, address: Address, allow: Collection[str]
) -> str | None:
    shared = address.reach != "direct" and await _is_shared(client, address)
    if shared and address.channel not in allow and "shared_channels" not in allow:
        return address.channel
    if not address.user or address.user in allow:
        return None
    user: dict[str, Any] = (await client.users_info(user=address.user)).get("user", {})
    if _is_outsider(user, address, identity):
        # Allowing a shared channel lets its outsiders read what is said there, and nothing else.
        return None if shared and address.reach == "channel" else address.user
    guest = user.get("is_restricted") or user.get("is_ultra_restricted")
    return address.user if user.get("deleted") or (guest and "guests" not in allow) else None


async def is_member(client: AsyncWebClient, user: str, group: str) -> bool:
    if not group.startswith("S"):
        return False
    try:
        response = await client.usergroups_users_list(usergroup=group)
    except SlackApiError as error:
        if error_code(error) == "no_such_subteam":
            return False
        raise
    return user in response["users"]


async def _is_shared(client: AsyncWebClient, address: Address) -> bool:
    if "shared" in address.details:
        return True
    try:
        response = await client.conversations_info(channel=address.channel)
    except SlackApiError as error:
        # `/wiki` also works in conversations that the bot cannot see. Only the asker reads that.
        if address.private and error_code(error) == "channel_not_found":
            return False
        raise
    channel: dict[str, Any] = response.get("channel", {})
    return bool(channel.get("is_ext_shared") or channel.get("is_pending_ext_shared"))


def _is_outsider(user: Mapping[str, Any], address: Address, identity: Identity) -> bool:
    enterprise = (user.get("enterprise_user") or {}).get("enterprise_id")
    if identity.enterprise and enterprise == identity.enterprise:
        return False
    teams = {user.get("team_id"), address.details.get("team")} - {None, identity.team}
    return bool(user.get("is_stranger") or teams)
