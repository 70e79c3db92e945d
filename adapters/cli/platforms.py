"""Which chat platforms are switched on."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bot.config.settings import Config
    from bot.messaging.platform import Platform

TOKENS = {
    "slack": ("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"),
    "discord": ("DISCORD_BOT_TOKEN",),
    "telegram": ("TELEGRAM_BOT_TOKEN",),
}


def switched_on() -> list[str]:
    """One of Slack's two tokens is enough here, so that the missing one gets named."""
    return [name for name, tokens in TOKENS.items() if any(map(os.environ.get, tokens))]


def create_platforms(config: "Config") -> list["Platform[Any]"]:
    modules = {name: import_module(f"..{name}.platform", __package__) for name in switched_on()}
    return [module.create(getattr(config, name), os.environ) for name, module in modules.items()]
