"""Drafts, for chat and the console. The caller has checked that `user` is an admin.

`view` is what that admin may see: a draft made from any other page is treated as unknown.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING
from uuid import uuid4

from agent.curator.drafting.draft import Draft, Kind
from bot.access import visibility
from bot.access.views import Views
from bot.access.visibility import is_visible
from bot.answering import budget
from bot.answering.agent_runner import AgentRunner
from bot.answering.passage_changes import changed_quote
from bot.config.loading import LiveConfig
from bot.curation.draft_pages import as_page
from bot.i18n import catalogue
from bot.messaging.citations import wiki_sources
from bot.messaging.messages import storable
from rag.library import View
from rag.safety.masking import mask_secrets
from storage.admin import controls
from storage.curation import drafts as stored
from storage.curation.tables import StoredDraft
from storage.database import Database
from storage.errors import WikiBotError
from storage.index import added_pages
from storage.index.tables import AddedPage

if TYPE_CHECKING:
    from agent.curator.drafting.workflow import RunContext

_LONGEST_SUBJECT = 200
_LONGEST_NOTE = 2000


class DraftError(WikiBotError):
    def __init__(self, reason: str, **values: object) -> None:
        self.reason = reason
        self._values = values
        super().__init__(self.wording("en"))

    def wording(self, language: str) -> str:
        return catalogue.text(f"draft.refused.{self.reason}", language, **self._values)


class Drafts:
    def __init__(
        self, config: LiveConfig, database: Database, views: Views, agents: AgentRunner
    ) -> None:
        self._config = config
        self._database = database
        self._views = views
        self._agents = agents

    async def create(
        self,
        view: View,
        user: str,
        kind: Kind,
        subject: str,
        pages: Sequence[tuple[str, str]] = (),
    ) -> Draft:
        """Write a draft from these pages, by source and path, or from those that search finds."""
        from agent.curator.drafting import workflow

        subject = " ".join(_checked_text(subject, _LONGEST_SUBJECT).split())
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
        async with self._run_context(view) as context:
            draft, checkpoint = await workflow.start(draft, context)
        await self._database.call(stored.add, _row(draft, checkpoint, revision=1))
        return draft

    async def listed(self, view: View) -> list[Draft]:
        """Newest first, without the rejected ones."""
        rows = await self._database.call(stored.newest_first)
        drafts = [Draft.model_validate(row.draft) for row in rows if row.state != "rejected"]
        return [draft for draft in drafts if _is_visible(draft, view)]

    async def get(self, view: View, draft_id: str) -> Draft:
        return (await self._load(view, draft_id))[0]

    async def accept(self, view: View, user: str, draft_id: str, revision: int) -> Draft:
        """Make it searchable. `revision` is the one that the admin has read."""
        from agent.curator.drafting import workflow

        draft, checkpoint = await self._load(view, draft_id)
        if draft.revision != revision or draft.state in ("accepted", "rejected"):
            raise DraftError("changed")
        if draft.state == "outdated" or not await asyncio.to_thread(_is_current, draft, view):
            raise DraftError("outdated")
        if not draft.is_complete:
            raise DraftError("incomplete" if draft.body else "empty")
        decision = workflow.Decision(action="accept", user=user, note="")
        return await self._advance(draft, *await workflow.resume(checkpoint, decision, None))

    async def reject(self, view: View, user: str, draft_id: str) -> Draft:
        """Also withdraws a draft that was accepted."""
        from agent.curator.drafting import workflow

        draft, checkpoint = await self._load(view, draft_id)
        if draft.state == "waiting":
            decision = workflow.Decision(action="reject", user=user, note="")
            return await self._advance(draft, *await workflow.resume(checkpoint, decision, None))
        rejected = draft.model_copy(update={"state": "rejected", "decided_by": user})
        return await self._advance(draft, rejected, b"")

    async def revise(self, view: View, user: str, draft_id: str, note: str) -> Draft:
        """Rewrite a draft. The note says what to change, and may give facts to cite. An accepted
        draft leaves search until it is accepted again."""
        from agent.curator.drafting import workflow

        note = _checked_text(note, _LONGEST_NOTE)
        draft, checkpoint = await self._load(view, draft_id)
        async with self._run_context(view) as context:
            if draft.state == "waiting":
                decision = workflow.Decision(action="revise", user=user, note=note)
                outcome = await workflow.resume(checkpoint, decision, context)
            else:  # its workflow has finished, so start another
                changes = {"state": "waiting", "decided_by": None, "notes": [*draft.notes, note]}
                outcome = await workflow.start(draft.model_copy(update=changes), context)
        if draft.body and not outcome[0].body:
            raise DraftError("worse")
        return await self._advance(draft, *outcome)

    async def withdraw_outdated(self) -> None:
        """After a reindex, remove from search each draft whose cited text has changed."""
        if not (rows := await self._database.call(stored.newest_first, "accepted")):
            return
        view = await self._views.whole()
        for draft in (Draft.model_validate(row.draft) for row in rows):
            # A draft with a hidden or deleted page is already out of search, until it is back.
            if _is_visible(draft, view) and not await asyncio.to_thread(_is_current, draft, view):
                outdated = draft.model_copy(update={"state": "outdated"})
                row = _row(outdated, b"", draft.revision + 1)
                await self._database.call(stored.advance, row, draft.path, None)

    @asynccontextmanager
    async def _run_context(self, view: View) -> AsyncIterator["RunContext"]:
        from agent.curator.drafting.workflow import RunContext

        agent = await asyncio.to_thread(lambda: self._agents.agent)
        if not agent.model:
            raise DraftError("no_model")
        if not await self._database.call(budget.has_tokens, self._config.current.llm.daily_tokens):
            raise DraftError("budget")
        await asyncio.to_thread(agent.warm_up)
        context = RunContext(agent.model, agent.reviewer, view)
        try:
            yield context
        finally:
            await self._database.call(budget.spend, context.tokens)

    async def _load(self, view: View, draft_id: str) -> tuple[Draft, bytes]:
        row = await self._database.call(stored.get, storable(draft_id))
        if not (row and _is_visible(draft := Draft.model_validate(row.draft), view)):
            raise DraftError("unknown")
        return draft, row.checkpoint

    async def _advance(self, before: Draft, after: Draft, checkpoint: bytes) -> Draft:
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
        if not await self._database.call(stored.advance, row, after.path, page):
            raise DraftError("changed")
        if "accepted" in (before.state, after.state):
            await self._database.call(controls.set_flag, "reindex added", time.time())
        return after


def _checked_text(text: str, longest: int) -> str:
    if not text.strip() or len(text) > longest:
        raise DraftError("length", limit=longest)
    return mask_secrets(storable(text).strip())


def _is_visible(draft: Draft, view: View) -> bool:
    return is_visible(visibility.of_draft(draft), view)


def _is_current(draft: Draft, view: View) -> bool:
    return not any(changed_quote(source, view) for source in wiki_sources(draft.sources))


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
