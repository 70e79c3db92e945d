"""Changing settings from the console. They are stored in the database, and the config file wins."""

import asyncio
import time
from collections.abc import Mapping
from typing import Any

from bot.config.loading import LiveConfig
from bot.config.saved import Saved
from bot.messaging.refusals import RefusedError
from storage.admin import settings
from storage.admin.tables import Setting
from storage.database import Database


class ConsoleSettings:
    def __init__(self, config: LiveConfig, database: Database) -> None:
        self._config = config
        self._database = database

    async def listed(self) -> list[tuple[Saved, bool]]:
        """Each setting, oldest first, and whether the config file overrides it."""
        await self.refresh()
        return [
            (each, not each.item and self._config.sets(each.key)) for each in self._config.saved()
        ]

    async def set(self, author: str, values: Mapping[str, Any]) -> None:
        """Set all of these keys or none. Refuses one that the config file would override."""
        for key in values:
            if self._config.sets(key):
                raise RefusedError("set_in_file", name=key)
        await self._save([Saved(k, "", value, author, time.time()) for k, value in values.items()])

    async def add(self, author: str, key: str, item: str, value: Any) -> None:
        """Add an entry to a list, or replace the one that `item` names."""
        await self._save([Saved(key, item, value, author, time.time())])

    async def remove(self, key: str, item: str = "") -> None:
        if not await self._database.call(settings.remove, key, item):
            raise RefusedError("gone")
        await self.refresh()

    async def refresh(self) -> None:
        await asyncio.to_thread(self._config.refresh, self._database)

    async def _save(self, new: list[Saved]) -> None:
        self._config.check(new)
        await self._database.call(settings.save, [Setting(**vars(each)) for each in new])
        await self.refresh()
