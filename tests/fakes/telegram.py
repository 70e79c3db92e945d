"""Telegram's Bot API on loopback, with the documented limits."""

import asyncio
import itertools
import json
import re
import time

from aiohttp import web

from tests.fakes.chat import FakeChat, Message
from tests.fakes.chat_markup import (
    MarkupError,
    Shown,
    read_telegram,
    telegram_mentions,
    utf16_length,
)

USERNAME = "Wiki_Bot"
_JSON_FIELDS = ("link_preview_options", "reply_markup", "reply_parameters", "commands")


class RefusedError(Exception):
    def __init__(self, description, status=400, **parameters):
        super().__init__(description)
        self.status, self.parameters = status, parameters


class FakeTelegram(FakeChat):
    name = "telegram"
    bot, other_bot = "9000", "9001"
    member, colleague, stranger = "101", "102", "103"
    group = "-1009"
    channel, other_channel, foreign_channel = "-1001", "-1002", "-1003"
    secrets = {"TELEGRAM_BOT_TOKEN": "9000:fake-telegram-secret"}
    limit = 4096
    operations = {
        "deleteMessage": "delete",
        "editMessageText": "edit",
        "getChatMember": "lookup",
        "getUpdates": "connect",
        "sendChatAction": "indicator",
        "sendMessage": "post",
        "setMyCommands": "register",
    }

    def __init__(self):
        super().__init__()
        self.retry_after = 0  # whole seconds
        self.privacy_mode = False
        self.webhook = False
        self.never_started: set[str] = set()  # users whom the bot may not write to first
        self.migrated: dict[str, int] = {}
        self.group_members = [self.member]
        self.members = {
            self.channel: [self.bot, self.member, self.colleague],
            self.other_channel: [self.bot, self.member, self.colleague],
            self.foreign_channel: [self.bot, self.stranger],
            self.group: self.group_members,
        }
        self.updates: list[dict] = []
        self._numbers = itertools.count(1000)
        self._waiting: list[list] = []  # [update, message, when it was last handed out]
        self._poll = None

    @property
    def settings(self):
        return {"api_url": f"{self.url}/bot", "allow": [self.channel, self.other_channel]}

    @property
    def connected(self):
        return self._poll is not None and self._poll.transport is not None

    @property
    def unacknowledged(self):
        return len(self._waiting)

    def add_member(self, number):
        self.members[self.channel].append(user := str(100_000 + number))
        return user

    def mention(self, user):
        return f"@user{user}"

    def follows(self, post, question):
        place = (post.channel, post.thread, post.reply_to)
        return place == (question.channel, question.thread, question.id)

    # People

    async def say(
        self,
        text,
        *,
        user=None,
        channel=None,
        after=None,
        mention=True,
        attachment=False,
        topic=None,
        **fields,
    ):
        channel = after.channel if after else channel or self.channel
        message = Message(str(next(self._numbers)), channel, user or self.member)
        message.thread = after.thread if after else topic and str(topic)
        message.reply_to = after and after.id
        text = f"@{USERNAME.lower()} {text}" if mention else text
        message.payload = self._json(message) | self._written(text, attachment) | fields
        if after:
            replied = {k: v for k, v in after.payload.items() if k != "reply_to_message"}
            message.payload["reply_to_message"] = replied
            message.payload.setdefault("message_thread_id", int(after.reply_to or after.id))
        elif topic:
            opening = self._json(Message(str(topic), channel, self.colleague, str(topic)))
            opening["forum_topic_created"] = {"name": "Topic", "icon_color": 1}
            message.payload["reply_to_message"] = opening
        self.said.append(message)
        to_bot = text.startswith("/") or (after and after.author == self.bot)
        if to_bot or not (self.privacy_mode and channel.startswith("-")):
            self.emit({"message": message.payload}, message)
        return message

    async def direct(self, text, *, user=None):
        return await self.say(text, user=user, channel=user or self.member, mention=False)

    async def command(self, text, *, user=None, channel=None, direct=False):
        if direct:
            return await self.direct(f"/wiki {text}", user=user)
        return await self.say(f"/wiki@{USERNAME} {text}", user=user, channel=channel, mention=False)

    async def forward(self, text, *, user=None):
        origin = {"type": "user", "date": 1, "sender_user": self._user(self.colleague)}
        channel = user or self.member
        return await self.say(
            text, user=user, channel=channel, mention=False, forward_origin=origin
        )

    async def alert(self, title, detail):
        caption = f"{title}\nDetail: {detail}"
        return await self.say(caption, user=self.other_bot, mention=False, attachment=True)

    async def shortcut(self, message, *, user=None):
        return await self.say("/ask", user=user, after=message, mention=False)

    async def press(self, message, label, *, user=None):
        press = Message(str(next(self._numbers)), message.channel, user or self.member)
        press.payload = {
            "id": press.id,
            "from": self._user(press.author),
            "chat_instance": "1",
            "message": message.payload,
            "data": self.action(message, label),
        }
        self.said.append(press)
        self.emit({"callback_query": press.payload})
        return press

    async def redeliver(self, message):
        self.emit({"callback_query" if "data" in message.payload else "message": message.payload})

    async def edit(self, message, text, *, mention=True):
        text = f"@{USERNAME} {text}" if mention else text
        changes = self._written(text, attachment=False) | {"edit_date": int(time.time())}
        self.emit({"edited_message": message.payload | changes})

    def emit(self, update, message=None):
        update = {"update_id": next(self._numbers), **update}
        self.updates.append(update)
        self._waiting.append([update, message, None])

    async def drop_connection(self):
        poll, self._poll = self._poll, None
        if poll is not None and poll.transport:
            poll.transport.abort()

    def _user(self, user):
        is_bot = user in (self.bot, self.other_bot)
        name = USERNAME if user == self.bot else f"user{user}"
        return {"id": int(user), "is_bot": is_bot, "first_name": f"N<{user}>", "username": name}

    def _json(self, message):
        kind = "supergroup" if message.channel.startswith("-") else "private"
        topic = {"message_thread_id": int(message.thread or 0), "is_topic_message": True}
        return {
            "message_id": int(message.id),
            "date": int(time.time()),
            "chat": {"id": int(message.channel), "type": kind},
            "from": self._user(message.author),
            **(topic if message.thread else {}),
        }

    def _written(self, text, attachment):
        entities = [
            {
                "type": "mention" if match[0][0] == "@" else "bot_command",
                "offset": utf16_length(text[: match.start()]),
                "length": len(match[0]),
            }
            for match in re.finditer(r"(?<![\w/])(?:/\w+(?:@\w+)?|@\w+)", text, re.ASCII)
        ]
        if attachment:
            document = {"file_id": "1", "file_unique_id": "1"}
            return {"caption": text, "caption_entities": entities, "document": document}
        return {"text": text, "entities": entities}

    # The service

    async def handle(self, request):
        token, _, method = request.path.removeprefix("/bot").partition("/")
        form = await request.post()
        arguments = {
            key: json.loads(form[key]) if key in _JSON_FIELDS else form[key] for key in form
        }
        self.calls.append((method, arguments))
        fault = await self.take_fault(method)
        if fault == "outage":  # as a proxy would answer
            return web.Response(status=503, text=f"<html>Cannot reach {request.path}</html>")
        try:
            if token != self.secrets["TELEGRAM_BOT_TOKEN"]:
                raise RefusedError("Unauthorized", 401)
            if fault == "throttle":
                raise RefusedError("Too Many Requests", 429, retry_after=int(self.retry_after))
            if fault == "forbid":
                raise RefusedError("Forbidden: bot was kicked from the supergroup chat", 403)
            if fault == "markup" and "parse_mode" in arguments:
                raise RefusedError("Bad Request: can't parse entities")
            if new_id := self.migrated.get(arguments.get("chat_id")):
                raise RefusedError(
                    "Bad Request: group chat was upgraded", migrate_to_chat_id=new_id
                )
            if method == "getUpdates":
                result = await self._updates(request, arguments)
            else:
                result = getattr(self, f"_{method}")(arguments)
        except RefusedError as error:
            if not fault:
                self.refused.append(f"{method}: {error}")
            body = {"ok": False, "error_code": error.status, "description": str(error)}
            return web.json_response(body | {"parameters": error.parameters}, status=error.status)
        return web.json_response({"ok": True, "result": result})

    async def _updates(self, request, arguments):
        if self.webhook:
            raise RefusedError("Conflict: can't use getUpdates method while webhook is active", 409)
        offset, seconds = int(arguments.get("offset", 0)), float(arguments.get("timeout", 0))
        self.connections += not seconds
        while self._waiting and self._waiting[0][0]["update_id"] < offset:
            _, message, delivered = self._waiting.pop(0)
            if message and delivered:
                self.acknowledge(message, delivered)
        self._poll, deadline = request, time.monotonic() + seconds
        while not self._waiting and time.monotonic() < deadline and request.transport:
            await asyncio.sleep(0.005)
            if self._poll is not request and request.transport and self._poll:
                raise RefusedError("Conflict: terminated by other getUpdates request", 409)
        for entry in self._waiting[:100]:
            entry[2] = time.monotonic()
        return [update for update, *_ in self._waiting[:100]]

    def _getMe(self, _):
        return self._user(self.bot) | {"can_read_all_group_messages": not self.privacy_mode}

    def _deleteWebhook(self, _):
        self.webhook = False
        return True

    def _setMyCommands(self, arguments):
        for command in arguments["commands"]:
            named = re.fullmatch("[a-z0-9_]{1,32}", command["command"])
            if not named or not 0 < len(command["description"]) <= 256:
                raise RefusedError("Bad Request: BOT_COMMAND_INVALID")
        self.commands = {command["command"] for command in arguments["commands"]}
        return True

    def _getChatMember(self, arguments):
        if arguments["chat_id"] not in self.members:
            raise RefusedError("Bad Request: chat not found")
        present = arguments["user_id"] in self.members[arguments["chat_id"]]
        return {"status": "member" if present else "left", "user": self._user(arguments["user_id"])}

    def _sendChatAction(self, arguments):
        self.indicators.append(arguments["chat_id"])
        return True

    def _answerCallbackQuery(self, arguments):
        press = next(one for one in self.said if one.id == arguments["callback_query_id"])
        if press.ack_seconds is not None:
            raise RefusedError("Bad Request: query is too old or query ID is invalid")
        if len(text := arguments.get("text", "")) > 200:
            raise RefusedError("Bad Request: MESSAGE_TOO_LONG")
        self.acknowledge(press, press.sent)
        if text:
            toast = Message("toast", press.channel, self.bot, only_for=press.author)
            toast.shown = Shown(text)
            self.posts.append(toast)
        return True

    def _sendMessage(self, arguments):
        chat, topic = arguments["chat_id"], arguments.get("message_thread_id")
        if not re.fullmatch(r"-?\d+", chat):
            raise RefusedError("Bad Request: chat not found")
        if chat in self.never_started:
            raise RefusedError("Forbidden: bot can't initiate conversation with a user", 403)
        if topic and not any((one.channel, one.thread) == (chat, topic) for one in self.said):
            raise RefusedError("Bad Request: message thread not found")
        post = Message(str(next(self._numbers)), chat, self.bot, topic)
        post.only_for = None if chat.startswith("-") else chat
        if reply := arguments.get("reply_parameters"):
            post.reply_to = str(reply["message_id"])
        self._fill(post, arguments)
        self.posts.append(post)
        return post.payload

    def _editMessageText(self, arguments):
        post = self._find(arguments, "edit")
        before = (post.raw, post.buttons)
        self._fill(post, arguments)
        if before == (post.raw, post.buttons):
            raise RefusedError("Bad Request: message is not modified")
        post.edits += 1
        return post.payload

    def _deleteMessage(self, arguments):
        post = self._find(arguments, "delete")
        if time.monotonic() - post.sent > 48 * 3600:
            raise RefusedError("Bad Request: message can't be deleted for everyone")
        post.deleted = True
        return True

    def _find(self, arguments, purpose):
        for post in self.posts:
            here = (post.channel, post.id) == (arguments["chat_id"], arguments["message_id"])
            if here and not post.deleted:
                return post
        raise RefusedError(f"Bad Request: message to {purpose} not found")

    def _fill(self, post, arguments):
        text = arguments.get("text", "")
        try:
            is_html = arguments.get("parse_mode") == "HTML"
            shown = read_telegram(text) if is_html else Shown(text, pings=telegram_mentions(text))
        except MarkupError as error:
            raise RefusedError(f"Bad Request: can't parse entities: {error}") from None
        if not shown.text.strip():
            raise RefusedError("Bad Request: message text is empty")
        if utf16_length(shown.text) > self.limit:
            raise RefusedError("Bad Request: message is too long")
        rows = arguments.get("reply_markup", {}).get("inline_keyboard", [])
        buttons = {key["text"]: key["callback_data"] for row in rows for key in row}
        if not all(0 < len(action.encode()) <= 64 for action in buttons.values()):
            raise RefusedError("Bad Request: BUTTON_DATA_INVALID")
        post.raw, post.shown, post.buttons = text, shown, buttons
        post.unfurls = not arguments.get("link_preview_options", {}).get("is_disabled")
        post.payload = self._json(post) | {"text": shown.text}
