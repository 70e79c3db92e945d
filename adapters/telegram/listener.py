"""Our own long polling loop, since the SDK's confirms updates before they are handled."""

import asyncio
import logging

from telegram import Bot, Update
from telegram.error import Conflict, InvalidToken

from adapters.network import describe
from adapters.optional import OptionalCalls
from adapters.telegram import api, events
from bot.messaging.platform import Receiver

logger = logging.getLogger(__name__)

_UPDATE_TYPES = (Update.MESSAGE, Update.EDITED_MESSAGE, Update.CALLBACK_QUERY)
_POLL_SECONDS = 25
_MAX_BACKOFF_SECONDS = 30
_TOAST_SECONDS = 1.5


class Listener:
    def __init__(self, client: Bot, optional: OptionalCalls) -> None:
        self._client = client
        self._optional = optional
        self._offset: int | None = None
        self._unanswered: set[str] = set()
        self.connected = False

    async def run(self, receiver: Receiver) -> None:
        pause = 0.0
        try:
            while True:
                try:
                    await self._poll(receiver)
                    pause = 0
                except InvalidToken:
                    # A proxy's 404 is reported in the same way, so ask again before giving up.
                    if pause >= 1:
                        raise api.token_refused() from None
                    pause = await self._back_off(pause, "the token was refused")
                except Conflict:
                    cause = "another program polls with this token; stop it, or use another bot"
                    pause = await self._back_off(pause, cause)
                except Exception as error:
                    pause = await self._back_off(pause, describe(error))
        finally:
            self.connected = False

    def claim_callback(self, callback: str) -> bool:
        """A callback query can be answered only once. Return True to the first caller."""
        unanswered = callback in self._unanswered
        self._unanswered.discard(callback)
        return unanswered

    async def _back_off(self, pause: float, cause: str) -> float:
        self.connected = False
        logger.warning("telegram: cannot receive (%s); trying again", cause)
        await asyncio.sleep(pause)
        return min(2 * pause + 0.5, _MAX_BACKOFF_SECONDS)

    async def _poll(self, receiver: Receiver) -> None:
        if not self.connected:
            await self._optional.attempt("remove the webhook", self._client.delete_webhook())
        updates = await self._client.get_updates(
            offset=self._offset,
            timeout=_POLL_SECONDS if self.connected else 0,
            allowed_updates=_UPDATE_TYPES,
        )
        if self.connected and not updates:
            await asyncio.sleep(0.05)  # avoids a busy loop if a proxy ends long polls early
        self.connected = True
        for query in filter(None, (update.callback_query for update in updates)):
            self._unanswered.add(query.id)
            self._optional.start("acknowledge a button", self._stop_spinner(query.id))
        for update in updates:
            await self._dispatch(update, receiver)
            self._offset = update.update_id + 1  # the next poll acknowledges it

    async def _dispatch(self, update: Update, receiver: Receiver) -> None:
        if update.message and update.message.migrate_to_chat_id:
            logger.warning(
                "telegram: group %s is now %s. Change the id wherever the config names it.",
                update.message.chat_id,
                update.message.migrate_to_chat_id,
            )
        try:
            if incoming := await events.from_update(update, self._client.bot, receiver):
                await receiver.receive(incoming)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            # This update is malformed. Retrying it would block all later ones.
            logger.error("telegram: skipped update %s (%s)", update.update_id, type(error).__name__)

    async def _stop_spinner(self, callback: str) -> None:
        await asyncio.sleep(_TOAST_SECONDS)  # give the bot time to answer with a toast
        if self.claim_callback(callback):
            await self._client.answer_callback_query(callback)
