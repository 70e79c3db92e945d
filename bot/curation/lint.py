"""The curator's findings, for chat, the terminal and the console."""

import asyncio

from agent.curator.lint import Finding, lint
from bot.config.loading import LiveConfig
from bot.i18n import catalogue
from rag.library import View
from storage.conversations import turns
from storage.database import Database


class Linter:
    def __init__(self, config: LiveConfig, database: Database) -> None:
        self._config = config
        self._database = database

    async def findings(self, view: View) -> list[Finding]:
        """The most useful first. It reads every page, which takes seconds on a large wiki."""
        citations = await self._database.call(turns.citation_counts)
        stale_days = self._config.current.curator.stale_days
        return await asyncio.to_thread(lint, view, citations, stale_days=stale_days)


def describe(finding: Finding, language: str) -> str:
    """One sentence of plain text, which leaves the places to the caller."""
    variant = ".moved" if "suggestion" in finding.facts else ""
    return catalogue.text(f"lint.{finding.kind}{variant}", language, **finding.facts)
