"""The definition of the `/wiki` slash command, for registering with Discord."""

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
    def described(language: str) -> str:
        return catalogue.text(f"command.{command}", language)[:_DESCRIPTION_LIMIT]

    translations = {
        locale.value: described(language)
        for locale in discord.Locale
        if (language := locale.value.partition("-")[0]) in catalogue.languages()
        and language != "en"
    }
    return {"description": described("en"), "description_localizations": translations}
