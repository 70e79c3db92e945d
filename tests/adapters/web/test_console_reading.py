"""What an asker does in a real Chromium, beyond asking: reading, going back and reloading."""

import re
import threading

import pytest
from playwright.async_api import expect

from storage.errors import WikiBotError
from tests.adapters.web.browser import PHONE, ask, button, go, send, sign_in
from tests.adapters.web.support import BERLIN, SOURCES, UNKNOWN, ok, scripted
from tests.fakes.llm import FakeLlm, Say
from tests.support import WIKI

FILLER = "\n\n".join(f"Paragraph {n} fills the screen." for n in range(60))
LINKED = {
    "start.md": "# Start\n\nRead the **[rules](guide.md#late-fees)**, [this](#end) and "
    f"[[guide#Returns|the returns]].\n\n{FILLER}\n\n## End\n\nDone.\n\n{FILLER}",
    "guide.md": "# Guide\n\n## :material-book: Loans\n\nFirst :material-check: `:warning:`.\n\n"
    f"## Returns\n\nSecond :warning:\n\n{FILLER}\n\n## Loans\n\nThird.\n\n"
    f"## Late fees\n\nOne euro a day.\n\n{FILLER}",
}


async def scrolled(element):
    return await element.evaluate("element => element.scrollTop")


async def test_the_panel_has_an_address_and_back_closes_it(site, browse):
    page = await browse(site.url, **PHONE)
    answer, panel = await ask(page, BERLIN), page.locator(".panel")
    conversation = page.url
    await expect(page).to_have_title(f"{BERLIN} · wikibot")
    await answer.locator(".source").first.click()
    await expect(page).to_have_title(f"Travel · {BERLIN} · wikibot")
    await page.reload()
    await expect(panel.locator("mark").first).to_contain_text("140 EUR")
    await button(panel, "Trace").click()
    await page.reload()
    await expect(panel.locator(".steps")).to_be_visible()
    await page.go_back()
    await expect(panel.locator("h1")).to_have_text("Travel")
    await page.go_back()
    await expect(panel).to_be_hidden()
    await expect(answer).to_contain_text("140 EUR")

    await page.go_forward()
    shared = await browse(page.url)
    await button(shared.locator(".panel"), "Close").click()
    await expect(shared).to_have_url(conversation)
    await button(panel, "Close").click()
    await expect(page).to_have_url(conversation)


async def test_back_keeps_the_filter_and_the_scroll_position(start_site, browse):
    notes = {f"note-{n:02}.md": f"# Note {n}\n\nText {n}." for n in range(50)}
    site = await start_site(WIKI | notes)
    page = await browse(f"{site.url}/#/pages/list", **PHONE)
    await page.get_by_role("searchbox").fill("note")
    await expect(page.locator(".folders a")).to_have_count(50)
    last, main = page.get_by_role("link", name="Note 49"), page.locator("main")
    await last.scroll_into_view_if_needed()
    position = await scrolled(main)
    await last.click()
    await expect(page).to_have_title("Note 49 · wikibot")
    await page.go_back()
    await expect(page).to_have_title("note · List · Pages · wikibot")
    await expect(page.get_by_role("searchbox")).to_have_value("note")
    await expect(last).to_be_in_viewport()
    assert await scrolled(main) == position > 0


@pytest.mark.parametrize("url", [SOURCES[0]["url"], None], ids=["with a url", "without"])
async def test_links_lead_to_their_heading_and_a_page_reads_as_written(start_site, browse, url):
    site = await start_site(LINKED, sources=[SOURCES[0] | {"url": url}])
    page = await browse(f"{site.url}/#/page?source=wiki&path=start.md")
    for name, heading in {"rules": "Late fees", "this": "End", "the returns": "Returns"}.items():
        await go(page, name)
        await expect(page.get_by_role("heading", name=heading)).to_be_in_viewport()
        await page.go_back()

    await page.goto(f"{site.url}/#/search?open=wiki/start.md")
    await go(page, "rules")
    await expect(page.locator(".panel").get_by_text("One euro a day")).to_be_in_viewport()
    await expect(page.get_by_role("searchbox")).to_be_visible()
    await expect(page.locator(".panel .prose h2")).to_have_text(
        ["Loans", "Returns", "Loans", "Late fees"]
    )
    await expect(page.locator(".panel .prose")).to_contain_text(
        re.compile("^LoansFirst ✓ :warning:.ReturnsSecond ⚠.*LoansThird")
    )


async def test_a_reload_in_mid_answer_shows_the_question_and_then_the_answer(
    start_site, browse, models
):
    gate = threading.Event()
    with FakeLlm(Say("The hotel allowance¦ in Berlin is 140 EUR a night [1].", gate=gate)) as llm:
        page = await browse((await start_site(llm=scripted(llm, models))).url)
        await send(page, BERLIN)
        await expect(page.locator(".sessions a")).to_have_text(BERLIN)
        await page.reload()
        await expect(page.locator(".question")).to_have_text(BERLIN)
        await expect(page.locator(".turn .waiting")).to_be_visible()
        gate.set()
        await expect(page.locator("article.answer")).to_contain_text("140 EUR")
        await expect(page.locator(".question")).to_have_count(1)


async def test_a_question_that_failed_can_be_asked_again_after_a_reload(site, browse, monkeypatch):
    async def fail(*arguments):
        raise WikiBotError("Out of order.")

    page = await browse(site.url)
    with monkeypatch.context() as patch:
        patch.setattr(site.services.answerer, "take_turn", fail)
        await send(page, BERLIN)
        await expect(page.get_by_role("alert")).to_contain_text("Out of order")
    await page.reload()
    await expect(page.get_by_role("alert")).to_contain_text("got no answer")
    await button(page, "Try again").click()
    await expect(page.locator("article.answer")).to_contain_text("140 EUR")


async def test_a_proposed_answer_stays_and_is_changed_and_not_repeated(site, browse):
    page = await browse(site.url)
    await button(await ask(page, UNKNOWN), "Propose an answer").click()
    await page.get_by_label("The right answer").fill("A *collie*.")
    await button(page.get_by_role("dialog"), "Send").click()
    await expect(page.locator(".proposal")).to_contain_text("A *collie*.")
    await page.reload()
    await button(page, "Change it").click()
    await expect(button(page, "Propose an answer")).to_have_count(0)
    await expect(page.get_by_label("The right answer")).to_have_value("A *collie*.")
    await page.get_by_label("The right answer").fill("A poodle.")
    await button(page.get_by_role("dialog"), "Send").click()
    await expect(page.locator(".proposal")).to_contain_text("A poodle.")
    listed = (await ok(site.client("ops").get("/api/admin/approved")))["answers"]
    assert [each["text"] for each in listed] == ["A poodle."]


async def test_a_fact_is_replaced_named_in_the_answer_that_it_shapes_and_deleted(site, browse):
    page = await sign_in(browse, site, "ana", "account")
    older, team, newer = "I work in Berlin", "I am on the payments team", "I work in Lisbon"
    for fact in (older, team, newer):
        await page.get_by_label("A fact about you").fill(fact)
        await page.keyboard.press("Enter")
        await expect(page.locator(".lines li").first).to_have_text(fact)
    await expect(page.get_by_role("status")).to_contain_text(f"replaces “{older}”")

    await go(page, "Ask")
    answer = await ask(page, "What is the hotel allowance?")
    await expect(answer.locator(".note")).to_contain_text([f"what you told me: “{newer}”"])
    await page.goto(f"{site.url}/#/account")
    await button(page, f"Forget “{newer}”").click()
    await expect(page.locator(".lines").first.locator("li")).to_have_text([team])


async def test_a_search_for_nonsense_says_that_nothing_matches(site, browse):
    page = await browse(f"{site.url}/#/search?q=xqzvk+wplmf")
    await expect(page.get_by_role("heading", name="No page matches")).to_be_visible()
    await page.get_by_role("searchbox").fill("vacation")
    await expect(page.locator(".result").first).to_contain_text("28 days")


async def test_the_map_is_one_tab_stop_and_moves_by_keys(site, browse):
    page = await browse(f"{site.url}/#/pages")
    spots, focused = page.locator(".spot"), page.locator(".spot:focus")
    await expect(spots).to_have_count(4)
    await page.get_by_role("link", name="List").focus()
    await page.keyboard.press("Tab")
    await expect(spots.first).to_be_focused()
    await page.keyboard.press("End")
    await expect(spots.last).to_be_focused()
    await expect(page.locator('.spot[tabindex="0"]')).to_have_count(1)

    reached, waiting = set(), [await focused.get_attribute("aria-label")]
    while waiting:
        reached.add(name := waiting.pop())
        for key in ("ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"):
            await button(page, name).focus()
            await page.keyboard.press(key)
            waiting += {await focused.get_attribute("aria-label")} - reached
    assert reached == {"Leave", "Parking", "Travel", "VPN"}

    await page.keyboard.press("p")
    await expect(page.locator(".map-status")).to_contain_text("Parking")
    await page.keyboard.press("Enter")
    await expect(page.locator(".panel")).to_contain_text("Elm Street")
    await page.keyboard.press("Escape")
    await expect(button(page, "Parking")).to_be_focused()
