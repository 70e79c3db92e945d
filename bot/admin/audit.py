"""The log of what admins did."""

import logging

from bot.access.audiences import Access
from bot.config.loading import LiveConfig
from bot.messaging.messages import direct_address
from rag.safety.masking import mask_personal, mask_secrets
from storage.admin import controls
from storage.admin.tables import AdminAction
from storage.database import Database

__all__ = ["AdminAction", "AuditLog"]

logger = logging.getLogger(__name__)

_ACTIONS_SHOWN = 50


class AuditLog:
    def __init__(self, config: LiveConfig, database: Database, access: Access) -> None:
        self._config = config
        self._database = database
        self._access = access

    async def record(self, admin: str, action: str, detail: str = "") -> None:
        logger.info("Admin %s: %s", admin, action)
        detail = mask_personal(mask_secrets(detail))[:500]
        await self._database.call(controls.log_action, admin, action, detail)

    def record_from_terminal(self, action: str, detail: str) -> None:
        """Blocking."""
        controls.log_action(self._database, "terminal", action, detail)

    async def recent(self, admin: str) -> list[AdminAction]:
        """A detail can name any page, so only its author and those who see every source get it."""
        audience = await self._access.audience(direct_address(admin))
        sees_all = all(source.name in audience.sources for source in self._config.current.sources)
        return [
            each if sees_all or each.user == admin else AdminAction(**{**dict(each), "detail": ""})
            for each in await self._database.call(controls.actions, _ACTIONS_SHOWN)
        ]
