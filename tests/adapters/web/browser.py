"""Using the console as a person would."""

from playwright.async_api import expect

PHONE = {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True}


async def send(page, text):
    await page.locator(".composer textarea").fill(text)
    await page.keyboard.press("Enter")


async def ask(page, text):
    await page.locator(".composer").wait_for()
    before = await page.locator("article.answer").count()
    await send(page, text)
    await expect(page.locator("article.answer")).to_have_count(before + 1)
    return page.locator("article.answer").last


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


async def go(page, name):
    await page.get_by_role("link", name=name, exact=True).click()


async def sign_in(browse, site, user, address, **options):
    """A new browser, signed in as web:USER and showing #/ADDRESS."""
    link = site.services.tokens.login_link(f"web:{user}")
    page = await browse(f"{site.url}/#{link.partition('#')[2]}", **options)
    await page.locator(".shell").wait_for()
    await page.goto(f"{site.url}/#/{address}")
    return page
