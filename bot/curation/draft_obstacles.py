"""Why a draft cannot be accepted, or is out of search."""

from agent.curator.drafting.draft import Draft
from bot.answering.passage_changes import changed_quote
from bot.i18n import catalogue
from bot.messaging.citations import wiki_sources
from rag.library import View


def missing_pages(draft: Draft, view: View) -> list[str]:
    """Those that it was written from and that are hidden, deleted or rolled back."""
    return [f"{source}/{path}" for source, path in draft.rests_on if not view.info(source, path)]


def changed_pages(draft: Draft, view: View) -> list[str]:
    """Blocking. Those that no longer say what it cites."""
    changed = (each for each in wiki_sources(draft.sources) if changed_quote(each, view))
    return list(dict.fromkeys(f"{each.source}/{each.path}" for each in changed))


def obstacle(draft: Draft, view: View, language: str) -> str | None:
    """Blocking. A sentence or two of plain text, or None if nothing is in its way."""
    if pages := missing_pages(draft, view):
        return catalogue.text("draft.missing", language, pages=", ".join(pages))
    if pages := changed_pages(draft, view):
        return catalogue.text("draft.changed", language, pages=", ".join(pages))
    if draft.is_complete:
        return None
    kind = "incomplete" if draft.body else "unsupported" if draft.problems else "empty"
    return catalogue.text(f"draft.refused.{kind}", language)
