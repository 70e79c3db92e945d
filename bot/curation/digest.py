"""The weekly list of gaps, for the admin channel and for the owners of their nearest pages."""

import logging
from datetime import UTC, datetime

from bot.access.audiences import Access
from bot.access.pause import is_paused
from bot.access.views import Views
from bot.config.loading import LiveConfig
from bot.config.settings import PLATFORMS
from bot.curation.gaps import Gap, GapFinder, gaps_markdown
from bot.messaging.messages import Address, Post, Reply, channel_address, direct_address
from bot.messaging.posts import outbox_row
from bot.messaging.refusals import RefusedError
from storage.admin import controls
from storage.database import Database
from storage.queues import outbox

logger = logging.getLogger(__name__)


class Digest:
    def __init__(
        self, config: LiveConfig, database: Database, access: Access, views: Views, gaps: GapFinder
    ) -> None:
        self._config = config
        self._database = database
        self._access = access
        self._views = views
        self._gaps = gaps

    async def send(self) -> None:
        """Posts at most once a week, so it can be called often."""
        config, week = self._config.current, float(f"{datetime.now(UTC):%G%V}")
        if not (config.notices.weekly_digest and config.admin_channel):
            return
        if (
            await is_paused(self._database)
            or await self._database.call(controls.flag, "digest") == week
        ):
            return
        address = channel_address(config.admin_channel)
        await self._access.admit(address)
        gaps = await self._gaps.find(await self._views.of(address))
        await self._post(f"digest {week}", address, gaps, "gaps.some")
        every = await self._gaps.find(await self._views.whole())
        for owner in sorted({owner for gap in every for owner in gap.owners}):
            await self._send_to_owner(owner, week)
        await self._database.call(controls.set_flag, "digest", week)

    async def _send_to_owner(self, owner: str, week: float) -> None:
        """Any page can name an owner, so only an editor is sent people's questions."""
        address = direct_address(owner)
        if address.platform not in PLATFORMS or not await self._access.is_editor(owner):
            return
        try:
            await self._access.admit(address)
        except RefusedError as refusal:
            logger.warning("%s gets no list of gaps: %s", owner, refusal)
            return
        gaps = await self._gaps.find(await self._views.of(address))
        own = [gap for gap in gaps if owner in gap.owners]
        await self._post(f"digest {week} {owner}", address, own, "gaps.yours")

    async def _post(self, key: str, address: Address, gaps: list[Gap], heading: str) -> None:
        if gaps:
            post = Post(address=address, reply=Reply(markdown=gaps_markdown(gaps, "en", heading)))
            await self._database.call(outbox.add, outbox_row(key, key, post))
