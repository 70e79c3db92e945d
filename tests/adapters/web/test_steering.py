"""Steering through the console's routes."""

from rag.indexing.indexer import Run
from tests.adapters.web.support import (
    BERLIN,
    SOURCES,
    UNKNOWN,
    ask,
    leaks,
    ok,
    refused,
    scripted,
    tell_editors,
)
from tests.bot.replies import runbook
from tests.fakes.llm import FakeLlm, Say
from tests.support import WIKI, until, write_config, write_wiki

STEERING = "/api/admin/steering"
GYM = "Does the company offer a gym membership?"
PERKS = (
    "# Perks\n\n## Germany\n\n### Wellbeing\n\n{}\n\n## Portugal\n\n### Wellbeing\n\nNone yet.\n"
)


def pin(client, question=GYM, path="perks.md", section="Germany > Wellbeing", **fields):
    body = {"question": question, "source": "wiki", "path": path, "section": section, **fields}
    return client.put(f"{STEERING}/pins", json=body)


def favour(client, direction, path, source="wiki"):
    body = {"direction": direction, "source": source, "path": path}
    return client.put(f"{STEERING}/favours", json=body)


async def pinned(client, question=GYM, **fields):
    answer = await ask(client, question, **fields)
    return answer["answer"] if answer["trace"][0]["step"] == "pinned" else ""


async def test_a_pin_answers_rewordings_and_follows_its_section(start_site, tmp_path, database_url):
    pages = WIKI | {"perks.md": PERKS.format("We pay 30 EUR a month for any gym.")}
    site = await start_site(pages, database_url=database_url)
    ops, ana = site.client("ops"), site.client("ana")

    async def edit(text):
        write_wiki(tmp_path / "wiki", {"perks.md": text})
        await until(lambda: not site.services.indexer().index(Run()).failures)
        site.services.library.refresh()

    await tell_editors(ana, GYM)
    await ok(pin(ops))
    await ok(pin(ops))
    assert (await ok(ops.get("/api/admin/gaps")))["gaps"] == []
    assert (
        await pinned(ana)
        == "### Perks › Germany › Wellbeing\n\nWe pay 30 EUR a month for any gym. [1]"
    )
    assert await pinned(ana, "Is there a gym membership?")
    assert not await pinned(ana, "Does the company offer a gym membership in Lisbon?")
    assert not await pinned(ana, f"{GYM} {BERLIN}")
    await ok(pin(ops, "What about Lisbon?"))
    session = (await ask(ana, BERLIN))["session_id"]
    assert not await pinned(ana, "What about Lisbon?", session_id=session)
    assert await pinned(ana, session_id=session)
    synonyms = {"phrases": ["gym membership", "FitPass"]}
    await ok(ops.put(f"{STEERING}/synonyms", json=synonyms))
    assert await pinned(ana, "Does the company offer a FitPass?")

    await edit(PERKS.format("You get 45 EUR a month."))
    assert "45 EUR" in await pinned(ana)
    await edit(PERKS.format("We pay 30 EUR a month for any gym.").replace("Wellbeing", "Health", 1))
    assert "Germany › Health" in await pinned(ana)
    await edit("# Perks\n\n## Portugal\n\n### Wellbeing\n\nNone yet.\n")
    assert not await pinned(ana)
    listed, _ = (await ok(ops.get(STEERING)))["pins"]
    assert (listed["title"], listed["section"], listed["made"]["author"]) == (
        "Perks",
        None,
        "web:ops",
    )


async def test_a_pin_obeys_the_audience_and_hiding(site):
    ops, hana, question = site.client("ops"), site.client("hana"), "What do the top people make?"
    bands = {"path": "bands.md", "section": "", "source": "hr"}
    assert await refused(pin(ops, question, **bands)) == (404, "gone")
    assert await refused(favour(ops, "demote", "", "hr")) == (404, "gone")
    assert await refused(pin(site.client("ana"), question, **bands)) == (403, "not_admin")
    await ok(pin(hana, question, **bands))
    await ok(favour(hana, "prefer", "bands.md", "hr"))
    assert "98765" in await pinned(hana, question)
    seen = [await ask(ops, question), await ok(ops.get(STEERING))]
    seen += [await ok(ops.get(f"/api/admin/{name}")) for name in ("settings", "actions")]
    assert leaks(seen) == [] and question not in str(seen[1:])
    made = (await ok(hana.get(STEERING)))["pins"][0]["made"]
    which = {"key": made["key"], "item": made["item"]}
    assert await refused(ops.delete(STEERING, params=which)) == (404, "gone")

    for hidden in (True, False):
        await ok(hana.put("/api/admin/hidden", json={**bands, "hidden": hidden}))
        assert bool(await pinned(hana, question)) != hidden
    await ok(hana.delete(STEERING, params=which))
    assert not await pinned(hana, question)


async def test_long_nested_and_repeated_sections(start_site):
    steps = "# Setup\n\n## Steps\n\nUse the Mac image.\n\n## Steps\n\nUse the Linux image.\n"
    pages = WIKI | {"billing.md": runbook(), "setup.md": steps, "perks.md": PERKS.format("30 EUR.")}
    site = await start_site(pages)
    ops = site.client("ops")
    await ok(pin(ops, section="Germany"))
    assert "30 EUR" in (text := await pinned(ops)) and "None yet" not in text
    await ok(pin(ops, path="setup.md", section="Steps", occurrence=1))
    assert "Linux" in (text := await pinned(ops)) and "Mac" not in text
    await ok(pin(ops, path="billing.md", section="Restarting"))
    assert "1. Drain shard 1 " in (text := await pinned(ops)) and "more not shown" in text
    assert await refused(pin(ops, section="Spain")) == (404, "gone")
    assert await refused(pin(ops, " ")) == (422, "empty")


async def test_the_newer_of_a_pin_and_an_approved_answer_is_given(site):
    ops = site.client("ops")
    asked = await tell_editors(ops, GYM)
    await ok(pin(ops, path="parking.md", section=""))
    await ok(ops.post("/api/admin/approved", json={"answer_id": asked["id"], "text": "No."}))
    assert (await ask(ops, GYM))["mode"] == "approved"
    await ok(pin(ops, path="parking.md", section=""))
    assert "Elm Street" in await pinned(ops)


async def test_the_config_file_wins(site, tmp_path):
    ops = site.client("ops")
    advice = {"key": "messages.no_answer", "text": "Ask Kim."}
    await ok(ops.put(f"{STEERING}/wording", json=advice))
    await ok(favour(ops, "prefer", "travel.md"))
    await ok(ops.put(f"{STEERING}/synonyms", json={"phrases": ["PTO", "vacation"]}))
    assert (await ask(ops, UNKNOWN))["answer"].endswith("Ask Kim.")
    write_config(
        tmp_path,
        admins=["web:ops"],
        sources=[SOURCES[0] | {"demote": ["travel.md"]}],
        messages={"no_answer": "Ask in #help."},
        search={"synonyms": [["WFH", "remote work"]], "unsure_confidence": 1},
    )
    assert (await ask(ops, UNKNOWN))["answer"].endswith("Ask in #help.")
    assert await refused(ops.put(f"{STEERING}/wording", json=advice)) == (409, "set_in_file")
    assert await refused(favour(ops, "prefer", "travel.md")) == (409, "set_in_file")
    listed = await ok(ops.get(STEERING))
    rules = [(each["direction"], each["pages"], bool(each["made"])) for each in listed["favours"]]
    assert rules == [("demote", 1, False), ("prefer", 0, True)]
    groups = [
        (each["phrases"][0], each["unused"], bool(each["made"])) for each in listed["synonyms"]
    ]
    assert groups == [("WFH", True, False), ("PTO", False, True)]


async def test_a_model_gets_the_tone_and_the_synonym_at_once(start_site, models):
    with FakeLlm(Say("Everyone gets 28 days of paid vacation a year [1].")) as llm:
        ops = (await start_site(llm=scripted(llm, models))).client("ops")
        tone = {"key": "llm.instructions", "text": "Write like a pirate."}
        await ok(ops.put(f"{STEERING}/wording", json=tone))
        await ok(ops.put(f"{STEERING}/synonyms", json={"phrases": ["PTO", "paid vacation"]}))
        tried = await ok(ops.post(f"{STEERING}/trial", json={"question": "How much PTO do I get?"}))
        assert (tried["answer"]["mode"], tried["answer"]["status"]) == ("generated", "answered")
        system, *_, user = (each["content"] for each in llm.requests[0]["messages"])
        assert "like a pirate" in system and "How much paid vacation do I get?" in user
        assert (await ok(ops.get("/api/admin/overview")))["needs_restart"] == []
        assert (await ok(ops.get("/api/admin/questions")))["questions"] == []
        await ok(pin(ops, BERLIN, "travel.md", "Hotels"))
        assert await pinned(ops, BERLIN) and len(llm.requests) == 1
