import asyncio

import pytest

from bot.access.pause import is_paused
from rag.indexing.indexer import Run
from tests.support import until, write_config, write_wiki

SALARY = "What is the salary band of a staff engineer?"
SECRETS = ("98,000", "Compensation")
OPEN = {"name": "wiki", "path": "wiki", "url": "https://wiki.example.com/"}


def hr(**visible_to):
    return {"name": "hr", "path": "hr", "visible_to": visible_to}


def leaks(text):
    return any(secret in text for secret in SECRETS)


@pytest.fixture
async def chat(tmp_path, start_chat):
    page = "# Compensation\n\nThe salary band of a staff engineer starts at 98,000 EUR.\n"
    write_wiki(tmp_path / "hr", {"pay.md": page})
    listed = hr(channels=["slack:HR"], users=["slack:BOSS", "slack:SGROUP", "web:local"])
    return await start_chat(
        sources=[OPEN, listed],
        admins=["slack:ADMIN"],
        channels={"slack:NARROW": {"sources": ["hr"]}},
    )


async def test_a_channel_must_be_listed_and_in_private_the_user(chat):
    assert "98,000" in await chat.say(SALARY, channel="HR")
    assert not leaks(await chat.say(SALARY, user="BOSS"))
    assert "98,000" in await chat.say(SALARY, user="BOSS", channel="D1", reach="direct")
    assert not leaks(await chat.say(SALARY, channel="D2", reach="direct"))
    assert not leaks(await chat.command("search salary band", channel="HR"))
    assert "98,000" in await chat.command("search salary band", user="BOSS")
    assert "hr:" not in await chat.command("status")
    assert not leaks((await chat.bot.services.direct.ask("web:local", SALARY)).model_dump_json())
    assert "slack:NARROW" in await chat.say(SALARY, channel="NARROW")


async def test_search_in_a_group_sends_private_results_privately(chat):
    await chat.command("search salary band", user="BOSS", reach="channel")
    assert [(to.private, leaks(reply.markdown)) for to, reply in chat.messages.values()] == [
        (False, False),
        (True, True),
    ]


async def test_groups_count_and_close_on_failure(chat):
    chat.groups["SGROUP"] = ["U1", "U2"]
    assert "98,000" in await chat.command(f"ask {SALARY}")
    chat.groups["SGROUP"] = ConnectionError()
    assert not leaks(await chat.command(f"ask {SALARY}", user="U2"))


async def test_a_stranger_gets_only_the_id_to_add(chat):
    chat.strangers.add("U9")
    for reply in (
        await chat.say("Where is the parking gate?", user="U9"),
        await chat.command("search parking", user="U9"),
        await chat.command("status", user="U9"),
    ):
        assert "`U9` to `slack.allow`" in reply and "Elm" not in reply


async def test_a_button_shows_nothing_that_its_presser_may_not_see(chat):
    [answer] = await chat.send(SALARY, channel="HR")
    [shown] = await chat.press(answer, "Show section 1", channel="HR")
    [refused] = await chat.press(answer, "Show section 1", channel="C1")
    assert leaks(shown.markdown) and not leaks(refused.markdown)


async def test_taking_access_away_reaches_history_and_stored_answers(chat, tmp_path):
    services = chat.bot.services
    await chat.say(SALARY, channel="HR", thread="t")
    stored = await services.direct.ask("slack:BOSS", SALARY)
    assert leaks(stored.answer)
    write_config(tmp_path, sources=[OPEN, hr()])
    assert not leaks(await chat.say("and where does it start?", channel="HR", thread="t"))
    [(_, answer)] = await services.sessions.read("slack:BOSS", stored.session_id)
    assert "withdrawn" in answer.answer and not leaks(answer.model_dump_json())


async def test_hiding_retracts_and_is_for_admins(chat):
    from storage.admin import controls

    await chat.say("Where is the parking gate?", thread="t")
    await chat.say(SALARY, channel="HR", thread="h")
    assert "Only admins" in await chat.command("hide parking.md")
    assert "retracted 1" in await chat.command(
        "hide https://wiki.example.com/parking", user="ADMIN"
    )
    assert not leaks(await chat.command("hide hr/pay.md", user="ADMIN"))
    assert ["withdrawn" in text for text in chat.texts("t") + chat.texts("h")] == [True, True]
    assert "Elm" not in await chat.say("Where is the parking gate?")
    await chat.command("unhide parking.md", user="ADMIN")
    assert "Elm" in await chat.say("Where is the parking gate?")
    logged = controls.actions(chat.bot.services.database, 10)
    assert [(each.user, each.action) for each in logged][-1] == ("slack:ADMIN", "hide")


async def test_pause_stops_all_wiki_text(chat):
    await chat.command("pause", user="ADMIN")
    assert "paused" in await chat.say("Where is the parking gate?")
    assert "paused" in await chat.command("search parking")
    with pytest.raises(Exception, match="paused"):
        await chat.bot.services.direct.search("web:local", "parking")
    await chat.command("resume", user="ADMIN")
    assert "Elm" in await chat.say("Where is the parking gate?")


async def test_an_admins_note_becomes_searchable(chat):
    assert "cannot be added" in await chat.command("add ---\ndraft: true\n---\nText", user="ADMIN")
    await chat.command("add The office plants are watered on Tuesdays.", user="ADMIN")

    async def found():
        return "Tuesdays" in await chat.command("search office plants watered")

    await until(found)


async def test_a_page_that_is_already_deleted_can_still_be_retracted(chat, tmp_path):
    await chat.say("Where is the parking gate?", thread="t")
    await chat.command("ask Where is the parking gate?")
    (tmp_path / "wiki/parking.md").unlink()
    chat.bot.services.indexer().index(Run())
    assert "retracted" in await chat.command("hide Parking", user="ADMIN")
    assert "withdrawn" in chat.texts("t")[0]


async def test_pause_overtakes_the_queue(chat):
    services = chat.bot.services
    services.agents.slots = asyncio.Semaphore(0)
    await chat.bot.receive(chat.incoming("Where is the parking gate?", thread="t"))
    await chat.bot.receive(chat.incoming("pause", thread="t", kind="command", user="ADMIN"))
    await until(lambda: is_paused(services.database))
    services.agents.slots.release()
    await chat.settle()
    assert "Elm" not in " ".join(chat.texts())


async def test_old_questions_stay_closed_when_their_channel_loses_its_source(chat, tmp_path):
    await chat.say("How big is the layoff?", channel="HR")
    write_config(tmp_path, sources=[OPEN, hr()], admins=["slack:ADMIN"])
    assert "layoff" not in await chat.command("gaps", user="ADMIN")
