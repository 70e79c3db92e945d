"""Converts Slack's payloads to `Incoming` messages."""

from adapters.incoming import as_context, kind_and_text, should_handle_edit, thread_messages
from adapters.slack import reading
from adapters.slack.reading import Payload, plain_text
from bot.messaging.messages import Address, Incoming, ThreadMessage

_USER_SUBTYPES = (None, "file_share", "thread_broadcast", "me_message")
_BOT_SUBTYPES = (*_USER_SUBTYPES, "bot_message")


def from_event(body: Payload, bot_user: str) -> Incoming | None:
    """A mention comes twice, as `app_mention` and as `message`. Both give the same result."""
    event = body["event"]
    if event["type"] not in ("app_mention", "message"):
        return None
    bot = _other_bot(event, bot_user)
    if not (bot or _is_from_person(event, bot_user)):
        return None
    channel, sent = event["channel"], event["ts"]
    user = bot or event["user"]
    targets = {target for target, _ in reading.REFERENCE.findall(event.get("text") or "")}
    direct = event.get("channel_type") == "im" or channel.startswith("D")
    addressed = direct or event["type"] == "app_mention" or f"@{bot_user}" in targets
    if bot and (direct or not addressed or "edited" in event):
        return None
    if "edited" in event and not should_handle_edit(float(sent), addressed=addressed):
        return None
    thread = event.get("thread_ts") or (None if direct else sent)
    # A bot can only ask.
    kind, text = kind_and_text(reading.body_of(event, bot_user), addressed=addressed and not bot)
    details = {"shared": "yes"} if body.get("is_ext_shared_channel") else {}
    if thread == sent:
        details["starts_thread"] = "yes"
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
        context=as_context(reading.extras_of(event, bot_user)),
        addressed=addressed,
        in_thread=thread not in (None, sent),
        to_others=any(target.startswith(("@", "!")) for target in targets - {f"@{bot_user}"}),
        in_group_chat=event.get("channel_type") == "mpim",
        has_attachment=reading.has_files(event),
        from_bot=bool(bot),
        user_name=(event.get("user_profile") or {}).get("display_name", ""),
    )


def from_shortcut(body: Payload, bot_user: str) -> Incoming:
    """The shortcut's message may be in a conversation that the bot cannot see."""
    channel, user, message = body["channel"]["id"], body["user"], body["message"]
    return Incoming(
        id=body["trigger_id"],
        address=Address(
            platform="slack",
            channel=channel,
            thread=message.get("thread_ts"),
            user=user["id"],
            reach="ephemeral",
            details=_response_url(body) | _team(user.get("team_id")),
        ),
        conversation=f"{channel}:{user['id']}:{message['ts']}",
        kind="command",
        text="ask",
        context=as_context([reading.whole_text(message, bot_user)]),
        has_attachment=reading.has_files(message),
        user_name=user.get("username", ""),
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


def from_history(message: Payload, bot_user: str) -> list[ThreadMessage]:
    if _is_from_person(message, bot_user):
        extras = reading.extras_of(message, bot_user)
        return thread_messages(message["user"], reading.body_of(message, bot_user), extras)
    if bot := _other_bot(message, bot_user):
        return thread_messages(bot, "", [reading.whole_text(message, bot_user)])
    return []


def _is_from_person(message: Payload, bot_user: str) -> bool:
    return (
        message.get("subtype") in _USER_SUBTYPES
        and not message.get("bot_id")
        and message.get("user") not in (None, bot_user, "USLACKBOT")
    )


def _other_bot(message: Payload, bot_user: str) -> str | None:
    """The id of the app or workflow that wrote it. A workflow's message has no user."""
    written = message.get("subtype") in _BOT_SUBTYPES and message.get("user") != bot_user
    return message.get("bot_id") if written else None


def _response_url(body: Payload) -> dict[str, str]:
    return {"response_url": body["response_url"]} if body.get("response_url") else {}


def _team(team: str | None) -> dict[str, str]:
    return {"team": team} if team else {}
