import shutil
from contextlib import AsyncExitStack

import httpx
import pytest
from playwright.async_api import async_playwright, expect

from adapters.web.server import serving
from tests.adapters.web.support import SALARIES, SOURCES
from tests.bot.replies import NEVER_UNSURE
from tests.support import WIKI, require, write_wiki

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)


class Site:
    """A bot behind a real socket. `local` is a client without a token."""

    def __init__(self, bot, url, stack):
        self.bot, self.services, self.url, self._stack = bot, bot.services, url, stack
        self.local = self.client()

    def token(self, user):
        return self.services.tokens.issue(user)[0]

    def client(self, user=None, *, token=None):
        token = token or (user and self.token(user))
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        client = httpx.AsyncClient(
            base_url=self.url, headers=headers, timeout=60, trust_env=False, verify=False
        )
        self._stack.push_async_callback(client.aclose)
        return client

    async def stop(self):
        await self._stack.aclose()


@pytest.fixture
async def start_site(start_bot, tmp_path):
    """Beside the open wiki there is `hr`, which only web:hana, slack:U9 and slack:CHR may see.
    web:ops and web:hana are admins. A reply is sure or nothing, unless `search` is given."""
    async with AsyncExitStack() as everything:

        async def start(pages=WIKI, **config):
            write_wiki(tmp_path / "hr", SALARIES)
            defaults = {
                "sources": SOURCES,
                "admins": ["web:ops", "web:hana"],
                "search": NEVER_UNSURE,
            }
            bot = await start_bot(pages, **(defaults | config))
            stack = await everything.enter_async_context(AsyncExitStack())
            return Site(bot, await stack.enter_async_context(serving(bot)), stack)

        yield start


@pytest.fixture
async def site(start_site):
    return await start_site()


@pytest.fixture
async def browse():
    """`await browse(url)` opens a page. A script error, a breach of the content security policy
    or a request to another host fails the test."""
    require(CHROMIUM, "Chromium is not on the PATH")
    expect.set_options(timeout=30_000)
    problems = []

    def on_console(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            problems.append(message.text)

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=CHROMIUM)

        async def open_page(url, **options):
            page = await browser.new_page(**{"locale": "en-GB", **options})
            page.on("console", on_console)
            page.on("pageerror", lambda error: problems.append(error.message))
            page.on("request", lambda each: "//127.0.0.1:" in each.url or problems.append(each.url))
            await page.goto(url)
            return page

        yield open_page
        await browser.close()
    assert problems == []
