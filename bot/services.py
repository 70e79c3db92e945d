"""The collaborators that every part of the bot is handed."""

import asyncio
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from agent.conversation.memory import Memory
from bot.access.audiences import Access
from bot.answering import budget
from bot.config.loading import LiveConfig
from bot.config.settings import Config
from bot.messaging.messages import Address
from bot.messaging.platform import Platform
from bot.messaging.refusals import RefusedError
from rag.indexing.indexer import Indexer
from rag.indexing.reading import Enrich
from rag.library import Library, View
from rag.models.store import Models
from rag.safety.masking import mask_personal
from rag.search.audience import Audience
from storage.admin import controls
from storage.conversations.tables import Turn
from storage.errors import StorageError, WikiBotError
from storage.index import added_pages, reads
from storage.schema import open_database

if TYPE_CHECKING:
    from agent.graph import Agent

logger = logging.getLogger(__name__)


class Services:
    def __init__(
        self,
        config: LiveConfig,
        *,
        platforms: Sequence[Platform[Any]] = (),
        serving: bool = False,
        models: Models | None = None,
    ) -> None:
        """Only the process that is `serving` opens Chroma."""
        self.live_config = config
        settings = config.current
        self.database = open_database(settings.data_dir, settings.database_url)
        self.models = models or Models(settings.models)
        chroma = (settings.chroma_url or settings.data_dir / "chroma") if serving else None
        self.library = Library(self.database, self.models, settings.search, chroma=chroma)
        self.memory = Memory(self.database)
        self.platforms = {platform.name: platform for platform in platforms}
        self.access = Access(config, self.database, self.platforms)
        self.connection_errors: dict[str, str] = {}
        self.waiting = 0  # callers of the API whose question is under way
        self.observers: list[Callable[[Turn], None]] = []  # each hears of every answered turn
        # Local models gain nothing from more questions than cores; an endpoint mostly waits.
        self.answering = asyncio.Semaphore(16 if settings.llm.model else os.cpu_count() or 2)

    @property
    def config(self) -> Config:
        return self.live_config.current

    @cached_property
    def agent(self) -> "Agent":
        from agent.curator.relations import relations
        from agent.graph import Agent

        known = partial(relations, self.database)
        return Agent(self.config.llm, self.config.tools, self.models, relations=known)

    def indexer(self) -> Indexer:
        config = self.config
        return Indexer(
            self.database,
            self.models,
            config.sources,
            config.limits,
            config.language,
            self._enriching,
        )

    @contextmanager
    def _enriching(self) -> Iterator[Enrich | None]:
        llm = self.config.llm
        if not (self.config.curator.enrich and llm.model):
            yield None
            return
        from agent.curator.enrichment import Enricher

        may_spend = partial(budget.has_tokens, self.database, llm.daily_tokens)
        spend = partial(budget.spend, self.database)
        with closing(Enricher(self.database, llm, may_spend=may_spend, spend=spend)) as enricher:
            yield enricher

    async def view(self, address: Address) -> View:
        """The wiki as a destination may see it now."""
        return await asyncio.to_thread(self.view_for, await self.access.audience(address))

    async def whole_view(self) -> View:
        """Every page, for work whose result is checked against an audience before it is shown."""
        return await asyncio.to_thread(lambda: self.view_for(self.whole_audience()))

    def whole_audience(self) -> Audience:
        configured = [source.name for source in self.config.sources]
        names = frozenset([*configured, *added_pages.sources(self.database)])
        return Audience(names, restricted=names)

    def has_index(self) -> bool:
        return reads.state(self.database).version is not None

    def view_for(self, audience: Audience) -> View:
        try:
            return self.library.view(audience)
        except StorageError:
            raise
        except WikiBotError as error:
            if not self.has_index():
                raise RefusedError("not_ready") from error
            raise

    async def paused(self) -> bool:
        return bool(await self.database.call(controls.flag, "paused"))

    async def log_action(self, admin: str, action: str, detail: str = "") -> None:
        logger.info("Admin %s: %s", admin, action)
        await self.database.call(controls.log_action, admin, action, mask_personal(detail)[:500])

    async def close(self) -> None:
        if "agent" in self.__dict__:
            await self.agent.close()
        self.library.close()
        self.database.close()
