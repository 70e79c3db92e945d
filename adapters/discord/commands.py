"""The definitions of `/wiki` and of the context menu's entry, for registering with Discord."""

from typing import Any

import discord

from bot.i18n import catalogue
from bot.messaging.platform import COMMANDS, NEEDS_ARGUMENT

_DESCRIPTION_LIMIT = 100


def wiki_command() -> Any:
    return {
        "name": "wiki",
        "type": discord.AppCommandType.chat_input.value,
        **_description("wiki"),
        "options": [_subcommand(name, argument) for name, argument in COMMANDS.items()],
    }


def message_command() -> Any:
    return {
        "name": catalogue.text("shortcut", "en"),
        "name_localizations": _translations("shortcut"),
        "type": discord.AppCommandType.message.value,
    }


def _subcommand(name: str, argument: str | None) -> dict[str, Any]:
    options = []
    if argument:
        options.append(
            {
                "name": argument,
                "type": discord.AppCommandOptionType.string.value,
                "required": name in NEEDS_ARGUMENT,
                **_description(name),
            }
        )
    kind = discord.AppCommandOptionType.subcommand.value
    return {"name": name, "type": kind, "options": options, **_description(name)}


def _description(command: str) -> dict[str, Any]:
    key = f"command.{command}"
    return {
        "description": catalogue.text(key, "en")[:_DESCRIPTION_LIMIT],
        "description_localizations": _translations(key),
    }


def _translations(key: str) -> dict[str, str]:
    return {
        locale.value: catalogue.text(key, language)[:_DESCRIPTION_LIMIT]
        for locale in discord.Locale
        if (language := locale.value.partition("-")[0]) in catalogue.languages()
        and language != "en"
    }
