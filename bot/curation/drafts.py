"""Drafts, for chat and the console. The caller has checked that `user` is an admin.

`view` is what that admin may see: a draft that rests on any other page does not exist for them.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING
from uuid import uuid4

from agent.curator.drafting.draft import Draft, Kind
from bot.access.stored_answers import wiki_sources
from bot.answering import budget
from bot.answering.passage_changes import changed_quote
from bot.answering.questions import storable
from bot.curation.draft_pages import as_page
from bot.i18n import catalogue
from bot.services import Services
from rag.library import View
from rag.safety.masking import mask_secrets
from storage.admin import controls
from storage.curation import drafts as stored
from storage.curation.tables import StoredDraft
from storage.errors import WikiBotError
from storage.index import added_pages
from storage.index.tables import AddedPage

if TYPE_CHECKING:
    from agent.curator.drafting.workflow import Desk

_LONGEST_SUBJECT = 200
_LONGEST_NOTE = 2000


class DraftError(WikiBotError):
    def __init__(self, reason: str, **values: object) -> None:
        self.reason = reason
        self._values = values
        super().__init__(self.wording("en"))

    def wording(self, language: str) -> str:
        return catalogue.text(f"draft.refused.{self.reason}", language, **self._values)


async def create(
    services: Services,
    view: View,
    user: str,
    kind: Kind,
    subject: str,
    pages: Sequence[tuple[str, str]] = (),
) -> Draft:
    """Write a draft from these pages, by source and path, or from those that search finds."""
    from agent.curator.drafting import workflow

    subject = " ".join(_accepted_text(subject, _LONGEST_SUBJECT).split())
    for source, path in pages:
        if not view.info(source, path):
            raise DraftError("page", name=f"{source}/{path}")
    draft = Draft(
        id=uuid4().hex[:8],
        kind=kind,
        subject=subject,
        language=catalogue.language_of(subject),
        requested_by=user,
        pages=list(dict.fromkeys(pages)),
    )
    async with _desk(services, view) as desk:
        draft, checkpoint = await workflow.start(draft, desk)
    await services.database.call(stored.add, _row(draft, checkpoint, revision=1))
    return draft


async def listed(services: Services, view: View) -> list[Draft]:
    """Newest first, without the rejected ones."""
    rows = await services.database.call(stored.newest_first)
    drafts = [Draft.model_validate(row.draft) for row in rows if row.state != "rejected"]
    return [draft for draft in drafts if draft.is_visible(view)]


async def get(services: Services, view: View, draft_id: str) -> Draft:
    return (await _load(services, view, draft_id))[0]


async def accept(services: Services, view: View, user: str, draft_id: str, revision: int) -> Draft:
    """Make it searchable. `revision` is the one that the admin has read."""
    from agent.curator.drafting import workflow

    draft, checkpoint = await _load(services, view, draft_id)
    if draft.revision != revision or draft.state in ("accepted", "rejected"):
        raise DraftError("changed")
    if draft.state == "outdated" or not await asyncio.to_thread(_is_current, draft, view):
        raise DraftError("outdated")
    if not draft.is_complete:
        raise DraftError("incomplete" if draft.body else "empty")
    decision = workflow.Decision(action="accept", user=user, note="")
    return await _advance(services, draft, *await workflow.resume(checkpoint, decision, None))


async def reject(services: Services, view: View, user: str, draft_id: str) -> Draft:
    """Also withdraws a draft that was accepted."""
    from agent.curator.drafting import workflow

    draft, checkpoint = await _load(services, view, draft_id)
    if draft.state == "waiting":
        decision = workflow.Decision(action="reject", user=user, note="")
        return await _advance(services, draft, *await workflow.resume(checkpoint, decision, None))
    rejected = draft.model_copy(update={"state": "rejected", "decided_by": user})
    return await _advance(services, draft, rejected, b"")


async def revise(services: Services, view: View, user: str, draft_id: str, note: str) -> Draft:
    """Have it written again. The note says what to change, and may give facts to cite. An accepted
    draft leaves search until it is accepted again."""
    from agent.curator.drafting import workflow

    note = _accepted_text(note, _LONGEST_NOTE)
    draft, checkpoint = await _load(services, view, draft_id)
    async with _desk(services, view) as desk:
        if draft.state == "waiting":
            decision = workflow.Decision(action="revise", user=user, note=note)
            outcome = await workflow.resume(checkpoint, decision, desk)
        else:  # its run has ended
            changes = {"state": "waiting", "decided_by": None, "notes": [*draft.notes, note]}
            outcome = await workflow.start(draft.model_copy(update=changes), desk)
    if draft.body and not outcome[0].body:
        raise DraftError("worse")
    return await _advance(services, draft, *outcome)


async def withdraw_outdated(services: Services) -> None:
    """After a reindex, take out of search each draft whose pages no longer say what it cites."""
    if not (rows := await services.database.call(stored.newest_first, "accepted")):
        return
    view = await services.whole_view()
    for draft in (Draft.model_validate(row.draft) for row in rows):
        # One whose page is hidden or gone is out of search already, and returns with the page.
        if draft.is_visible(view) and not await asyncio.to_thread(_is_current, draft, view):
            outdated = draft.model_copy(update={"state": "outdated"})
            row = _row(outdated, b"", draft.revision + 1)
            await services.database.call(stored.advance, row, draft.path, None)


def _accepted_text(text: str, longest: int) -> str:
    if not text.strip() or len(text) > longest:
        raise DraftError("length", limit=longest)
    return mask_secrets(storable(text).strip())


def _is_current(draft: Draft, view: View) -> bool:
    return not any(changed_quote(source, view) for source in wiki_sources(draft.sources))


@asynccontextmanager
async def _desk(services: Services, view: View) -> AsyncIterator["Desk"]:
    from agent.curator.drafting.workflow import Desk

    agent = await asyncio.to_thread(lambda: services.agent)
    if not agent.model:
        raise DraftError("no_model")
    if not await services.database.call(budget.has_tokens, services.config.llm.daily_tokens):
        raise DraftError("budget")
    await asyncio.to_thread(agent.warm_up, view.language)
    desk = Desk(agent.model, agent.reviewer(view.language), view)
    try:
        yield desk
    finally:
        await services.database.call(budget.spend, desk.tokens)


async def _load(services: Services, view: View, draft_id: str) -> tuple[Draft, bytes]:
    row = await services.database.call(stored.get, storable(draft_id))
    if not (row and (draft := Draft.model_validate(row.draft)).is_visible(view)):
        raise DraftError("unknown")
    return draft, row.checkpoint


def _row(draft: Draft, checkpoint: bytes, revision: int) -> StoredDraft:
    draft.revision, draft.updated_at = revision, time.time()
    return StoredDraft(
        id=draft.id,
        revision=revision,
        state=draft.state,
        draft=draft.model_dump(mode="json"),
        checkpoint=checkpoint if draft.state == "waiting" else b"",
        updated_at=draft.updated_at,
    )


async def _advance(services: Services, before: Draft, after: Draft, checkpoint: bytes) -> Draft:
    page = None
    if after.state == "accepted":
        page = AddedPage(
            source=added_pages.source_name([source for source, _ in after.rests_on]),
            path=after.path,
            page=as_page(after).model_dump_json(),
            rests_on=[list(each) for each in after.rests_on],
            added_by=after.decided_by or "",
            added_at=time.time(),
        )
    row = _row(after, checkpoint, before.revision + 1)
    if not await services.database.call(stored.advance, row, after.path, page):
        raise DraftError("changed")
    if "accepted" in (before.state, after.state):
        await services.database.call(controls.set_flag, "reindex added", time.time())
    return after
