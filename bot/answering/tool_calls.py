"""Tool calls that change something, and so wait for an admin to allow them."""

from bot.answering.asking import Asking
from bot.answering.questions import Answerer
from bot.config.loading import LiveConfig
from bot.messaging.messages import Address
from bot.messaging.platform import Platforms
from bot.messaging.posts import outbox_row, turn_post
from bot.messaging.refusals import RefusedError
from storage.admin import controls
from storage.conversations import turns
from storage.database import Database
from storage.queues import outbox


class ToolCalls:
    def __init__(
        self, config: LiveConfig, database: Database, platforms: Platforms, answerer: Answerer
    ) -> None:
        self._config = config
        self._database = database
        self._platforms = platforms
        self._answerer = answerer

    async def allow(self, turn_id: str) -> None:
        """Ask a turn's question again, with permission to make the call that it waited for."""
        waiting = await self._database.call(turns.get, turn_id)
        request = await self._database.call(controls.take_call, turn_id)
        if not (waiting and request):
            raise RefusedError("gone")
        asking = Asking(
            waiting.question,
            Address.model_validate(waiting.address),
            waiting.conversation,
            waiting.session_id,
            waiting.language,
            approved_calls=(request.call["key"],),
        )
        turn = await self._answerer.take_turn(asking)
        turn.platform = waiting.platform
        await self._database.call(turns.add, turn)
        if turn.platform in self._platforms:
            row = outbox_row(
                f"allowed {turn_id}", turn.conversation, turn_post(self._config.current, turn)
            )
            await self._database.call(outbox.add, row)
