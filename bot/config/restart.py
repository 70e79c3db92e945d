"""Which config keys a process reads only when it starts."""

from collections.abc import Iterator
from operator import attrgetter

from agent.settings import LlmSettings, ToolSettings
from bot.config.settings import Config
from rag.models.settings import ModelSettings

_READ_AT_START = (
    "data_dir",
    "database_url",
    "chroma_url",
    "server.host",
    "server.port",
    "slack.api_url",
    "discord.api_url",
    "discord.gateway_url",
    "telegram.api_url",
    *(f"models.{key}" for key in ModelSettings.model_fields),
    *(f"tools.{key}" for key in ToolSettings.model_fields),
    *(f"llm.{k}" for k in LlmSettings.model_fields if k not in ("instructions", "daily_tokens")),
)


def waiting_for_restart(started: Config, current: Config) -> Iterator[str]:
    return (key for key in _READ_AT_START if attrgetter(key)(started) != attrgetter(key)(current))
