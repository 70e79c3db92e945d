"""The curator's findings, for chat, the terminal and the console."""

import asyncio

from agent.curator.lint import Finding, lint
from bot.i18n import catalogue
from bot.services import Services
from rag.library import View
from storage.conversations import turns


async def findings(services: Services, view: View) -> list[Finding]:
    """The most useful first. It reads every page, which takes seconds on a large wiki."""
    citations = await services.database.call(turns.citation_counts)
    stale_days = services.config.curator.stale_days
    return await asyncio.to_thread(lint, view, citations, stale_days=stale_days)


def describe(finding: Finding, language: str) -> str:
    """One sentence of plain text, which leaves the places to the caller."""
    variant = ".moved" if "suggestion" in finding.facts else ""
    return catalogue.text(f"lint.{finding.kind}{variant}", language, **finding.facts)
