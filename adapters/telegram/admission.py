"""Which users and channels may receive wiki content in Telegram."""

import re
from collections.abc import Collection

from telegram import Bot, ChatMember
from telegram.error import BadRequest, ChatMigrated, Forbidden

from adapters.incoming import any_true
from adapters.telegram.api import chat_of
from bot.messaging.messages import Address

_MEMBER_STATUSES = (ChatMember.OWNER, ChatMember.ADMINISTRATOR, ChatMember.MEMBER)


async def refusal(client: Bot, address: Address, allow: Collection[str]) -> str | None:
    """An allowed user does not make a group allowed, since others read it too."""
    chat = chat_of(address)
    if chat in allow:
        return None
    if address.private and await any_true(is_member(client, chat, group) for group in allow):
        return None
    return chat


async def is_member(client: Bot, user: str, group: str) -> bool:
    if not (user.isdigit() and is_group(group)):
        return False
    try:
        member = await client.get_chat_member(group, int(user))
    except (BadRequest, ChatMigrated, Forbidden):  # the user or the bot is not in it
        return False
    # Someone who left keeps their restrictions, and with them the status "restricted".
    return member.status in _MEMBER_STATUSES or getattr(member, "is_member", False)


def is_group(entry: str) -> bool:
    return bool(re.fullmatch(r"-\d+", entry))
