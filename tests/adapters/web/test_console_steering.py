"""Mending a bad answer in a real Chromium."""

import os

from playwright.async_api import expect

from tests.adapters.web.browser import PHONE, ask, button, go, sign_in
from tests.adapters.web.support import BERLIN, SOURCES, UNKNOWN, tell_editors
from tests.support import WIKI, write_config, write_wiki

OLD = {"old/hotels.md": "# Hotel allowance\n\nThe hotel allowance in Berlin is 90 EUR a night.\n"}


async def steer(page, within, pane):
    await button(within, "Steer").click()
    await button(page.get_by_role("dialog"), pane).click()
    return page.get_by_role("dialog")


async def apply(dialog, name, expected):
    await button(dialog, name).click()
    await expect(dialog.locator(".preview")).to_contain_text(expected)
    await button(dialog, "Close").click()


async def test_each_kind_is_offered_from_the_answer_and_listed(start_site, browse):
    site = await start_site(WIKI | OLD)
    page = await sign_in(browse, site, "ops", "chat")
    answer = await ask(page, BERLIN)
    await expect(answer).to_contain_text("90 EUR")
    dialog = await steer(page, answer, "Prefer or demote")
    await dialog.get_by_label("wiki / old/hotels.md").check()
    await dialog.get_by_label("Applies to").select_option(label="The folder old/")
    await apply(dialog, "Apply", "140 EUR")

    dialog = await steer(page, await ask(page, "and in Lisbon?"), "Pin a section")
    await button(dialog, "Pin it").click()
    await expect(dialog.get_by_role("alert")).to_contain_text("Choose a page")
    await dialog.get_by_label("wiki / travel.md").check()
    await dialog.get_by_role("combobox").wait_for()
    await button(dialog, "Pin it").click()
    await expect(dialog.get_by_role("alert")).to_contain_text("stands alone")
    await button(dialog, "Close").click()

    dialog = await steer(page, await ask(page, "How much PTO does everyone get?"), "Synonyms")
    await dialog.get_by_label("People say").fill("PTO")
    await dialog.get_by_label("The wiki says").fill("pto")
    await button(dialog, "Add").click()
    await expect(dialog.get_by_role("alert")).to_contain_text("two different phrases")
    await dialog.get_by_label("The wiki says").fill("paid vacation, <b>holiday</b>")
    await apply(dialog, "Add", "28 days")

    dialog = await steer(page, await ask(page, UNKNOWN), "Wording")
    await dialog.get_by_label("Added when the wiki has no answer").fill("Ask in #help.")
    await apply(dialog, "Save", "Ask in #help.")

    await page.goto(f"{site.url}/#/admin/steering")
    listed = ["wiki / old/", "PTO = paid vacation = <b>holiday</b>", "Ask in #help."]
    await expect(page.locator(".line .text")).to_have_text(listed)
    await expect(page.get_by_text("Set in the console by web:ops")).to_have_count(3)
    for left in (2, 1, 0):
        await button(page, "Remove").first.click()
        await button(page.get_by_role("dialog"), "Remove").click()
        await expect(page.locator(".line")).to_have_count(left)
    await go(page, "Ask")
    await expect(await ask(page, BERLIN)).to_contain_text("90 EUR")


async def test_a_gap_is_closed_by_a_pin_on_a_phone(site, browse):
    question = "Who sorts out my trip to the conference?"
    await tell_editors(site.client("ana"), question)
    page = await sign_in(browse, site, "ops", "admin/gaps", **PHONE)
    dialog = await steer(page, page.locator(".line"), "Pin a section")
    await dialog.get_by_label("Find another page").fill("travel.md")
    await expect(dialog.get_by_label("wiki / travel.md")).to_be_checked()
    await dialog.get_by_role("combobox").select_option(label="Flights")
    assert await dialog.evaluate("dialog => dialog.scrollWidth <= dialog.clientWidth")
    await apply(dialog, "Pin it", "through the travel desk")
    await expect(page.locator(".line")).to_have_count(0)
    await go(page, "Steering")
    await expect(page.locator(".line", has_text=question)).to_contain_text("Travel › Flights")


async def test_labels_dates_and_the_need_for_a_restart(start_site, browse, tmp_path):
    fax = "---\narchived: true\n---\n# Fax\n\nThe fax number of the office is 555 0199.\n"
    os.utime(write_wiki(tmp_path / "wiki", {"fax.md": fax}) / "fax.md", (1.6e9, 1.6e9))
    site = await start_site()
    page = await sign_in(browse, site, "ana", "chat")
    answer = await ask(page, "What is the fax number?")
    await expect(answer.locator(".source")).to_contain_text("Archived")
    await expect(answer.locator(".source")).to_contain_text("2020")
    await expect(button(answer, "Steer")).to_have_count(0)
    await expect((await ask(page, BERLIN)).locator(".source .hint")).to_have_count(0)

    write_config(tmp_path, sources=SOURCES, admins=["web:ops"], models={"effort": "fast"})
    page = await sign_in(browse, site, "ops", "admin/steering")
    await expect(page.locator(".restart")).to_contain_text("after a restart: models.effort")
    await expect(page.locator(".line", has_text="fax.md")).to_contain_text("Archived")
