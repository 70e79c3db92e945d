"""Turning a crontab line into an APScheduler trigger."""

from apscheduler.triggers.base import BaseTrigger
from apscheduler.triggers.combining import OrTrigger
from apscheduler.triggers.cron import CronTrigger

_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat", "sun")


def cron_trigger(line: str, timezone: str) -> BaseTrigger:
    """APScheduler's own parser counts weekdays from Monday, and needs both day fields to match
    where cron needs either."""
    try:
        minute, hour, day, month, weekday = line.lower().split()
        times = {"minute": minute, "hour": hour, "month": month, "timezone": timezone}
        if day.startswith("*") or weekday.startswith("*"):
            return CronTrigger(day=day, day_of_week=_named(weekday), **times)
        by_weekday = CronTrigger(day_of_week=_named(weekday), **times)
        return OrTrigger([CronTrigger(day=day, **times), by_weekday])
    except (ValueError, IndexError):
        raise ValueError(
            f"'{line}' is not a cron line; give minute, hour, day, month, weekday, as in 0 3 * * *"
        ) from None


def _named(weekdays: str) -> str:
    names: list[str] = []
    for part in weekdays.split(","):
        span, _, step = part.partition("/")
        ends = span.replace("*", "0-6").split("-")
        first, last = (
            _DAYS.index(end) if end in _DAYS else int(end) for end in (ends[0], ends[-1])
        )
        last = 7 if last == 0 < first else last
        names.extend(_DAYS[number] for number in range(first, last + 1, int(step or 1)))
    return ",".join(names)
