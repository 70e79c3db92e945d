"""Building an indexer from the current config."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

from bot.answering import budget
from bot.config.loading import LiveConfig
from rag.indexing.indexer import Indexer
from rag.indexing.reading import Enrich
from rag.models.store import Models
from storage.database import Database


def create_indexer(config: LiveConfig, database: Database, models: Models) -> Indexer:
    settings, enricher = config.current, partial(_enricher, config, database)
    return Indexer(database, models, settings.sources, settings.limits, settings.language, enricher)


@contextmanager
def _enricher(config: LiveConfig, database: Database) -> Iterator[Enrich | None]:
    llm = config.current.llm
    if not (config.current.curator.enrich and llm.model):
        yield None
        return
    from agent.curator.enrichment import Enricher

    may_spend = partial(budget.has_tokens, database, llm.daily_tokens)
    spend = partial(budget.spend, database)
    with closing(Enricher(database, llm, may_spend=may_spend, spend=spend)) as enricher:
        yield enricher
