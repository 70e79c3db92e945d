"""Handling one row of the inbox: admit, limit, then answer or run a command."""

import logging
import re

from bot.answering import questions
from bot.chat import replies as chat
from bot.chat.delivery import outbox_row
from bot.chat.threads import role_of
from bot.commands.call import Action, Call
from bot.commands.table import BUTTON_ACTIONS, COMMAND_ACTIONS, spoken_action
from bot.i18n import catalogue
from bot.messaging.messages import Address, Incoming, Post, Reply
from bot.messaging.platform import COMMANDS
from bot.messaging.refusals import RateLimitedError, RefusedError
from bot.services import Services
from bot.telemetry.tracing import traced
from storage.conversations.tables import Turn
from storage.errors import StorageError, WikiBotError
from storage.queues import inbox, leases
from storage.queues.tables import Inbox

logger = logging.getLogger(__name__)

_ADMISSION_ATTEMPTS = 3
# A message that keeps killing the process must not be taken up for ever.
_MOST_ATTEMPTS = 10


async def handle(services: Services, row: Inbox) -> None:
    incoming = Incoming.model_validate(row.incoming)
    handling = _Handling(services, incoming, row.id)
    with traced() as trace:
        try:
            if row.attempts > _MOST_ATTEMPTS:
                raise RuntimeError(f"Gave up after {_MOST_ATTEMPTS} attempts")
            posts = await handling.respond()
        except StorageError:
            raise
        except RefusedError as refusal:
            if refusal.reason == "unchecked" and row.attempts < _ADMISSION_ATTEMPTS:
                await services.database.call(leases.postpone, row, row.attempts)
                return
            # A command waits for some reply, but a message need not hear the same twice.
            told = isinstance(refusal, RateLimitedError) and refusal.told
            silent = told and incoming.kind == "message"
            posts = [] if silent else handling.remark(refusal.wording(handling.language))
        except WikiBotError as error:
            posts = handling.remark(catalogue.escape(str(error)))
        except Exception:
            logger.exception("Could not answer on %s", row.platform)
            posts = handling.remark(catalogue.text("failed", handling.language, trace=trace))
        rows = [
            outbox_row(chat.reply_key(incoming, position), incoming.conversation, post)
            for position, post in enumerate(posts)
        ]
        await services.database.call(inbox.finish, row, rows, handling.turn)
        if handling.turn:
            questions.announce(services, handling.turn)


class _Handling:
    """One message on its way. Where and how to tell of a failure depends on how far it came."""

    def __init__(self, services: Services, incoming: Incoming, inbox_id: int) -> None:
        self._services = services
        self._incoming = incoming
        self._inbox_id = inbox_id
        self._address = incoming.address
        self._asked = incoming.addressed
        self.language = language_of(incoming)
        self.turn: Turn | None = None

    def remark(self, markdown: str) -> list[Post]:
        reply = Reply(markdown=markdown, brief=self._incoming.kind == "button")
        return [Post(address=self._address, reply=reply)] if self._asked else []

    async def respond(self) -> list[Post]:
        services, incoming = self._services, self._incoming
        role = await role_of(services, incoming)
        spoken = spoken_action(incoming.text) if incoming.kind != "button" else None
        if role == "ignored":
            return []
        self._asked = role == "asked"
        if spoken and not (self._asked or (incoming.in_thread and spoken[0] == "correction")):
            return []
        await services.access.admit(incoming.address)
        name, argument = split_command(incoming.text)
        channel = services.config.channel(self._address.platform, self._address.channel)
        for_admins = name in COMMAND_ACTIONS and COMMAND_ACTIONS[name].admin
        if channel.mode == "off" and not (incoming.kind == "command" and for_admins):
            raise RefusedError("off")
        if spoken:
            return await self._run(*spoken)
        if incoming.kind == "message":
            return await self._answer(incoming.text)
        if incoming.kind == "button":
            if name not in BUTTON_ACTIONS:
                raise RefusedError("gone")
            return await self._run(name, BUTTON_ACTIONS[name], argument.partition(" ")[0])
        if name not in COMMANDS:
            return self.remark(catalogue.markdown("unknown_command", self.language, name=name[:40]))
        if not argument and (name == "ask" or COMMAND_ACTIONS[name].needs_argument):
            example = {"name": name, "argument": COMMANDS[name]}
            return self.remark(catalogue.text("needs_argument", self.language, **example))
        if name == "ask":
            return await self._answer(argument)
        return await self._run(name, COMMAND_ACTIONS[name], argument)

    async def _answer(self, text: str) -> list[Post]:
        services, incoming = self._services, self._incoming
        await questions.check_running(services)
        if not text.strip() and incoming.has_attachment:
            return self.remark(catalogue.text("attachment", self.language))
        questions.check_text(services, text)
        if self._asked:
            await questions.charge(services, self._inbox_id)
            self._address = await chat.begin(services, incoming)
            turn = await chat.answer_asked(services, incoming, self._address, text, self.language)
            self.turn = turn
        else:
            self.turn = await chat.answer_overheard(
                services, incoming, self._inbox_id, self.language
            )
        if self.turn is None:
            return []
        return [chat.turn_post(services, self.turn, unread_attachment=incoming.has_attachment)]

    async def _run(self, name: str, action: Action, argument: str) -> list[Post]:
        services, origin = self._services, self._address
        if action.admin and not await services.access.is_admin(origin.asker):
            raise RefusedError("not_admin", id=origin.asker)
        if argument:
            questions.check_text(services, argument)
        if not action.while_paused:
            await questions.check_running(services)
        if action.charged:
            await questions.charge(services, self._inbox_id)
        if action.admin:
            await services.log_action(origin.asker, name, argument)
        if action.private and not origin.private:
            self._address = services.platforms[origin.platform].privately(origin)
        call = Call(services, self._incoming, self._address, argument, self.language)
        result = await action.handle(call)
        if isinstance(result, str):
            result = self.remark(result)
        elif isinstance(result, Reply):
            result = [Post(address=self._address, reply=result)]
        return [*result, *self._pointer(origin)]

    def _pointer(self, origin: Address) -> list[Post]:
        """Someone who typed in a group would not know that the reply went to another chat."""
        if self._address.reach != "direct" or origin.private:
            return []
        markdown = catalogue.text("sent_privately", self.language)
        reply = Reply(markdown=markdown, brief=self._incoming.kind == "button")
        return [Post(address=origin, reply=reply)]


def split_command(text: str) -> tuple[str, str]:
    name, argument, *_ = *re.split(r"\s+", text.strip(), maxsplit=1), ""
    return name.lower() or "help", argument


def language_of(incoming: Incoming) -> str:
    if incoming.kind == "button":  # its action ends with the language of its message
        return catalogue.language_of("", incoming.locale or incoming.text.rpartition(" ")[2])
    words = split_command(incoming.text)[1] if incoming.kind == "command" else incoming.text
    return catalogue.language_of(words[:2000], incoming.locale)
