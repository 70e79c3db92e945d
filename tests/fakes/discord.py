"""Discord's REST API and gateway on loopback, with the documented limits."""

import itertools
import json
import re
import time
from datetime import UTC, datetime

from aiohttp import WSMsgType, web

from tests.fakes.chat import FakeChat, Message
from tests.fakes.chat_markup import read_discord

MESSAGE_CONTENT, SUPPRESS_EMBEDS, EPHEMERAL = 1 << 15, 1 << 2, 1 << 6
HAS_THREAD = 1 << 5
_TEXT, _DIRECT, _THREAD, _FORUM = 0, 1, 11, 15
_ROUTES = {
    "GET /users/@me": "me",
    "GET /users/@me/guilds": "guilds",
    "GET /users/*": "get_user",
    "POST /users/@me/channels": "open_direct",
    "GET /oauth2/applications/@me": "application",
    "PUT /applications/*/commands": "register",
    "GET /guilds/*/members/*": "get_member",
    "GET /guilds/*/roles": "get_roles",
    "GET /guilds/*/threads/active": "active_threads",
    "GET /channels/*/threads/archived/public": "archived_threads",
    "GET /channels/*": "get_channel",
    "PATCH /channels/*": "edit_channel",
    "POST /channels/*/typing": "typing",
    "GET /channels/*/messages": "history",
    "POST /channels/*/messages": "create_message",
    "GET /channels/*/messages/*": "get_message",
    "PATCH /channels/*/messages/*": "edit_message",
    "DELETE /channels/*/messages/*": "delete_message",
    "POST /channels/*/messages/*/threads": "start_thread",
    "POST /interactions/*/*/callback": "callback",
    "POST /webhooks/*/*": "follow_up",
}


class RefusedError(Exception):
    def __init__(self, status, code, text):
        super().__init__(text)
        self.status, self.code = status, code


def _json(data, status=200, headers=None):
    # The SDK reads JSON only when the content type has no charset.
    headers = {"Content-Type": "application/json", **(headers or {})}
    return web.Response(body=json.dumps(data).encode(), status=status, headers=headers)


class FakeDiscord(FakeChat):
    name = "discord"
    bot, other_bot = "900000000000000000", "900000000000000001"
    member, colleague, stranger = (f"10000000000000000{n}" for n in (1, 2, 3))
    group, bot_role = "700000000000000001", "700000000000000002"
    guild, foreign_guild = "500000000000000001", "500000000000000002"
    channel, other_channel, foreign_channel, forum = (f"60000000000000000{n}" for n in (1, 2, 3, 4))
    secrets = {"DISCORD_BOT_TOKEN": "fake.discord.secret"}
    limit = 2000
    operations = {
        "create_message": "post",
        "delete_message": "delete",
        "edit_message": "edit",
        "get_channel": "lookup",
        "get_member": "lookup",
        "get_message": "history",
        "history": "history",
        "register": "register",
        "start_thread": "thread",
        "typing": "indicator",
    }

    def __init__(self):
        super().__init__()
        self.message_content = True  # the toggle in the portal
        self.permissions = 2**40 - 1 - 8  # all but Administrator
        self.group_members = [self.member]
        self.members = {
            self.guild: [self.bot, self.other_bot, self.member, self.colleague],
            self.foreign_guild: [self.bot, self.stranger],
        }
        self.channels = {}
        for channel in (self.channel, self.other_channel, self.forum, self.foreign_channel):
            guild = self.foreign_guild if channel == self.foreign_channel else self.guild
            self._add_channel(channel, _FORUM if channel == self.forum else _TEXT, guild_id=guild)
        self.expired: set[str] = set()  # interactions whose token has expired
        self._registered = []
        self._numbers = itertools.count(1)
        self._nonces = {}
        self._socket = None
        self._intents = 0
        self._session = []  # what a resumed connection may be sent again

    @property
    def settings(self):
        gateway = f"{self.url.replace('http', 'ws')}/gateway"
        return {"api_url": f"{self.url}/api/v10", "gateway_url": gateway, "allow": [self.guild]}

    @property
    def connected(self):
        return self._socket is not None

    def add_member(self, number):
        self.members[self.guild].append(user := f"11{number:016}")
        return user

    def mention(self, user):
        return f"<@{user}>"

    def follows(self, post, question):
        return (post.channel, post.thread) == (question.channel, question.thread or question.id)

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
        reply=None,
        title="talk",
        **fields,
    ):
        beside = after or reply
        message = self._new(beside.channel if beside else channel, user, reply and reply.thread)
        if after and not after.only_for:
            message.thread = after.thread or after.id
        elif message.channel == self.forum:
            message.thread = message.id
        if message.thread and message.thread not in self.channels:
            await self._open_thread(message.channel, message.thread, title)
        message.raw = f"<@{self.bot}> {text}" if mention else text
        message.reply_to = reply and reply.id
        message.payload = {"attachments": [self._attachment()] if attachment else []} | fields
        self.channels[message.thread or message.channel]["last_message_id"] = message.id
        await self.redeliver(message)
        return message

    async def direct(self, text, *, user=None):
        channel = self._direct_channel(user or self.member)
        return await self.say(text, user=user, channel=channel, mention=False)

    async def command(self, text, *, user=None, channel=None, direct=False):
        await self.wait_for(lambda: self._registered)
        name, _, value = text.partition(" ")
        options = {one["name"]: one for one in self._registered[0]["options"]}[name]["options"]
        assert value or not any(option["required"] for option in options), (
            "Discord would not send it"
        )
        values = [{"name": options[0]["name"], "type": 3, "value": value}] if value else []
        data = {"id": "1", "name": "wiki", "type": 1}
        data["options"] = [{"name": name, "type": 1, "options": values}]
        message = self._new(self._direct_channel(user or self.member) if direct else channel, user)
        return await self._interact(message, {"type": 2, "data": data})

    async def forward(self, text, *, user=None):
        original = {"type": 0, "content": text, "embeds": [], "attachments": []}
        original |= {"timestamp": datetime.now(UTC).isoformat(), "edited_timestamp": None}
        return await self.say(
            "",
            user=user,
            channel=self._direct_channel(user or self.member),
            mention=False,
            flags=1 << 14,
            message_reference={"type": 1, "message_id": "1", "channel_id": self.channel},
            message_snapshots=[{"message": original}],
        )

    async def alert(self, title, detail):
        embed = {"title": title, "fields": [{"name": "Detail", "value": detail}]}
        return await self.say("", user=self.other_bot, mention=False, embeds=[embed])

    async def shortcut(self, message, *, user=None):
        await self.wait_for(lambda: self._registered)
        [entry] = [command for command in self._registered if command["type"] == 3]
        data = {"id": "2", "name": entry["name"], "type": 3, "target_id": message.id}
        # The chosen message comes whole, even without the Message Content intent.
        target = self._message(message) | message.payload | {"content": message.raw}
        data["resolved"] = {"messages": {message.id: target}}
        use = self._new(message.channel, user, message.thread)
        return await self._interact(use, {"type": 2, "data": data})

    async def press(self, message, label, *, user=None):
        press = self._new(message.channel, user, message.thread)
        data = {"custom_id": self.action(message, label), "component_type": 2}
        return await self._interact(
            press, {"type": 3, "data": data, "message": self._message(message)}
        )

    async def redeliver(self, message):
        if "token" in message.payload:
            await self.emit("INTERACTION_CREATE", message.payload)
        else:
            await self.emit("MESSAGE_CREATE", self._message(message))

    async def edit(self, message, text, *, mention=True):
        message.raw = f"<@{self.bot}> {text}" if mention else text
        message.edits += 1
        await self.emit("MESSAGE_UPDATE", self._message(message))

    async def emit(self, kind, data):
        self._session.append({"op": 0, "t": kind, "s": len(self._session) + 1, "d": data})
        if self._socket:
            try:
                await self._socket[0].send_json(self._session[-1])
            except ConnectionError:
                self._socket = None

    async def drop_connection(self):
        socket, self._socket = self._socket, None
        if socket:
            socket[1].abort()

    def _snowflake(self):
        return str((int(time.time() * 1000) - 1420070400000 << 22) + next(self._numbers))

    def _new(self, channel, user, thread=None):
        message = Message(self._snowflake(), channel or self.channel, user or self.member, thread)
        self.said.append(message)
        return message

    async def _interact(self, message, fields):
        channel = self.channels[message.thread or message.channel]
        message.payload = fields | {
            "id": message.id,
            "application_id": self.bot,
            "token": f"interaction-secret-{message.id}",
            "version": 1,
            "attachment_size_limit": 1,
            "channel": channel,
            "channel_id": channel["id"],
            "locale": "en-US",
        }
        if guild := channel.get("guild_id"):
            message.payload |= {"guild_id": guild, "member": self._member(message.author)}
        else:
            message.payload["user"] = self._user(message.author)
        await self.redeliver(message)
        return message

    # Objects

    def _user(self, user):
        bot = user in (self.bot, self.other_bot)
        name = f"user{user[-1]}"
        return {"id": user, "username": name, "discriminator": "0", "avatar": None, "bot": bot}

    def _member(self, user):
        roles = [self.group] if user in self.group_members else []
        return {"user": self._user(user), "roles": roles, "flags": 0, "joined_at": None}

    def _attachment(self):
        return {"id": "1", "size": 1, "filename": "scan.pdf", "url": "", "proxy_url": ""}

    def _add_channel(self, channel, kind, **fields):
        self.channels[channel] = {
            "id": channel,
            "type": kind,
            "name": "talk",
            "position": 0,
        } | fields
        return self.channels[channel]

    def _direct_channel(self, user):
        return self._add_channel("4" + user[1:], _DIRECT, recipients=[self._user(user)])["id"]

    async def _open_thread(self, parent, thread, name):
        now = datetime.now(UTC).isoformat()
        state = {"archived": False, "auto_archive_duration": 1440, "archive_timestamp": now}
        self._add_channel(thread, _THREAD, guild_id=self.channels[parent]["guild_id"], name=name)
        self.channels[thread] |= {
            "parent_id": parent,
            "owner_id": self.bot,
            "thread_metadata": state,
        }
        self.channels[thread] |= {"message_count": 0, "member_count": 1}
        await self.emit("THREAD_CREATE", self.channels[thread])

    def _guild(self, guild):
        here = [channel for channel in self.channels.values() if channel.get("guild_id") == guild]
        return {
            "id": guild,
            "name": f"Server {guild[-1]}",
            "unavailable": False,
            "permissions": str(self.permissions),
            "roles": self._get_roles({}, guild),
            "members": [self._member(self.bot)],
            "channels": [channel for channel in here if channel["type"] != _THREAD],
            "threads": [channel for channel in here if channel["type"] == _THREAD],
        }

    def _message(self, message):
        channel = self.channels[message.thread or message.channel]
        mentioned = re.findall(r"<@(\d+)>", message.raw)
        replied = next((m for m in self.said + self.posts if m.id == message.reply_to), None)
        mentioned += [replied.author] if replied else []
        readable = self._intents & MESSAGE_CONTENT or channel["type"] == _DIRECT
        readable = readable or self.bot in (*mentioned, message.author)
        now = datetime.now(UTC).isoformat()
        data = {
            "id": message.id,
            "type": 19 if replied else 0,
            "channel_id": channel["id"],
            "author": self._user(message.author),
            "content": message.raw,
            "mentions": [self._user(user) for user in mentioned],
            "mention_roles": re.findall(r"<@&(\d+)>", message.raw),
            "mention_everyone": "@everyone" in message.raw,
            "timestamp": now,
            "edited_timestamp": now if message.edits else None,
            "attachments": [],
            "embeds": [],
            "pinned": False,
            "tts": False,
            "flags": HAS_THREAD if message.id in self.channels and not message.thread else 0,
            **message.payload,
        }
        if not readable:
            data |= {"content": "", "embeds": [], "components": [], "message_snapshots": []}
        if "guild_id" in channel:
            data["guild_id"] = channel["guild_id"]
        if replied:
            data["message_reference"] = {"message_id": replied.id, "channel_id": channel["id"]}
            data["referenced_message"] = self._message(replied)
        return data

    # The gateway

    async def _gateway(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        entry = (socket, request.transport)
        try:
            await socket.send_json({"op": 10, "d": {"heartbeat_interval": 41250}})
            async for frame in socket:
                if frame.type is WSMsgType.TEXT:
                    await self._on_frame(entry, **json.loads(frame.data))
        except ConnectionError:
            pass
        finally:
            if self._socket is entry:
                self._socket = None
        return socket

    async def _on_frame(self, entry, op, d):
        socket = entry[0]
        if op == 1:
            await socket.send_json({"op": 11})
        elif d["token"] != self.secrets["DISCORD_BOT_TOKEN"]:
            await socket.close(code=4004)
        elif op == 6:
            self._socket, self.connections = entry, self.connections + 1
            for missed in self._session[d["seq"] :]:
                await socket.send_json(missed)
            await self.emit("RESUMED", {})
        elif d["intents"] & MESSAGE_CONTENT and not self.message_content:
            await socket.close(code=4014)
        else:
            self._socket, self.connections = entry, self.connections + 1
            self._intents, self._session = d["intents"], []
            ready = {"user": self._user(self.bot), "session_id": "1"}
            ready["guilds"] = [{"id": guild, "unavailable": True} for guild in self.members]
            await self.emit("READY", ready | {"resume_gateway_url": self.settings["gateway_url"]})
            for guild in self.members:
                await self.emit("GUILD_CREATE", self._guild(guild))

    # REST

    async def handle(self, request):
        if request.path.startswith("/gateway"):
            return await self._gateway(request)
        line = f"{request.method} {request.path.removeprefix('/api/v10')}"
        name, match = next(
            (name, match)
            for route, name in _ROUTES.items()
            if (match := re.fullmatch(route.replace("*", "([^/]+)"), line))
        )
        body = await request.json() if request.can_read_body else dict(request.query)
        self.calls.append((name, body))
        fault = await self.take_fault(name)
        if fault == "throttle":
            return _json({"retry_after": self.retry_after}, 429, {"Via": "1.1 google"})
        if fault == "outage":
            return _json({"message": "Service Unavailable"}, 503)
        try:
            signed = (
                request.headers.get("Authorization") == f"Bot {self.secrets['DISCORD_BOT_TOKEN']}"
            )
            if not signed and name not in ("callback", "follow_up"):
                raise RefusedError(401, 0, "401: Unauthorized")
            if fault == "forbid":
                raise RefusedError(403, 50013, "Missing Permissions")
            if fault == "markup" and body.get("components"):
                raise RefusedError(400, 50035, "Invalid Form Body")
            result = getattr(self, f"_{name}")(body, *match.groups())
            result = await result if hasattr(result, "__await__") else result
        except RefusedError as error:
            if not fault and error.code not in (10007, 10008, 10013):  # merely unknown
                self.refused.append(f"{name}: {error}")
            return _json({"code": error.code, "message": str(error)}, error.status)
        return web.Response(status=204) if result is None else _json(result)

    def _me(self, _):
        return self._user(self.bot)

    def _guilds(self, _):
        return [self._guild(guild) for guild in self.members]

    def _application(self, _):
        return {
            "id": self.bot,
            "name": "wikibot",
            "description": "",
            "icon": None,
            "verify_key": "",
            "bot_public": False,
            "bot_require_code_grant": False,
            "owner": self._user(self.member),
            "flags": 1 << 19 if self.message_content else 0,
        }

    def _register(self, commands, _):
        def check(command):
            texts = [command["description"], *command.get("description_localizations", {}).values()]
            options = command.get("options", [])
            named = re.fullmatch(r"[a-z_-]{1,32}", command["name"])
            if not named or len(options) > 25 or not all(0 < len(text) <= 100 for text in texts):
                raise RefusedError(400, 50035, "Invalid Form Body")
            for option in options:
                check(option)

        for command in commands:
            names = [command["name"], *command.get("name_localizations", {}).values()]
            if command["type"] == 1:
                check(command)
            elif command.get("description") or not all(0 < len(name) <= 32 for name in names):
                raise RefusedError(400, 50035, "Invalid Form Body")
        self._registered = commands
        self.commands = {option["name"] for option in commands[0]["options"]}
        return [{"id": "1", "application_id": self.bot, **command} for command in commands]

    def _open_direct(self, body):
        return self.channels[self._direct_channel(str(body["recipient_id"]))]

    def _get_user(self, _, user):
        if not any(user in members for members in self.members.values()):
            raise RefusedError(404, 10013, "Unknown User")
        return self._user(user)

    def _get_member(self, _, guild, user):
        if user not in self.members.get(guild, ()):
            raise RefusedError(404, 10007, "Unknown Member")
        return self._member(user)

    def _get_roles(self, _, guild):
        own = [
            {"id": self.group, "name": "ops"},
            {"id": self.bot_role, "name": "wikibot", "tags": {"bot_id": self.bot}},
        ]
        everyone = {"id": guild, "name": "@everyone", "permissions": str(self.permissions)}
        return [everyone, *(own if guild == self.guild else [])]

    def _get_channel(self, _, channel):
        if channel not in self.channels:
            raise RefusedError(404, 10003, "Unknown Channel")
        return self.channels[channel]

    def _edit_channel(self, body, channel):
        self.channels[channel]["thread_metadata"]["archived"] = body["archived"]
        return self.channels[channel]

    def _typing(self, _, channel):
        self.indicators.append(channel)

    async def _start_thread(self, body, channel, message):
        if message in self.channels:
            raise RefusedError(400, 160004, "A thread has already been created for this message")
        if self.channels[channel]["type"] != _TEXT:
            raise RefusedError(400, 50024, "Cannot execute action on this channel type")
        if not 0 < len(body["name"].strip()) <= 100:
            raise RefusedError(400, 50035, "Invalid Form Body")
        await self._open_thread(channel, message, body["name"])
        return self.channels[message]

    def _in(self, channel):
        return [
            message
            for message in sorted(self.said + self.posts, key=lambda message: int(message.id))
            if (message.thread or message.channel) == channel
            and not message.deleted
            and "token" not in message.payload
            and not message.payload.get("flags", 0) & EPHEMERAL
        ]

    def _find(self, channel, message_id):
        for message in self._in(channel):
            if message.id == message_id:
                return message
        raise RefusedError(404, 10008, "Unknown Message")

    def _history(self, query, channel):
        after, before = int(query.get("after", 0)), int(query.get("before", 2**64))
        found = [message for message in self._in(channel) if after < int(message.id) < before]
        limit = min(int(query["limit"]), 100)
        page = found[:limit] if "after" in query else found[-limit:]
        return [self._fetched(message) for message in reversed(page)]

    def _active_threads(self, _, guild):
        return {"threads": self._threads("guild_id", guild, archived=False), "members": []}

    def _archived_threads(self, _, channel):
        threads = self._threads("parent_id", channel, archived=True)
        return {"threads": threads, "members": [], "has_more": False}

    def _threads(self, key, value, archived):
        threads = (each for each in self.channels.values() if each["type"] == _THREAD)
        return [
            t for t in threads if (t[key], t["thread_metadata"]["archived"]) == (value, archived)
        ]

    def _get_message(self, _, channel, message):
        return self._fetched(self._find(channel, message))

    def _fetched(self, message):
        return {key: value for key, value in self._message(message).items() if key != "guild_id"}

    async def _create_message(self, body, channel):
        if self._get_channel(body, channel)["type"] == _FORUM:
            raise RefusedError(400, 50008, "Cannot send messages in a non-text channel")
        if len(body.get("nonce", "")) > 25:
            raise RefusedError(400, 50035, "Invalid Form Body")
        if body.get("enforce_nonce") and body["nonce"] in self._nonces:
            return self._message(self._nonces[body["nonce"]])
        post = self._nonces[body.get("nonce")] = self._add(channel, body)
        await self.emit("MESSAGE_CREATE", self._message(post))
        return self._message(post)

    def _edit_message(self, body, channel, message):
        post = self._find(channel, message)
        if self.channels[channel].get("thread_metadata", {}).get("archived"):
            raise RefusedError(400, 50083, "Thread is archived")
        self._fill(post, {"flags": post.payload["flags"], **body})
        post.edits += 1
        return self._message(post)

    def _delete_message(self, _, channel, message):
        self._find(channel, message).deleted = True

    def _callback(self, body, interaction, _):
        asked = next(message for message in self.said if message.id == interaction)
        if asked.ack_seconds is not None:
            raise RefusedError(400, 40060, "Interaction has already been acknowledged")
        if time.monotonic() - asked.sent > 3:
            raise RefusedError(404, 10062, "Unknown interaction")
        self.acknowledge(asked, asked.sent)
        if body["type"] == 5:  # the first follow-up replaces "thinking", and keeps its flags
            asked.payload["thinking"] = (body.get("data") or {}).get("flags", 0)
        return {"interaction": {"id": interaction, "type": asked.payload["type"]}}

    def _follow_up(self, body, _, token):
        asked = next(message for message in self.said if message.payload.get("token") == token)
        if asked.id in self.expired:
            raise RefusedError(401, 50027, "Invalid Webhook Token")
        if asked.ack_seconds is None:
            raise RefusedError(404, 10015, "Unknown Webhook")
        flags = body.get("flags", 0)
        flags = flags & ~EPHEMERAL | asked.payload.pop("thinking", flags) & EPHEMERAL
        post = self._add(asked.thread or asked.channel, body | {"flags": flags})
        if flags & EPHEMERAL:
            post.only_for = asked.author
        return self._message(post)

    def _add(self, channel, body):
        place = self.channels[channel]
        parent = place.get("parent_id")
        post = Message(self._snowflake(), parent or channel, self.bot, parent and channel)
        post.only_for = place["recipients"][0]["id"] if place["type"] == _DIRECT else None
        if reference := body.get("message_reference"):
            post.reply_to = str(reference["message_id"])
        self._fill(post, body)
        self.posts.append(post)
        place["last_message_id"] = post.id
        return post

    def _fill(self, post, body):
        content, rows = body.get("content") or "", body.get("components") or []
        buttons = [button for row in rows for button in row["components"]]
        if not content.strip():
            raise RefusedError(400, 50006, "Cannot send an empty message")
        if (
            len(content) > self.limit
            or len(rows) > 5
            or any(len(row["components"]) > 5 for row in rows)
            or len({button["custom_id"] for button in buttons}) < len(buttons)
            or any(len(b["custom_id"]) > 100 or len(b["label"]) > 80 for b in buttons)
        ):
            raise RefusedError(400, 50035, "Invalid Form Body")
        post.raw, post.shown = content, read_discord(content)
        post.buttons = {button["label"]: button["custom_id"] for button in buttons}
        post.payload = {"flags": body.get("flags", 0)}
        post.unfurls = not post.payload["flags"] & SUPPRESS_EMBEDS
        allowed = body.get("allowed_mentions") or {"parse": ["users", "roles", "everyone"]}
        patterns = {"users": r"<@!?(\d+)>", "roles": r"<@&(\d+)>", "everyone": "@(everyone|here)"}
        for kind, pattern in patterns.items():
            named = [str(one) for one in allowed.get(kind, [])]
            parsed = kind in allowed.get("parse", [])
            post.pings.extend(one for one in re.findall(pattern, content) if parsed or one in named)
