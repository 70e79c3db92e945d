"""Posting, editing and deleting in Discord."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from typing import Any

import discord

from adapters.discord.listener import Listener
from adapters.discord.rendering import Part
from bot.messaging.messages import Address
from bot.messaging.platform import UndeliverableError

_LABEL_LIMIT = 80
_THREAD_IS_ARCHIVED = 50083
_REFUSED = (HTTPStatus.BAD_REQUEST, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)
_EXPIRED_TOKEN = (*_REFUSED, HTTPStatus.UNAUTHORIZED)


async def post(client: Listener, address: Address, part: Part) -> str | None:
    """Return the message's id, or `channel/id` if it fell back to another channel."""
    ephemeral = address.reach == "ephemeral" or (
        part.brief and address.reach == "channel" and "token" in address.details
    )
    with _undeliverable_on_refusal(address):
        if "token" in address.details and (ephemeral or address.reach == "direct"):
            try:
                message = await _follow_up(client, address, part, ephemeral=ephemeral)
                return None if ephemeral else str(message.id)
            except discord.HTTPException as error:
                if error.status not in _EXPIRED_TOKEN:  # tokens last 15 minutes
                    raise
        if ephemeral or not address.channel:
            direct = await client.create_dm(discord.Object(int(address.user)))
            return f"{direct.id}/{await _send(client, address, part, direct.id)}"
        try:
            return await _send(client, address, part, int(address.thread or address.channel))
        except discord.Forbidden:
            # The bot may be allowed to open a thread but not to post in it. Fall back to the
            # parent channel, which has the same readers.
            if not address.thread or address.thread != address.details.get("message"):
                raise
            return f"{address.channel}/{await _send(client, address, part, int(address.channel))}"


async def edit(client: Listener, address: Address, message_id: str, part: Part) -> None:
    # Editing a full `Message` would switch link previews back on.
    message = _locate(client, address, message_id)
    content = await _content(client, address, part)
    with _undeliverable_on_refusal(address):
        try:
            await message.edit(view=_view(part), **content)
        except discord.HTTPException as error:
            if error.code != _THREAD_IS_ARCHIVED:
                raise
            await client.http.edit_channel(message.channel.id, archived=False)
            await message.edit(view=_view(part), **content)


async def delete(client: Listener, address: Address, message_id: str) -> None:
    with _undeliverable_on_refusal(address), suppress(discord.NotFound):
        await _locate(client, address, message_id).delete()


async def _follow_up(
    client: Listener, address: Address, part: Part, *, ephemeral: bool
) -> discord.WebhookMessage:
    await client.acknowledged(address.details["origin"])
    # Built from the stored token, since the interaction itself does not survive a restart.
    webhook = discord.Webhook.partial(
        client.application_id or 0, address.details["token"], client=client
    )
    webhook.type, webhook.proxy = discord.WebhookType.application, client.http.proxy
    options = await _content(client, address, part)
    if view := _view(part):
        options["view"] = view
    message: discord.WebhookMessage = await webhook.send(
        ephemeral=ephemeral, suppress_embeds=True, wait=True, **options
    )
    return message


async def _send(client: Listener, address: Address, part: Part, channel_id: int) -> str:
    channel = client.get_partial_messageable(channel_id)
    options = await _content(client, address, part)
    options["suppress_embeds"] = True
    if origin := address.details.get("origin"):
        # For a few minutes Discord takes a repeated nonce as the same message, so a post that
        # is tried again after a crash appears once.
        key = f"{origin} {channel_id} {part.number} {part.content}"
        options["nonce"] = hashlib.blake2b(key.encode(), digest_size=12).hexdigest()
    extras: dict[str, Any] = {"view": _view(part)}
    question = address.details.get("message")
    if question and address.reach == "channel" and str(channel_id) == address.channel:
        extras["reference"] = discord.MessageReference(
            message_id=int(question), channel_id=channel_id, fail_if_not_exists=False
        )
    try:
        message = await channel.send(**options, **extras)
    except discord.HTTPException as error:
        # A reply reference needs a separate permission. Retry without it and the buttons.
        if error.status not in _REFUSED or not any(extras.values()):
            raise
        message = await channel.send(**options)
    return str(message.id)


async def _content(client: Listener, address: Address, part: Part) -> dict[str, Any]:
    roles = await _roles(client, address) if part.notify else set()
    pings = " ".join(f"<@&{one}>" if one in roles else f"<@{one}>" for one in part.notify)
    return {
        "content": f"{pings}\n{part.content}" if pings else part.content,
        "allowed_mentions": discord.AllowedMentions(
            everyone=False,
            replied_user=False,
            users=[discord.Object(one) for one in part.notify if one not in roles] or False,
            roles=[discord.Object(one) for one in part.notify if one in roles] or False,
        ),
    }


async def _roles(client: Listener, address: Address) -> set[int]:
    """All role ids. An id alone does not show whether it is a user's or a role's."""
    guild_id = int(address.details.get("guild", 0))
    if guild_id and not client.guilds:  # a replica without a gateway has no cache
        return {int(role["id"]) for role in await client.http.get_roles(guild_id)}
    return {role.id for guild in client.guilds for role in guild.roles}


def _view(part: Part) -> Any:
    if not part.buttons:
        return None
    view = discord.ui.View(timeout=None)
    for button in part.buttons:
        view.add_item(discord.ui.Button(label=button.label[:_LABEL_LIMIT], custom_id=button.action))
    view.stop()  # so that the SDK doesn't keep it; every press arrives as an interaction
    return view


def _locate(client: Listener, address: Address, message_id: str) -> discord.PartialMessage:
    channel, _, message = message_id.rpartition("/")
    place = client.get_partial_messageable(int(channel or address.thread or address.channel))
    return place.get_partial_message(int(message))


@contextmanager
def _undeliverable_on_refusal(address: Address) -> Iterator[None]:
    try:
        yield
    except discord.HTTPException as error:
        if error.status not in _REFUSED:
            raise
        hint = (
            "The person must allow direct messages from the server."
            if address.private
            else "Check that the channel exists and that the bot may view it and write there."
        )
        place = address.thread or address.channel
        raise UndeliverableError(
            f"Discord refused a message in {place} ({error.code}: {error.text}). {hint}"
        ) from None
