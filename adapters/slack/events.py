"""Converts Slack's payloads to `Incoming` messages."""

import re
from collections.abc import Mapping
from typing import Any

from adapters.incoming import kind_and_text, should_handle_edit
from bot.messaging.messages import Address, Incoming

Payload = Mapping[str, Any]

_USER_SUBTYPES = (None, "file_share", "thread_broadcast")
_REFERENCE = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")


def from_event(body: Payload, bot_user: str) -> Incoming | None:
    """A mention comes twice, as `app_mention` and as `message`. Both give the same result."""
    event = body["event"]
    if event["type"] not in ("app_mention", "message") or not is_from_person(event, bot_user):
        return None
    channel, user, sent = event["channel"], event["user"], event["ts"]
    targets = {target for target, _ in _REFERENCE.findall(event.get("text") or "")}
    direct = event.get("channel_type") == "im" or channel.startswith("D")
    addressed = direct or event["type"] == "app_mention" or f"@{bot_user}" in targets
    if "edited" in event and not should_handle_edit(float(sent), addressed=addressed):
        return None
    thread = event.get("thread_ts") or (None if direct else sent)
    kind, text = kind_and_text(plain_text(event.get("text") or "", bot_user), addressed=addressed)
    details = {"shared": "yes"} if body.get("is_ext_shared_channel") else {}
    return Incoming(
        id=sent,
        address=Address(
            platform="slack",
            channel=channel,
            thread=thread,
            user=user,
            reach="direct" if direct else "channel",
            details=details | _team(event.get("user_team")),
        ),
        conversation=f"{channel}:{thread or user}",
        kind=kind,
        text=text,
        addressed=addressed,
        in_thread=thread not in (None, sent),
        to_others=any(target.startswith(("@", "!")) for target in targets - {f"@{bot_user}"}),
        has_attachment=bool(event.get("files")),
        user_name=(event.get("user_profile") or {}).get("display_name", ""),
    )


def from_command(body: Payload, bot_user: str) -> Incoming:
    channel, user = body["channel_id"], body["user_id"]
    return Incoming(
        id=body["trigger_id"],
        address=Address(
            platform="slack",
            channel=channel,
            user=user,
            reach="ephemeral",
            details=_response_url(body),
        ),
        conversation=f"{channel}:{user}",
        kind="command",
        text=plain_text(body.get("text") or "", bot_user).strip(),
        user_name=body.get("user_name", ""),
    )


def from_button(body: Payload) -> Incoming:
    action, user = body["actions"][0], body["user"]
    container, message = body.get("container") or {}, body.get("message") or {}
    channel = container.get("channel_id") or body["channel"]["id"]
    thread = container.get("thread_ts") or message.get("thread_ts")
    address = Address(
        platform="slack",
        channel=channel,
        thread=thread,
        user=user["id"],
        reach="direct" if channel.startswith("D") else "channel",
        details=_response_url(body) | _team(user.get("team_id")),
    )
    if container.get("is_ephemeral"):
        address = address.model_copy(update={"reach": "ephemeral"})
    return Incoming(
        id=f"{user['id']}:{action.get('action_ts')}:{body.get('trigger_id')}",
        address=address,
        conversation=f"{channel}:{thread or user['id']}",
        kind="button",
        text=action.get("value", ""),
        in_thread=thread is not None,
        user_name=user.get("username", ""),
    )


def is_from_person(message: Payload, bot_user: str) -> bool:
    return (
        message.get("subtype") in _USER_SUBTYPES
        and not message.get("bot_id")
        and message.get("user") not in (None, bot_user, "USLACKBOT")
    )


def plain_text(mrkdwn: str, bot_user: str) -> str:
    """Recover what the person typed, without the bot's mention."""

    def typed(reference: re.Match[str]) -> str:
        target, label = reference.groups()
        if target == f"@{bot_user}":
            return ""
        if target.startswith(("@", "#", "!")):
            name = (label or target[1:]).removeprefix("@")
            return ("#" if target.startswith("#") else "@") + name
        if label and not target.endswith(label):
            return f"{label} ({target})"
        return label or target

    text = _REFERENCE.sub(typed, mrkdwn)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _response_url(body: Payload) -> dict[str, str]:
    return {"response_url": body["response_url"]} if body.get("response_url") else {}


def _team(team: str | None) -> dict[str, str]:
    return {"team": team} if team else {}
