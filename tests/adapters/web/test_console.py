"""The console in a real Chromium."""

import re
import threading
from pathlib import Path

from playwright.async_api import expect

from adapters.web.routes.console import words
from bot.access import tokens
from tests.adapters.web.browser import PHONE, ask, button, go, send
from tests.adapters.web.support import BERLIN, SALARY, UNKNOWN, scripted
from tests.bot.replies import NEVER_SURE, RESTART, RUNBOOK
from tests.fakes.llm import FakeLlm, Say, mark_of
from tests.support import ROOT, WIKI, until, write_wiki

CONSOLE = ROOT / "adapters/web/console"
MARKUP = "<script>window.ran=1</script><img src=x onerror=window.ran=1>"


async def test_asking_citations_votes_and_sessions(site, browse):
    page = await browse(site.url)
    await expect(page.locator("button.suggestion").first).to_be_visible()
    answer = await ask(page, BERLIN)
    await expect(answer).to_contain_text("140 EUR")

    citation = answer.get_by_role("button", name="Source 1: Travel › Hotels")
    await citation.focus()
    await page.keyboard.press("Enter")
    panel = page.locator(".panel")
    await expect(panel.locator("mark").first).to_have_text(WIKI["travel.md"].split("\n")[4])
    await expect(panel.locator("section").last).to_contain_text("Book flights")
    await expect(panel.locator("section").last.locator("mark")).to_have_count(0)
    await button(panel, "Trace").click()
    await expect(panel.locator(".steps")).to_contain_text(re.compile("Retrieve.*Hotels.*Review"))
    await page.keyboard.press("Escape")
    await expect(citation).to_be_focused()

    await button(answer, "Helpful").click()
    await expect(await ask(page, "And Lisbon?")).to_contain_text("115 EUR")
    await button(page, "New conversation").click()
    await expect(page.locator(".greeting")).to_be_visible()
    await expect(await ask(page, UNKNOWN)).to_contain_text("No answer found")
    await go(page, BERLIN)
    await page.reload()
    await expect(page.locator(".question")).to_have_text([BERLIN, "And Lisbon?"])
    await expect(button(page, "Helpful").first).to_have_attribute("aria-pressed", "true")

    await button(page, f"Delete “{BERLIN}”").click()
    await button(page.get_by_role("dialog"), "Delete").click()
    await expect(page.locator(".sessions a")).to_have_text([UNKNOWN])
    await expect(page.locator(".greeting")).to_be_visible()


async def test_an_unsure_answer_and_the_rest_of_its_quote(start_site, browse):
    site = await start_site(WIKI | RUNBOOK, search=NEVER_SURE)
    page = await browse(site.services.tokens.admin_link(site.url))
    await go(page, "Ask")
    answer = await ask(page, RESTART)
    await expect(answer.locator(".badge")).to_have_text("Not sure")
    await expect(answer).not_to_contain_text("shard 40")
    await button(answer, "Show the rest").first.click()
    await expect(page.locator(".panel")).to_contain_text("shard 40")
    await expect(page.locator(".panel mark").first).to_contain_text("restart the billing service")
    await expect(page.locator(".panel")).not_to_contain_text("has changed")
    await expect(button(answer, "Tell the editors")).to_be_visible()
    await button(answer, "Helpful").click()
    await expect(button(answer, "Tell the editors")).to_have_count(0)

    await page.goto(f"{site.url}/#/admin/questions?status=unsure")
    await page.locator(".entry summary").click()
    await button(page, "Approve").click()
    await expect(page.get_by_role("dialog")).to_contain_text("Everyone who asks gets it")
    await button(page.get_by_role("dialog"), "Approve").click()
    await expect(page.get_by_text("Approved.")).to_be_visible()
    await go(page, "Approved")
    await expect(page.locator(".prose")).to_contain_text("restart the billing service")
    await expect(page.locator(".prose")).not_to_contain_text("not sure")


async def test_a_quote_is_highlighted_around_its_gaps(site, browse):
    page = await browse(site.url)
    marked = await page.evaluate(
        """async (quote) => {
          const load = (path) => import(new URL(path, document.querySelector("script").src));
          const { h } = await load("lib/dom.js");
          const { highlightQuote } = await load("lib/highlight.js");
          const steps = ["Drain it.", "Call Ada.", "Wait.", "Go."].map((text) => h("li", text));
          const body = h("div", h("p", "Do this:"), h("ol", steps), h("pre", "stop now\\nclean"));
          highlightQuote([body], quote);
          return [...body.querySelectorAll("mark")].map((mark) => mark.textContent);
        }""",
        "Do this:\n\n1. Drain it.\n\n…\n\n3. Wait.\n\n```sh\nstop now\n…\n```",
    )
    assert marked == ["Do this:", "Drain it.", "Wait.", "stop now"]


async def test_an_answer_shows_while_it_is_written(start_site, browse, models):
    gate = threading.Event()
    berlin, lisbon = (line.rstrip(".") for line in WIKI["travel.md"].split("\n")[4:7:2])
    with FakeLlm(Say(f"{berlin} [1]. {lisbon[:20]}¦{lisbon[20:]} [1].", gate=gate)) as llm:
        page = await browse((await start_site(llm=scripted(llm, models))).url)
        await send(page, BERLIN)
        await expect(page.locator(".streaming")).to_contain_text("140 EUR")
        await expect(page.locator("article.answer")).to_have_count(0)
        gate.set()
        await expect(page.locator("article.answer")).to_contain_text("115 EUR")


async def test_a_cut_stream_and_a_dead_server_look_like_failures(site, browse):
    page = await browse(site.url)
    cut = 'event: token\ndata: {"text": "Half", "nodes": ["Half an answer"]}\n\n'
    await page.route("**/stream?*", lambda route: route.fulfill(body=cut), times=1)
    await send(page, BERLIN)
    await expect(page.get_by_role("alert")).to_contain_text("can't be reached")
    await expect(page.locator(".answer")).to_have_count(0)
    await button(page, "Try again").click()
    await expect(page.locator("article.answer")).to_contain_text("140 EUR")

    await site.stop()
    await send(page, "And Lisbon?")
    await expect(page.get_by_role("alert")).to_contain_text("can't be reached")
    await expect(page.locator(".answer")).to_have_count(1)
    await go(page, "Pages")
    await expect(page.get_by_role("alert")).to_contain_text("can't be reached")


async def test_signing_in_by_token_and_by_link(start_site, browse):
    site = await start_site(server={"port": 0, "local_access": False})
    page = await browse(site.url)
    for token, outcome in {"wrong 令牌": "is wrong", site.token("hana"): "web:hana"}.items():
        await page.get_by_label("Token").fill(token)
        await page.keyboard.press("Enter")
        await expect(page.locator("body")).to_contain_text(outcome)
    await expect(await ask(page, SALARY)).to_contain_text("98765")
    await go(page, "web:hana")
    await page.get_by_label("A fact about you").fill("I work in the Lisbon office")
    await page.keyboard.press("Enter")
    await expect(page.locator(".lines").first).to_contain_text("Lisbon")
    await button(page, "Erase the memory").click()
    await expect(page.locator(".lines").first).to_contain_text("Lisbon")
    await button(page.get_by_role("dialog"), "Erase the memory").click()
    await expect(page.locator(".lines")).to_have_count(0)
    await button(page, "Sign out").click()
    await expect(page.get_by_label("Token")).to_be_visible()
    await expect(page.locator("body")).not_to_contain_text("salary")

    link = site.services.tokens.admin_link(site.url)
    await page.goto(link)
    await expect(page.get_by_role("heading", name="Usage")).to_be_visible()
    assert "wkb_" not in page.url
    await expect((await browse(link)).get_by_role("alert")).to_contain_text("has been used")
    site.services.tokens.revoke(tokens.TERMINAL_ADMIN)
    await go(page, "Ask")
    await expect(page.get_by_label("Token")).to_be_visible()


async def test_a_page_full_of_script_tags_stays_text(start_site, browse):
    escaped = MARKUP.replace("<", "\\<")
    text = (
        f"# Gate {escaped}\n\n{MARKUP}\n\n## Code {escaped}\n\nThe gate code is 4711 {escaped}.\n\n"
        f"[open](javascript:window.ran=1) ![logo](https://example.com/logo.png)\n\n```\n{MARKUP}\n```\n"
    )
    site = await start_site({"gate.md": text})
    page = await browse(site.services.tokens.admin_link(site.url))

    async def shows_as_text(selector):
        await expect(page.locator(selector).first).to_contain_text("<script>window.ran=1</script>")
        assert await page.locator("body script, body img[src=x], a[href^=javascript]").count() == 0

    await go(page, "Ask")
    await ask(page, f"What is the gate code? {MARKUP}")
    await page.locator(".source").first.click()
    for selector in (".question", ".sessions", ".source", ".panel h1", ".panel pre"):
        await shows_as_text(selector)
    for address, selector in {
        "search?q=gate": ".result",
        "pages/list": ".folders",
        "admin/questions": ".entry",
    }.items():
        await page.goto(f"{site.url}/#/{address}")
        await shows_as_text(selector)
    assert await page.evaluate("window.ran") is None


async def test_every_view_fits_a_phone_in_chinese(site, browse):
    link = site.services.tokens.admin_link(site.url)
    page = await browse(link, locale="zh-CN", color_scheme="dark", **PHONE)
    tabs = page.locator(".admin > .tabs a")
    await expect(tabs.first).to_have_text("用量")
    addresses = [await tab.get_attribute("href") for tab in await tabs.all()]
    for address in [*addresses, "#/account", "#/docs", "#/pages/list", "#/pages"]:
        await page.goto(f"{site.url}/{address}")
        await expect(page.locator("main h1")).to_be_visible()
        await expect(page.locator(".waiting, .failure")).to_have_count(0)
        assert await page.locator("main").evaluate("main => main.scrollWidth <= 360"), address

    await button(page, "Parking").click()
    await expect(page.locator(".panel")).to_contain_text("Elm Street")
    await button(page, "关闭").click()
    await button(page, "菜单").click()
    await go(page, "搜索")
    await page.get_by_role("searchbox").press_sequentially("staging vpn")
    await expect(page.locator(".result").first).to_contain_text("port 443")
    await button(page, "菜单").click()
    await button(page, "EN").click()
    await expect(page.locator("html")).to_have_attribute("lang", "en")


async def test_an_admin_fills_a_gap_and_rolls_back(site, browse, tmp_path):
    asker = await browse(site.url)
    await button(await ask(asker, UNKNOWN), "Tell the editors").click()
    await expect(asker.locator(".told")).to_be_visible()

    page = await browse(site.services.tokens.admin_link(site.url))
    await go(page, "Gaps")
    async with page.expect_download() as download:
        await button(page, "Export CSV").click()
    assert UNKNOWN in Path(await (await download.value).path()).read_text("utf-8")
    await button(page, "Answer it").click()
    await page.get_by_label("The right answer").fill("A border collie.")
    await button(page, "Approve").click()
    await expect(page.get_by_text("No gaps")).to_be_visible()
    await go(page, "Approved")
    await expect(page.locator(".prose")).to_have_text("A border collie.")
    await expect(await ask(asker, UNKNOWN)).to_contain_text("Approved answer")

    write_wiki(tmp_path / "wiki", {"lunch.md": "# Lunch\n\nLunch is served at noon.\n"})
    await go(page, "Sources")
    await button(page, "Reindex now").click()
    await expect(page.get_by_text("1 added, 0 changed")).to_be_visible()
    await button(page, "Roll back").first.click()
    await button(page.get_by_role("dialog"), "Roll back").click()
    await expect(page.locator(".versions .line").nth(1)).to_contain_text("Active")

    await go(page, "Access")
    await page.get_by_label("Channel or user ID").fill("slack:C1")
    await page.keyboard.press("Enter")
    await expect(page.locator("[aria-live] .line")).to_have_text(["wikiVisible", "hrNo access"])


async def test_a_draft_is_requested_and_accepted(start_site, browse, models):
    fact = "The hotel allowance in Berlin is 140 EUR a night"
    with FakeLlm(lambda request: f"{fact} {mark_of(request, 'Berlin')}.") as llm:
        site = await start_site(llm=scripted(llm, models))
        page = await browse(site.services.tokens.admin_link(site.url))
        await go(page, "Drafts")
        await page.get_by_label("A topic, a question or a task").fill("Business trips")
        await page.get_by_label("Choose its pages").select_option(label="Travel")
        await button(page, "Write it").click()
        await expect(page.locator(".draft .prose")).to_contain_text(fact)
        await button(page, "Accept").click()
        await expect(page.locator(".draft summary")).to_contain_text("Accepted")

    async def searchable():
        return "Business trips" in (await site.local.get("/api/pages")).text

    await until(searchable)


def test_both_languages_have_every_word_with_the_same_blanks():
    english, chinese = (
        {key: set(re.findall(r"{\w+}", str(text))) for key, text in words()[code].items()}
        for code in ("en", "zh")
    )
    assert english == chinese
    code = "".join(file.read_text("utf-8") for file in CONSOLE.rglob("*.js"))
    used = set(re.findall(r'\bt\("([\w.]+)"', code))
    assert len(used) > 100 and used <= english.keys()
