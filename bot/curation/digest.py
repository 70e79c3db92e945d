"""The weekly list of gaps, posted in the admin channel."""

from datetime import UTC, datetime

from bot.access.audiences import Access
from bot.access.pause import is_paused
from bot.access.views import Views
from bot.config.loading import LiveConfig
from bot.curation.gaps import GapFinder, gaps_markdown
from bot.messaging.messages import Post, Reply, channel_address
from bot.messaging.posts import outbox_row
from storage.admin import controls
from storage.database import Database
from storage.queues import outbox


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
        if gaps := await self._gaps.find(await self._views.of(address)):
            post = Post(address=address, reply=Reply(markdown=gaps_markdown(gaps, "en")))
            await self._database.call(outbox.add, outbox_row(f"digest {week}", "digest", post))
        await self._database.call(controls.set_flag, "digest", week)
