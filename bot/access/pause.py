"""While an admin has paused the bot, no wiki text goes out."""

from bot.messaging.refusals import RefusedError
from storage.admin import controls
from storage.database import Database


async def is_paused(database: Database) -> bool:
    return bool(await database.call(controls.flag, "paused"))


async def check_running(database: Database) -> None:
    if await is_paused(database):
        raise RefusedError("paused")
