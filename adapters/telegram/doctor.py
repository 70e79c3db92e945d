"""What `wikibot doctor` checks in Telegram."""

from collections.abc import Mapping
from contextlib import AsyncExitStack

from telegram import Bot, ChatMember
from telegram.error import BadRequest, ChatMigrated, Forbidden

from adapters.checking import failed_check
from adapters.telegram import api
from adapters.telegram.admission import is_group
from bot.admin.checks import Check
from bot.config.settings import TelegramSettings


async def check(settings: TelegramSettings, secrets: Mapping[str, str]) -> list[Check]:
    async with AsyncExitStack() as stack:
        try:
            client = api.new_client(settings, secrets)
            stack.push_async_callback(client.shutdown)
            await api.log_in(client)
        except Exception as error:
            return [failed_check("Telegram token", error)]
        checks = [Check("Telegram token", True, f"Logged in as {client.name}."), _privacy(client)]
        if not settings.allow:
            hint = "Write to the bot, and add the id that it shows to `telegram.allow`."
            checks.append(
                Check("Telegram allow list", None, f"It is empty, so nobody is admitted. {hint}")
            )
        return checks + [await _group(client, group) for group in filter(is_group, settings.allow)]


def _privacy(client: Bot) -> Check:
    name = "Telegram privacy mode"
    if client.can_read_all_group_messages:
        return Check(name, True, "It is off, so mentions reach the bot.")
    return Check(
        name,
        None,
        "It is on: in groups, commands and replies reach the bot, but mentions do not. Make the "
        "bot a group admin, or send /setprivacy to @BotFather, choose Disable and add the bot to "
        "the group again.",
    )


async def _group(client: Bot, group: str) -> Check:
    name = f"Telegram group {group}"
    absent = Check(name, False, "The bot is not in it. Add the bot, or correct `telegram.allow`.")
    try:
        member = await client.get_chat_member(group, client.id)
    except ChatMigrated as error:
        return Check(name, False, f"Its id is now {error.new_chat_id}. Change it in the config.")
    except (BadRequest, Forbidden):
        return absent
    except Exception as error:
        return failed_check(name, error)
    if member.status in (ChatMember.LEFT, ChatMember.BANNED):
        return absent
    if not getattr(member, "can_send_messages", True):
        return Check(name, False, "The bot may not write there. Lift its restriction.")
    return Check(name, True, f"The bot's status is {member.status}.")
