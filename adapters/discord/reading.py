"""The text that a person sees in a Discord message: its content, embeds, layout and forwards."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import discord

from adapters.incoming import join_lines

Payload = Mapping[str, Any]

_MENTION = re.compile(r"<(@[!&]?|#)(\d+)>")
_TEXT_DISPLAY = discord.ComponentType.text_display.value


def own_ids(bot_id: int, message: discord.Message) -> set[int]:
    """The bot's id and its role's: autocomplete offers both under the same name."""
    return {bot_id} | {
        role.id for role in message.role_mentions if role.tags and role.tags.bot_id == bot_id
    }


def plain_text(message: discord.Message, bot_id: int) -> str:
    """Recover the text as the person typed it, without the bot's mention."""
    names = {user.id: user.display_name for user in message.mentions}
    names |= {role.id: role.name for role in message.role_mentions}
    names |= {channel.id: channel.name for channel in message.channel_mentions}
    return _with_names(message.content, names, own_ids(bot_id, message))


def with_title(text: str, message: discord.Message, channel: object) -> str:
    """A forum post is the one message with its thread's id. Its title is often the question."""
    if not (isinstance(channel, discord.Thread) and message.id == message.channel.id):
        return text
    return text if text.startswith(channel.name) else join_lines([channel.name, text])


def extras_of(message: discord.Message) -> list[str]:
    """What is shown beside the content. A forward comes last, since it is what is asked about."""
    extras = [_shown(_as_payload(message) | {"content": ""})]
    if poll := message.poll:
        extras.append(join_lines([poll.question, *(answer.text for answer in poll.answers)]))
    extras += [_shown(_as_payload(snapshot)) for snapshot in message.message_snapshots]
    return [text for text in extras if text]


def whole_text(message: discord.Message, bot_id: int, channel: object = None) -> str:
    body = with_title(plain_text(message, bot_id), message, channel)
    return join_lines([body, *extras_of(message)])


def text_of_payload(message: Payload, bot_id: int) -> str:
    """Like `whole_text`, for an interaction's message, which the SDK leaves unparsed."""
    snapshots = [each["message"] for each in message.get("message_snapshots") or ()]
    poll = message.get("poll") or {}
    choices = [poll.get("question"), *(each["poll_media"] for each in poll.get("answers", ()))]
    texts = [_shown(each, bot_id) for each in (message, *snapshots)]
    return join_lines([*texts, *(each.get("text") for each in choices if each)])


def _as_payload(message: discord.Message | discord.MessageSnapshot) -> dict[str, Any]:
    components = getattr(message, "components", ())  # the SDK leaves it unset if Discord sent none
    return {
        "content": message.content,
        "embeds": [embed.to_dict() for embed in message.embeds],
        "components": [component.to_dict() for component in components],
    }


def _shown(message: Payload, bot_id: int = 0) -> str:
    embeds = (line for embed in message.get("embeds") or () for line in _embed(embed))
    text = join_lines([message.get("content"), *embeds, *_layout(message.get("components"))])
    names = {int(user["id"]): user["username"] for user in message.get("mentions") or ()}
    return _with_names(text, names, {bot_id})


def _embed(embed: Payload) -> Iterator[str | None]:
    yield (embed.get("author") or {}).get("name")
    yield embed.get("title")
    yield embed.get("description")
    for field in embed.get("fields") or ():
        yield ": ".join(filter(None, (field.get("name"), field.get("value"))))
    yield (embed.get("footer") or {}).get("text")


def _layout(components: Iterable[Payload] | None) -> Iterator[str]:
    for component in components or ():
        if component.get("type") == _TEXT_DISPLAY:
            yield component["content"]
        yield from _layout(component.get("components"))


def _with_names(text: str, names: Mapping[int, str], left_out: set[int]) -> str:
    def typed(mention: re.Match[str]) -> str:
        target = int(mention[2])
        return "" if target in left_out else mention[1][0] + names.get(target, mention[2])

    return _MENTION.sub(typed, text).strip()
