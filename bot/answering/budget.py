"""The language model's daily tokens, counted by UTC day across replicas. Both functions block."""

from datetime import UTC, datetime

from storage.admin import controls
from storage.database import Database


def has_tokens(database: Database, daily_tokens: int) -> bool:
    return not daily_tokens or controls.flag(database, _today()) < daily_tokens


def spend(database: Database, tokens: int) -> None:
    if tokens:
        controls.add_to_flag(database, _today(), tokens)


def _today() -> str:
    return f"tokens {datetime.now(UTC):%Y-%m-%d}"
