"""Posting, editing and deleting in Telegram."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from telegram import (
    Bot,
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    LinkPreviewOptions,
    ReplyParameters,
)
from telegram.error import BadRequest, ChatMigrated, Forbidden, TelegramError

from adapters.markup.telegram import break_mentions, escape
from adapters.telegram.api import chat_of
from adapters.telegram.rendering import NAME_LENGTH, Part
from bot.messaging.messages import Address, Button
from bot.messaging.platform import UndeliverableError

Result = TypeVar("Result")

_FORMATTING_ERRORS = ("parse", "entit", "too long", "url", "non-empty", "is empty")
_ROW_WIDTH = 30  # labels are cut off when a row holds more


async def post(client: Bot, address: Address, part: Part) -> str:
    question = address.details.get("message") if address.reach == "channel" else None
    with _undeliverable_on_refusal(address):
        message = await _send(
            client.send_message,
            part,
            await _pings(client, address, part),
            chat_id=chat_of(address),
            message_thread_id=int(address.thread) if address.thread else None,
            reply_parameters=ReplyParameters(int(question), allow_sending_without_reply=True)
            if question
            else None,
        )
    return str(message.message_id)


async def edit(client: Bot, address: Address, message_id: str, part: Part) -> None:
    with _undeliverable_on_refusal(address, ignore="message is not modified"):
        pings = await _pings(client, address, part)
        destination = {"chat_id": chat_of(address), "message_id": int(message_id)}
        await _send(client.edit_message_text, part, pings, **destination)


async def delete(client: Bot, address: Address, message_id: str) -> None:
    with _undeliverable_on_refusal(address, ignore="message to delete not found"):
        try:
            await client.delete_message(chat_of(address), int(message_id))
        except BadRequest as error:
            if "can't be deleted" not in error.message:
                raise
            # After 48 hours a bot can only blank its message.
            await edit(client, address, message_id, Part(html="…", plain="…"))


async def _send(
    method: Callable[..., Awaitable[Result]], part: Part, pings: str, **arguments: Any
) -> Result:
    arguments["link_preview_options"] = LinkPreviewOptions(is_disabled=True)
    arguments["reply_markup"] = _keyboard(part.buttons)
    try:
        return await method(text=pings + part.html, parse_mode="HTML", **arguments)
    except BadRequest as error:
        if not any(phrase in error.message.lower() for phrase in _FORMATTING_ERRORS):
            raise
    names = "".join(f"@{name.lstrip('@')}\n" for name in part.notify if not name.isdigit())
    return await method(text=names + part.plain, **arguments)


async def _pings(client: Bot, address: Address, part: Part) -> str:
    pings = []
    for target in part.notify:
        if not target.isdigit():
            pings.append("@" + target.lstrip("@"))
            continue
        name = target
        with suppress(TelegramError):
            name = (await client.get_chat_member(chat_of(address), int(target))).user.full_name
        label = escape(break_mentions(name)[:NAME_LENGTH])
        pings.append(f'<a href="tg://user?id={target}">{label}</a>')
    return " ".join(pings) + "\n" if pings else ""


def _keyboard(buttons: tuple[Button, ...]) -> InlineKeyboardMarkup | None:
    rows: list[list[InlineKeyboardButton]] = []
    for button in buttons:
        key = InlineKeyboardButton(button.label, callback_data=button.action)
        # The keys of a row are equally wide.
        row = [*rows[-1], key] if rows else []
        if row and len(row) * max(4, *(len(key.text) for key in row)) <= _ROW_WIDTH:
            rows[-1] = row
        else:
            rows.append([key])
    return InlineKeyboardMarkup(rows) if rows else None


@contextmanager
def _undeliverable_on_refusal(address: Address, ignore: str | None = None) -> Iterator[None]:
    try:
        yield
    except ChatMigrated as error:
        raise UndeliverableError(
            f"Telegram group {address.channel} is now {error.new_chat_id}. "
            "Change the id wherever the config names it."
        ) from None
    except (BadRequest, Forbidden) as error:
        if ignore and ignore in error.message.lower():
            return
        hint = (
            "The person must first open a chat with the bot and press Start."
            if address.private
            else "Check that the bot is in the group and may write there."
        )
        raise UndeliverableError(
            f"Telegram refused a message in {chat_of(address)} ({error.message}). {hint}"
        ) from None
