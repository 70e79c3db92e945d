"""Telling the editors of accepted drafts that have left search."""

import time

from agent.curator.drafting.draft import Draft
from bot.access import visibility
from bot.access.views import Views
from bot.access.visibility import is_visible
from bot.config.settings import Config
from bot.curation.draft_obstacles import obstacle
from bot.i18n import catalogue
from bot.messaging.messages import Post, Reply, channel_address
from bot.messaging.posts import outbox_row
from rag.library import View
from storage.admin import controls
from storage.curation import drafts as stored
from storage.database import Database
from storage.queues import outbox


async def report_left_search(
    config: Config, database: Database, views: Views, draft: Draft, cause: str
) -> None:
    """In the admin log, and in `admin_channel`."""
    detail = f"“{draft.subject}”: {cause}"
    await database.call(controls.log_action, "wikibot", "draft left search", detail)
    if not config.admin_channel:
        return
    address = channel_address(config.admin_channel)
    markdown = catalogue.text("draft.left_elsewhere", "en")
    if is_visible(visibility.of_draft(draft).ignoring_pages(), await views.of(address)):
        markdown = catalogue.markdown("draft.left", "en", subject=draft.subject, cause=cause)
    post = Post(address=address, reply=Reply(markdown=markdown))
    await database.call(outbox.add, outbox_row(f"draft {draft.id} {time.time()}", "drafts", post))


def out_of_search(database: Database, view: View) -> int:
    """Blocking. How many drafts of this audience were accepted, and are not searched now."""
    rows = [*stored.newest_first(database, "accepted"), *stored.newest_first(database, "outdated")]
    return sum(
        draft.state == "outdated" or obstacle(draft, view, "en") is not None
        for draft in (Draft.model_validate(row.draft) for row in rows)
        if is_visible(visibility.of_draft(draft).ignoring_pages(), view)
    )
