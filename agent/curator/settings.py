"""The `curator` section of the config."""

from pydantic import Field

from rag.settings import Settings


class CuratorSettings(Settings):
    enrich: bool = False  # one model call for each new section, so it is never on by default
    stale_days: int = Field(default=365, gt=0)
