import pytest

from agent.answer import Source
from bot.answering.passage_changes import changed_quote
from rag.indexing import reading
from rag.indexing.indexer import Run
from rag.parsing import formats
from rag.search.audience import Audience
from tests.support import WIKI, write_wiki

BERLIN = "What is the hotel allowance in Berlin?"
QUOTE = "Contractors may claim a hotel allowance of 140 EUR a night."
TABLE = "| City | Limit |\n| --- | --- |\n| Berlin | 140 EUR |\n"
CUT_LIST = "Do this:\n\n1. Drain it.\n\n…\n\n3. Wait 5 minutes."
LIST = "Do this:\n\n1. Drain it.\n2. Call Ada.\n3. Wait 5 minutes.\n4. Start it."
CUT_CODE = "```\nmake stop --now\nmake clean\n…\n```"
CODE = "```\nmake stop --now\nmake clean\n" + "make start\n" * 50 + "```"
RAISED = {"travel.md": WIKI["travel.md"].replace("140", "160")}


async def edit(chat, tmp_path, pages):
    """Returns the notices that an edit brings."""
    before = len(chat.messages)
    write_wiki(tmp_path / "wiki", pages)
    chat.bot.services.indexer().index(Run())
    for _ in range(2):
        await chat.bot.services.notices.send()
    await chat.settle()
    return chat.texts()[before:]


def test_only_a_change_of_meaning_counts(open_services, tmp_path):
    services = open_services()
    cases = [
        (
            QUOTE,
            "## Moved\n\n- Contractors may claim a **hotel allowance**\n  of 140 EUR a night",
            None,
        ),
        (QUOTE, QUOTE.replace("allowance", "allownace").replace("a night", "per night"), None),
        (QUOTE, f"Book early. {QUOTE} Keep the receipt.", None),
        (
            "Bring a passport, a visa and a charger.",
            "Bring:\n\n- a passport\n- a visa\n- a charger",
            None,
        ),
        ("The parking gate is on Elm Street.", "See the parking page.", None),
        (TABLE, "| Place | Most |\n|-|-|\n| Lisbon | 115 EUR |\n| Berlin | 140 EUR |", None),
        (QUOTE, QUOTE.replace("140", "160"), "160"),
        (QUOTE, QUOTE.replace("140", "1.40"), "1.40"),
        ("The employee pays the fee.", "The employer pays the fee.", "employer"),
        (QUOTE, QUOTE.replace("EUR", "USD"), "USD"),
        (QUOTE, QUOTE.replace("may", "may not"), "may not"),
        (QUOTE, QUOTE.replace("night.", "night, except in Berlin."), "except"),
        (TABLE, TABLE.replace("140", "160") + "| Lisbon | 140 EUR |", "| Berlin | 160 EUR |"),
        ("```\nmake deploy --fast\n```", "```\nmake deploy --safe\n```", "--safe"),
        (TABLE.replace("Limit", "Per night"), TABLE.replace("Limit", "Per week"), "Per week"),
        ("The cap is 140 EUR.", "The cap is 160 EUR.\n\n## Lisbon\n\nThe cap is 140 EUR.", "160"),
        (TABLE, TABLE.replace("Berlin", "Lisbon"), ""),
        (CUT_LIST, LIST.replace("Call Ada", "Call Bob").replace("Start", "Boot"), None),
        (CUT_LIST, LIST.replace("5 minutes", "9 minutes"), "9 minutes"),
        (CUT_CODE, CODE.replace("start", "run"), None),
        (CUT_CODE, CODE.replace("--now", "--later"), "--later"),
        (CUT_CODE, CODE.replace("clean", "clean --all"), "--all"),
        (QUOTE, "The canteen opens at noon.", ""),
    ]
    write_wiki(tmp_path / "wiki", {f"{n}.md": f"# Page\n\n{c[1]}\n" for n, c in enumerate(cases)})
    services.indexer().index(Run())
    services.library.refresh()
    view = services.library.view(Audience(frozenset(["wiki"])))
    view.search = lambda *_, **__: [
        hit for hit in type(view).search(view, "parking gate") if hit.info.path == "parking.md"
    ]
    for number, (quote, page, expected) in enumerate(cases):
        fields = {"title": "Page", "section": "", "url": None, "score": 1}
        change = changed_quote(
            Source(source="wiki", path=f"{number}.md", snippet=quote, **fields), view
        )
        assert (change is None) == (expected is None), page
        if change:
            assert expected in change.text and bool(expected) == bool(change.text), page


async def test_a_correction_comes_once_a_thread_and_again_for_the_next_change(start_chat, tmp_path):
    chat = await start_chat(notices={"settle_minutes": 0})
    for question in (BERLIN, BERLIN, "Where is the parking gate?"):
        await chat.say(question, thread="t")
    [note] = await edit(chat, tmp_path, RAISED)
    assert "Correction" in note and "160 EUR" in note and "travel#hotels" in note
    [note] = await edit(chat, tmp_path, {"travel.md": WIKI["travel.md"].replace("140", "170")})
    assert "170 EUR" in note
    (tmp_path / "wiki/parking.md").unlink()
    [note] = await edit(chat, tmp_path, {})
    assert "no longer in the wiki" in note and "Elm" not in note


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({"settle_minutes": 30}, 0), ({"corrections": False}, 0), ({"most_per_run": 2}, 2)],
)
async def test_notices_settle_are_capped_and_can_be_off(start_chat, tmp_path, settings, expected):
    chat = await start_chat(notices={"settle_minutes": 0, **settings})
    for _ in range(3):
        await chat.say(BERLIN)
    assert len(await edit(chat, tmp_path, RAISED)) == expected


async def test_no_notice_goes_where_the_page_or_the_bot_may_not(start_chat, tmp_path):
    write_wiki(tmp_path / "hr", {"pay.md": "# Pay\n\nSalaries are reviewed in March.\n"})
    sources = [{"name": "wiki", "path": "wiki"}, {"name": "hr", "path": "hr", "visible_to": {}}]
    chat = await start_chat(sources=sources, notices={"settle_minutes": 0})
    await chat.say("When is the bonus paid?")
    await chat.say(BERLIN, user="U9", channel="D9", reach="direct")
    chat.strangers.add("U9")
    chat.bot.services.access._admitted.clear()
    write_wiki(tmp_path / "hr", {"bonus.md": "# Bonus\n\nThe bonus is paid in April.\n"})
    assert await edit(chat, tmp_path, RAISED) == []


async def test_gaps_are_grouped_ranked_by_people_and_private_until_shared(start_chat, database_url):
    chat = await start_chat(
        admins=["slack:A"], admin_channel="slack:OPS", database_url=database_url
    )
    await chat.say("Can I bring my dog to the office?", user="U1")
    await chat.say("are dogs allowed in the office", user="U2")
    for _ in range(3):
        await chat.say("When is the summer party?", user="U3")
    [answer] = await chat.send("Where is the parking gate?")
    await chat.press(answer, "Not helpful")
    [private] = await chat.send("Is therapy covered by insurance?", channel="D1", reach="direct")
    _, dogs, party, parking = (await chat.command("gaps", user="A")).splitlines()
    assert "dog" in dogs and "people: 2" in dogs
    assert "party" in party and "people: 1, asked: 3" in party
    assert "parking" in parking
    await chat.press(private, "Tell the editors", user="U2")
    assert "therapy" not in await chat.command("gaps", user="A")
    await chat.press(private, "Tell the editors")
    assert "therapy" in await chat.command("gaps", user="A")

    chat.bot.services.config.current.notices.weekly_digest = True
    for _ in range(2):
        await chat.bot.services.digest.send()
    await chat.settle()
    [digest] = [reply.markdown for to, reply in chat.messages.values() if to.channel == "OPS"]
    assert "dog" in digest


@pytest.mark.parametrize("copied", [False, True])
async def test_a_new_parser_brings_no_notice_but_an_edit_does(
    start_chat, tmp_path, monkeypatch, database_url, copied
):
    chat = await start_chat(notices={"settle_minutes": 0}, database_url=database_url)
    await chat.say(BERLIN, thread="hotel")
    await chat.say("Where is the parking gate?", thread="gate")
    assert (
        await edit(chat, tmp_path, {"travel.md": WIKI["travel.md"] + "\n## More\n\nAsk.\n"}) == []
    )
    decode = formats.decode
    monkeypatch.setattr(formats, "decode", lambda *given: decode(*given).replace("140", "1400"))
    monkeypatch.setattr(reading, "PARSER_VERSION", reading.PARSER_VERSION + 1)
    if copied:
        (tmp_path / "wiki/travel.md").chmod(0o600)  # a new stamp, and the same date
    [notice] = await edit(chat, tmp_path, {"parking.md": WIKI["parking.md"].replace("Elm", "Oak")})
    assert "Oak" in notice
    assert "1400" in await chat.say(BERLIN, thread="new")
