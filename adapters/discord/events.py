"""Converts Discord's messages and interactions to `Incoming` messages."""

from typing import Any

import discord

from adapters.discord import reading
from adapters.incoming import as_context, conversation_of_post, kind_and_text
from bot.messaging.messages import Address, Incoming
from bot.messaging.platform import Receiver


async def from_message(
    message: discord.Message, channel: object, bot_id: int, receiver: Receiver | None
) -> Incoming | None:
    """`channel` is the message's channel, fetched if the SDK's cache lacked it. Without a
    `receiver`, a reply to the bot starts a conversation of its own."""
    extras = reading.extras_of(message)
    attached = bool(message.attachments) or any(s.attachments for s in message.message_snapshots)
    written = reading.with_title(message.content, message, channel)
    if not is_from_person(message) or not (written or extras or attached):
        return None
    # A message can arrive before its server does, so having no `guild` doesn't make it direct.
    guild = message.guild.id if message.guild else getattr(message.channel, "guild_id", None)
    details = {"origin": str(message.id), "message": str(message.id)}
    address = _address(channel, message.channel.id, guild, message.author.id, details)
    direct, replied = address.reach == "direct", _replied(message)
    own_ids = reading.own_ids(bot_id, message)
    mentioned = {user.id for user in message.mentions} | {role.id for role in message.role_mentions}
    mentioned |= {*message.raw_mentions, *message.raw_role_mentions} - own_ids
    if replied and replied.author != message.author:
        mentioned.add(replied.author.id)
    addressed = direct or bool(mentioned & own_ids)
    conversation = address.thread or str(message.id)
    if direct:
        conversation = f"direct:{address.user}"
    elif replied and replied.author.id != bot_id:
        address.details["quoted"] = str(replied.id)
    elif replied and receiver and not address.thread:
        # The bot could not open a thread here, so the reply chain is the conversation.
        conversation = await conversation_of_post(receiver, address, replied.id) or conversation
    kind, text = kind_and_text(reading.plain_text(message, bot_id), addressed=addressed)
    if kind == "message":
        text = reading.with_title(text, message, channel)
    if replied and replied.author.id != bot_id:
        extras.append(reading.whole_text(replied, bot_id, channel))
    return Incoming(
        id=str(message.id),
        address=address,
        conversation=conversation,
        kind=kind,
        text=text,
        context=as_context(extras),
        addressed=addressed,
        # A forum post has the id of its thread.
        in_thread=replied is not None or address.thread not in (None, str(message.id)),
        to_others=bool(mentioned - own_ids) or message.mention_everyone,
        has_attachment=attached,
        user_name=message.author.display_name,
    )


async def from_interaction(interaction: discord.Interaction, receiver: Receiver) -> Incoming:
    data: dict[str, Any] = dict(interaction.data or {})
    details = {"origin": str(interaction.id), "token": interaction.token}
    address = _address(
        interaction.channel,
        interaction.channel_id or 0,
        interaction.guild_id,
        interaction.user.id,
        details,
    )
    pressed = interaction.message if interaction.type is discord.InteractionType.component else None
    if address.reach == "direct":
        conversation = f"direct:{address.user}"
    elif pressed is None or pressed.flags.ephemeral:
        address = address.model_copy(update={"reach": "ephemeral"})
        conversation = f"{address.thread or address.channel}:{address.user}"
    else:
        known = address.thread or await conversation_of_post(receiver, address, pressed.id)
        conversation = known or str(pressed.id)
    text = data.get("custom_id") or _command_text(data.get("options", []))
    # The context menu's message, which may be in a channel that the bot cannot see.
    target = data.get("resolved", {}).get("messages", {}).get(data.get("target_id"), {})
    if target:
        text, conversation = "ask", f"{conversation}:{target['id']}"
    return Incoming(
        id=str(interaction.id),
        address=address,
        conversation=conversation,
        kind="button" if "custom_id" in data else "command",
        text=text,
        context=as_context([reading.text_of_payload(target, interaction.application_id)]),
        has_attachment=bool(target.get("attachments")),
        from_menu=True,
        user_name=interaction.user.display_name,
        locale=str(interaction.locale.value),
    )


def is_from_person(message: discord.Message) -> bool:
    written = message.type in (discord.MessageType.default, discord.MessageType.reply)
    return written and not (message.author.bot or message.author.system or message.webhook_id)


def _replied(message: discord.Message) -> discord.Message | None:
    """A forward has a reference too."""
    is_reply = message.type is discord.MessageType.reply
    replied = is_reply and message.reference and message.reference.resolved
    return replied if isinstance(replied, discord.Message) else None


def _address(
    channel: object, channel_id: int, guild: int | None, user: int, details: dict[str, str]
) -> Address:
    parent = channel.parent_id if isinstance(channel, discord.Thread) else None
    direct = guild is None and not isinstance(channel, discord.GroupChannel)
    return Address(
        platform="discord",
        channel=str(parent or channel_id),
        thread=str(channel_id) if parent else None,
        user=str(user),
        reach="direct" if direct else "channel",
        details=details | ({"guild": str(guild)} if guild else {}),
    )


def _command_text(options: list[dict[str, Any]]) -> str:
    """Write a subcommand and its argument as they would follow `/wiki`."""
    return " ".join(
        str(option["value"])
        if "value" in option
        else f"{option['name']} {_command_text(option.get('options', []))}"
        for option in options
    ).strip()
