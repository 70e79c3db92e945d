from playwright.async_api import expect

from rag.indexing.indexer import Run
from tests.adapters.web.browser import ask as ask_in_console
from tests.adapters.web.support import BERLIN, SALARY, ask, refused
from tests.fakes.documents import picture
from tests.rag.sources.reading import write_files
from tests.support import WIKI, write_wiki

NO_OCR = {"ocr_pages": 0, "questions_per_minute": 0}
MAP = picture("teal")
PICTURES = "![Hotels near the office](map.png) ![Lobby](https://cdn.example/lobby.png)"
PAGES = WIKI | {"travel.md": WIKI["travel.md"].replace("## Hotels\n", f"## Hotels\n\n{PICTURES}\n")}


async def test_the_console_shows_a_quotes_picture_from_our_own_origin(start_site, browse, tmp_path):
    write_files(tmp_path / "wiki", {"map.png": MAP})
    page = await browse((await start_site(PAGES, limits=NO_OCR)).url)
    answer = await ask_in_console(page, BERLIN)
    name = "Hotels near the office"
    await expect(answer.get_by_role("img", name=name)).to_have_js_property("naturalWidth", 200)
    lobby = answer.get_by_role("link", name="Lobby")
    await expect(lobby).to_have_attribute("href", "https://cdn.example/lobby.png")
    await answer.get_by_role("button", name="Source 1").click()
    await expect(page.locator(".panel").get_by_role("img", name=name)).to_be_visible()


async def test_a_picture_follows_the_audience_of_its_page(start_site, tmp_path):
    site = await start_site(limits=NO_OCR)
    write_files(tmp_path / "hr", {"bands.png": MAP})
    page = (tmp_path / "hr/bands.md").read_text()
    write_wiki(tmp_path / "hr", {"bands.md": f"{page}\n![](bands.png)\n"})
    site.services.indexer().index(Run())
    site.services.library.refresh()
    hana = site.client("web:hana")
    [found] = (await ask(hana, SALARY))["sources"][0]["pictures"]
    query = {"source": "hr", "path": "bands.md", "id": found["id"]}
    response = await hana.get("/api/picture", params=query)
    assert (response.headers["content-type"], response.content) == ("image/png", MAP)
    gone = await refused(hana.get("/api/picture", params=query | {"id": "0"}))
    assert await refused(site.local.get("/api/picture", params=query)) == gone
    elsewhere = query | {"source": "wiki", "path": "travel.md"}
    assert await refused(site.local.get("/api/picture", params=elsewhere)) == gone
    await site.services.moderation.hide("hr", "bands.md")
    assert await refused(hana.get("/api/picture", params=query)) == gone


async def test_chat_links_to_the_picture(start_chat, tmp_path):
    write_files(tmp_path / "wiki", {"map.png": MAP})
    reply = await (await start_chat(PAGES, limits=NO_OCR)).say(BERLIN)
    assert "Picture: [Hotels near the office](<https://wiki.example.com/map.png>)" in reply
