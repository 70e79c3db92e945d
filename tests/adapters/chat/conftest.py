import asyncio
from contextlib import AsyncExitStack, suppress
from importlib import import_module

import pytest

from bot.config.settings import Config
from bot.messaging.messages import Reply
from tests.fakes.chat_specs import spec_violations
from tests.fakes.discord import FakeDiscord
from tests.fakes.slack import FakeSlack
from tests.fakes.telegram import FakeTelegram
from tests.support import WIKI

FAKES = {"slack": FakeSlack, "discord": FakeDiscord, "telegram": FakeTelegram}


def pytest_generate_tests(metafunc):
    """A test runs on every platform, unless its module names one in PLATFORM."""
    if "chat" in metafunc.fixturenames:
        only = getattr(metafunc.module, "PLATFORM", None)
        metafunc.parametrize("chat", [only] if only else list(FAKES), indirect=True)


@pytest.fixture
async def chat(request, caplog):
    caplog.set_level("DEBUG")
    async with FAKES[request.param]() as fake:
        yield fake
    assert fake.refused == [], "A test that provokes a refusal clears it"
    assert spec_violations(fake) == []
    assert not any(post.unfurls for post in fake.posts)
    logged = "\n".join(caplog.handler.format(record) for record in caplog.get_records("call"))
    assert "-secret" not in logged and ".secret" not in logged


@pytest.fixture
def settings_of(chat):
    def settings(**changes):
        return getattr(Config.model_validate({chat.name: chat.settings | changes}), chat.name)

    return settings


@pytest.fixture
def create(chat, settings_of):
    module = import_module(f"adapters.{chat.name}.platform")
    return lambda secrets=None, **changes: module.create(
        settings_of(**changes), secrets or chat.secrets
    )


@pytest.fixture
def doctor(chat, settings_of):
    async def check(secrets=None, **changes):
        module = import_module(f"adapters.{chat.name}.doctor")
        checks = await module.check(settings_of(**changes), secrets or chat.secrets)
        assert "secret" not in repr(checks)
        return checks

    return check


@pytest.fixture
def run_bot(chat, create, start_bot):
    """The real bot, with the real SDK pointed at the fake. `pages=None` restarts it."""

    async def run(pages=WIKI, **config):
        bot = await start_bot(pages, platforms=[create()], **{chat.name: chat.settings} | config)
        await chat.wait_connected()
        return bot

    return run


class BareAdapter:
    """An adapter with no bot behind it."""

    def __init__(self, chat, platform):
        self.chat, self.platform = chat, platform
        self.received = []
        self.failures = 0
        self._read = 0

    async def receive(self, incoming):
        if self.failures:
            self.failures -= 1
            raise OSError("The disk is full")
        if all(incoming.id != known.id for known in self.received):
            self.received.append(incoming)

    async def conversation_of(self, platform, channel, message_id):
        return next((one.conversation for one in self.received if one.id == message_id), None)

    async def next(self):
        await self.chat.wait_for(lambda: len(self.received) > self._read)
        self._read += 1
        return self.received[self._read - 1]

    async def ask(self, text="Where?", **options):
        await self.chat.say(text, **options)
        return await self.platform.begin(await self.next())

    async def reply(self, address, markdown, **options):
        parts = self.platform.render(Reply(markdown=markdown, **options))
        return [await self.platform.post(address, part) for part in parts]

    async def listen(self):
        self.listening = asyncio.create_task(self.platform.listen(self))
        await self.chat.wait_for(lambda: self.platform.connected and self.chat.connected)

    async def stop(self):
        self.listening.cancel()
        with suppress(asyncio.CancelledError):
            await self.listening


@pytest.fixture
async def connect(chat, create):
    async with AsyncExitStack() as stack:

        async def connect_(**changes):
            bare = BareAdapter(chat, create(**changes))
            stack.push_async_callback(bare.platform.close)
            await bare.platform.open()
            await bare.listen()
            stack.push_async_callback(bare.stop)
            return bare

        yield connect_


@pytest.fixture
async def bare(connect):
    return await connect()
