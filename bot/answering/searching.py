"""Search results in the form that adapters show."""

import asyncio

from agent.answer import Source
from bot.messaging.messages import storable
from rag.library import View


async def search_pages(
    view: View,
    query: str,
    *,
    k: int = 5,
    rerank: bool = True,
    sources: list[str] | None = None,
    since: float | None = None,
) -> list[Source]:
    from agent.evidence.passage import as_source

    hits = await asyncio.to_thread(
        view.search, storable(query), k=k, rerank=rerank, sources=sources, since=since
    )
    return [as_source(hit) for hit in hits]
