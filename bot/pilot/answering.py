"""Working out what the bot would have said, one question at a time."""

import asyncio
import logging

from bot.access.pause import is_paused
from bot.access.views import Views
from bot.answering.asking import Asking
from bot.answering.questions import Answerer, Overheard
from bot.config.loading import LiveConfig
from bot.i18n.catalogue import language_of
from bot.messaging.messages import channel_address
from bot.pilot.basis import basis_of
from bot.pilot.curve import LOWEST_THRESHOLD
from bot.pilot.intake import Intake
from storage.database import Database
from storage.errors import StorageError
from storage.pilot import trials
from storage.pilot.tables import Trial

logger = logging.getLogger(__name__)


async def answer_waiting(
    config: LiveConfig, database: Database, views: Views, answerer: Answerer, intake: Intake
) -> None:
    """It uses the help channel's own code, so a channel that goes live gets these same replies."""
    while (trial := await database.call(trials.next_waiting)) and not await is_paused(database):
        view = await views.of(channel_address(trial.channel))
        basis = await asyncio.to_thread(basis_of, config, database, view)
        heard = await _overhear(trial, answerer)
        # A remark that colleagues replied to is often a request: "A vendor needs our address".
        is_chatter = not heard or not (
            heard.is_question or trial.unread_thread or heard.passes(LOWEST_THRESHOLD)
        )
        # One that was answered before is being asked again, and may have a mark.
        if is_chatter and trial.origin != "pasted" and not trial.basis:
            await database.call(trials.remove, trial.id)
            continue
        if trial.unread_thread:
            await intake.read_thread(trial)
        turn = heard.turn.model_dump() if heard else {}
        await database.call(trials.answer, trial.id, turn, basis)


async def _overhear(trial: Trial, answerer: Answerer) -> Overheard | None:
    address, language = channel_address(trial.channel), language_of(trial.question)
    try:
        return await answerer.overhear(Asking(trial.question, address, "", "", language))
    except StorageError:
        raise
    except Exception:  # a help channel would stay silent too, and the rest must not wait
        logger.exception("Could not answer a pilot question in %s", trial.channel)
        return None
