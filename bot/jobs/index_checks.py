"""Before and after an unattended reindex: the question file, and word of a failure."""

import logging
from collections.abc import Callable

from bot.chat.delivery import outbox_row
from bot.i18n import catalogue
from bot.messaging.messages import Post, Reply, channel_address
from bot.messaging.wording import bullets, day, short_hash
from bot.services import Services
from rag.indexing.receipt import Receipt
from storage.index.tables import Version
from storage.queues import outbox

logger = logging.getLogger(__name__)


def gate(services: Services) -> Callable[[Version], str | None] | None:
    settings = services.config.reindex
    if (questions := settings.questions) is None:
        return None

    def check(candidate: Version) -> str | None:
        from bot.evaluation import searching

        view = services.library.preview(candidate, services.whole_audience())
        return searching.gate(questions, view, settings.min_hit_rate)

    return check


async def report_failure(services: Services, receipt: Receipt) -> None:
    for failure in receipt.failures:
        logger.error("Reindex: %s", failure)
    if not (receipt.failures and (channel := services.config.admin_channel)):
        return
    address = channel_address(channel)
    visible = receipt.seen_by((await services.access.audience(address)).sources).failures
    lines = [catalogue.escape(each) for each in visible]
    if len(visible) < len(receipt.failures):
        lines.append(catalogue.text("reindex.failed_elsewhere", "en"))
    markdown = f"{catalogue.text('reindex.failed', 'en')}\n{bullets(lines)}"
    # The same failure is told once a day, however often the run is tried again.
    key = f"failure {day(receipt.started_at)} {short_hash(*receipt.failures)}"
    row = outbox_row(key, key, Post(address=address, reply=Reply(markdown=markdown)))
    await services.database.call(outbox.add, row)
