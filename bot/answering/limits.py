"""The limits on a question's length, and on how often a user may ask."""

from bot.config.settings import LimitSettings
from bot.messaging.refusals import RateLimitedError, RefusedError
from storage.database import Database
from storage.queues import inbox


def check_text(limits: LimitSettings, text: str) -> None:
    limit = limits.question_characters
    if len(text) > limit:
        raise RefusedError("too_long", length=f"{len(text):,}", limit=f"{limit:,}")
    if not text.strip():
        raise RefusedError("empty")


async def charge(database: Database, limits: LimitSettings, inbox_id: int) -> None:
    """Count a message against its sender's rate limits, or raise if they are used up."""
    spans = {60: limits.questions_per_minute, 86_400: limits.questions_per_day}
    if limited := await database.call(inbox.charge, inbox_id, spans):
        raise RateLimitedError(limited.until, told=limited.told)
