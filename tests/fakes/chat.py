"""The common interface of the fake Slack, Discord and Telegram.

    async with FakeSlack() as chat:     # run the bot with chat.settings and chat.secrets
        await chat.wait_connected()
        question = await chat.say("How long is parental leave?")
        answer = await chat.next_post()
        await chat.say("And for adoption?", after=answer, mention=False)
        await chat.press(answer, "👍")

Every fake has the same users and channels. `member` and `colleague` are admitted, and `stranger` is
not. `group` holds only `member`. `channel` and `other_channel` are admitted, and
`foreign_channel` is not.
"""

import asyncio
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import Any

from aiohttp import web

from tests.fakes.chat_markup import Shown

TIMEOUT_SECONDS = 20


@dataclass(eq=False)
class Message:
    """What someone did, or what the bot posted, as people see it."""

    id: str
    channel: str
    author: str
    thread: str | None = None
    reply_to: str | None = None
    only_for: str | None = None  # set for an ephemeral message, a toast or a direct message
    raw: str = ""  # in the platform's markup
    shown: Shown = field(default_factory=Shown)
    buttons: dict[str, str] = field(default_factory=dict)  # label: action
    unfurls: bool = False
    edits: int = 0
    deleted: bool = False
    sent: float = field(default_factory=time.monotonic)
    ack_seconds: float | None = None  # stays None for a Discord message, which gets no ack
    payload: Any = field(default=None, repr=False)

    @property
    def text(self):
        return self.shown.text.replace("\u200b", "")

    @property
    def links(self):
        return self.shown.links

    @property
    def pings(self):
        return self.shown.pings


class FakeChat:
    name: str
    bot: str
    member: str
    colleague: str
    stranger: str
    other_bot: str
    group: str
    channel: str
    other_channel: str
    foreign_channel: str
    secrets: dict[str, str]
    limit: int  # characters in a message
    operations: dict[str, str]  # the platform's method: its kind, as `fail` names it
    tls = None  # an SSL context to serve with

    def __init__(self):
        self.posts: list[Message] = []  # the bot's, deleted ones too
        self.said: list[Message] = []  # people's messages, commands and presses
        self.calls: list[tuple[str, dict]] = []
        self.refused: list[str] = []  # calls that the real service would refuse as well
        self.indicators: list[str] = []  # channels that got a typing indicator or reaction
        self.commands: set[str] = set()
        self.connections = 0
        self.peers = set()
        self.throttled = 0
        self.retry_after = 0.05
        self._faults = defaultdict(deque)
        self._read = 0
        self._closing = asyncio.Event()

    async def __aenter__(self):
        async def handle(request):
            self.peers.add(request.transport and request.transport.get_extra_info("peername"))
            return await self.handle(request)

        app = web.Application()
        app.router.add_route("*", "/{path:.*}", handle)
        self._runner = web.AppRunner(app, shutdown_timeout=0.05, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=self.tls).start()
        self.url = f"{'https' if self.tls else 'http'}://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        self._closing.set()
        await self.drop_connection()
        await self._runner.cleanup()

    # What each platform provides.

    @property
    def settings(self) -> dict:
        """The platform's section of the config."""
        raise NotImplementedError

    @property
    def connected(self) -> bool:
        raise NotImplementedError

    async def handle(self, request) -> web.StreamResponse:
        raise NotImplementedError

    async def say(
        self, text, *, user=None, channel=None, after=None, mention=True, attachment=False
    ) -> Message:
        """Write in a channel, or in the thread of `after` (on Telegram, as a reply to it)."""
        raise NotImplementedError

    async def direct(self, text, *, user=None) -> Message:
        raise NotImplementedError

    async def command(self, text, *, user=None, channel=None, direct=False) -> Message:
        """Send `/wiki <text>`."""
        raise NotImplementedError

    async def forward(self, text, *, user=None) -> Message:
        """Forward a colleague's message to the bot, with no comment."""
        raise NotImplementedError

    async def alert(self, title, detail) -> Message:
        """Another bot posts in the channel, with its words outside the message's plain text."""
        raise NotImplementedError

    async def shortcut(self, message, *, user=None) -> Message:
        """Pick "Ask the wiki" on a message (on Telegram, reply to it with `/ask`)."""
        raise NotImplementedError

    async def press(self, message, label, *, user=None) -> Message:
        """Press the first button whose label holds `label`."""
        raise NotImplementedError

    async def redeliver(self, message):
        raise NotImplementedError

    async def edit(self, message, text, *, mention=True):
        raise NotImplementedError

    async def drop_connection(self):
        """Cut the connection without a closing handshake."""
        raise NotImplementedError

    def add_member(self, number) -> str:
        """Return one more admitted user, the same for the same number."""
        raise NotImplementedError

    def mention(self, user) -> str:
        raise NotImplementedError

    def follows(self, post, question) -> bool:
        """Whether a post is in the question's thread (on Telegram, a reply to it)."""
        raise NotImplementedError

    # The same for all.

    def fail(self, operation, how, times=1):
        """Make the next calls of a kind go wrong.

        operation: post, edit, delete, indicator, history, register, lookup, connect or thread.
        how: throttle (429), outage (503), forbid, markup (the formatting is refused) or hang.
        """
        assert operation in self.operations.values(), operation
        self._faults[operation].extend([how] * times)

    def clear_faults(self):
        self._faults.clear()

    async def take_fault(self, method):
        faults = self._faults[self.operations.get(method)]
        fault = faults.popleft() if faults else None
        self.throttled += fault == "throttle"
        if fault == "hang":
            await self._closing.wait()
        return fault

    def action(self, message, label):
        return next(action for name, action in message.buttons.items() if label in name)

    def acknowledge(self, message, delivered):
        if message.ack_seconds is None:
            message.ack_seconds = time.monotonic() - delivered

    async def wait_for(self, condition, seconds=TIMEOUT_SECONDS):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            if time.monotonic() > deadline:
                latest = [post.text for post in self.posts[-5:]]
                raise TimeoutError(f"{self.name}: last posts {latest}, refused {self.refused}")
            await asyncio.sleep(0.005)
        return result

    async def wait_connected(self, seconds=TIMEOUT_SECONDS):
        await self.wait_for(lambda: self.connected, seconds)

    async def next_post(self, seconds=TIMEOUT_SECONDS) -> Message:
        """Wait for the oldest post that this method has not returned yet."""
        await self.wait_for(lambda: len(self.posts) > self._read, seconds)
        self._read += 1
        return self.posts[self._read - 1]

    async def whole_reply(self, seconds=TIMEOUT_SECONDS) -> list[Message]:
        """Wait for the next posts up to one with buttons, which ends an answer."""
        await self.wait_for(lambda: any(p.buttons for p in self.posts[self._read :]), seconds)
        parts = [await self.next_post()]
        while not parts[-1].buttons:
            parts.append(await self.next_post())
        return [part for part in parts if not part.deleted]
