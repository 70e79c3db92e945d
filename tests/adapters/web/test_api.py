"""The routes that users' programs call, over real HTTP."""

import re
import threading

from tests.adapters.web.support import (
    ATTACK,
    BERLIN,
    SALARY,
    SOURCES,
    UNKNOWN,
    ask,
    events_of,
    leaks,
    ok,
    refused,
    scripted,
)
from tests.fakes.llm import FakeLlm, Say
from tests.support import WIKI, until, write_config


async def test_search_and_chat(site):
    assert await ok(site.local.get("/ready")) == {"ready": True, "complete": True}
    found = await ok(site.local.post("/api/search", json={"query": "hotel in Berlin", "k": 2}))
    best = found["results"][0]
    assert len(found["results"]) == 2
    assert (best["source"], best["path"], best["section"]) == ("wiki", "travel.md", "Hotels")
    assert best["url"] == "https://wiki.example.com/travel#hotels"

    first = await ask(site.local, BERLIN)
    assert (first["status"], first["mode"], first["sources"][0]["n"]) == ("answered", "quoted", 1)
    assert "140 EUR" in first["answer"]
    second = await ask(site.local, "And Lisbon?", session_id=first["session_id"])
    assert "115 EUR" in second["answer"]
    assert (await ask(site.local, UNKNOWN))["status"] == "abstained"
    assert (await ask(site.local, ATTACK))["status"] == "blocked"


async def test_sessions_belong_to_their_user(site):
    ana, ben = site.client("ana"), site.client("ben")
    session = await ok(ana.post("/api/sessions"))
    path = f"/api/sessions/{session['id']}"
    answer = await ask(ana, BERLIN, session_id=session["id"])
    vote = f"/api/answers/{answer['id']}/vote"
    await ok(ana.put(vote, json={"helpful": False}))

    for other in (ben, site.local, site.client("ops")):
        assert await ok(other.get("/api/sessions")) == {"sessions": []}
        joining = other.post("/api/chat", json={"message": "hi", "session_id": session["id"]})
        for request in (other.get(path), other.delete(path), joining):
            assert await refused(request) == (404, "no_session")
        assert await refused(other.put(vote, json={"helpful": True})) == (404, "gone")

    assert [each["title"] for each in (await ok(ana.get("/api/sessions")))["sessions"]] == [BERLIN]
    [turn] = (await ok(ana.get(path)))["turns"]
    assert (turn["question"], turn["answer"], turn["helpful"]) == (BERLIN, answer, False)
    await ok(ana.delete(path))
    assert await refused(ana.get(path)) == (404, "no_session")


async def test_no_route_shows_a_source_that_is_closed_to_the_caller(site, tmp_path):
    async def everything(client):
        requests = [
            client.post("/api/search", json={"query": SALARY, "sources": ["hr"]}),
            client.post("/api/chat", json={"message": SALARY}),
            client.get("/api/page", params={"source": "hr", "path": "bands.md"}),
            *map(client.get, ["/api/pages", "/api/map", "/api/suggestions"]),
        ]
        return [bool(leaks((await request).text)) for request in requests]

    hana = site.client("hana")
    assert all(await everything(hana))
    assert not any(await everything(site.local))
    [session] = (await ok(hana.get("/api/sessions")))["sessions"]

    write_config(tmp_path, sources=[SOURCES[0], {**SOURCES[1], "visible_to": {}}])
    assert not any(await everything(hana))
    assert not leaks(await ok(hana.get(f"/api/sessions/{session['id']}")))


async def test_nonsense_matches_nothing_with_the_multilingual_models(start_site):
    site = await start_site(language="multilingual")
    for query, first in (("xqzvk wplmf", []), ("停车场入口在哪里？", ["parking.md"])):
        found = await ok(site.local.post("/api/search", json={"query": query}))
        assert [each["path"] for each in found["results"][:1]] == first


async def test_a_fact_is_displaced_or_deleted_alone_and_only_by_its_user(site):
    ana, facts = site.client("ana"), "/api/memory/facts"
    older, team, newer = "I work in Berlin", "I am on the payments team", "I work in Lisbon"
    added = [await ok(ana.post(facts, json={"fact": each})) for each in (older, team, newer)]
    assert [each["displaced"] for each in added] == [[], [], [older]]
    assert await refused(ana.post(facts, json={"fact": ATTACK})) == (422, "refused")

    newest = f"{facts}/{(await ok(ana.get(facts)))['facts'][0]['id']}"
    assert await refused(site.client("ben").delete(newest)) == (404, "gone")
    await ok(ana.delete(newest))
    assert (await ok(ana.get("/api/memory")))["facts"] == [team]


async def test_the_questions_of_a_deleted_session_are_not_remembered(site):
    ana, parking = site.client("ana"), "Where is the parking gate?"
    deleted, _ = await ask(ana, BERLIN), await ask(ana, parking)
    await ok(ana.delete(f"/api/sessions/{deleted['session_id']}"))
    assert (await ok(ana.get("/api/memory")))["questions"] == [parking]


async def test_memory_is_read_and_erased_by_its_user(site):
    ana, fact = site.client("ana"), {"fact": "I work in the Lisbon office"}
    await ok(ana.post("/api/memory", json=fact))
    await ask(ana, BERLIN)
    assert await ok(ana.get("/api/memory")) == {"facts": [fact["fact"]], "questions": [BERLIN]}
    nothing = {"facts": [], "questions": []}
    assert await ok(site.client("ben").get("/api/memory")) == nothing
    assert await refused(site.local.post("/api/memory", json=fact)) == (401, "unauthorized")

    await ok(ana.delete("/api/memory"))
    assert await ok(ana.get("/api/memory")) == nothing
    assert (await ok(ana.get("/api/sessions")))["sessions"]
    await ok(ana.delete("/api/me"))
    assert not (await ok(ana.get("/api/sessions")))["sessions"]


async def test_a_long_page_and_a_long_list_come_in_parts(start_site, monkeypatch):
    monkeypatch.setattr("adapters.web.routes.pages._PART_CHARACTERS", 60)
    client = (await start_site()).local
    place, parts = {"source": "wiki", "path": "travel.md", "offset": 0}, []
    while place["offset"] is not None:
        page = await ok(client.get("/api/page", params=place))
        parts.append("\n\n".join(each["markdown"] for each in page["passages"]))
        place["offset"] = page["next"]
    assert len(parts) > 1
    assert "\n\n".join(["# Travel", *parts]) == WIKI["travel.md"].strip()

    listing = await ok(client.get("/api/pages", params={"offset": 1, "limit": 2}))
    assert [page["path"] for page in listing["pages"]] == ["parking.md", "travel.md"]
    assert listing["total"] == 4


async def test_a_quoted_answer_streams_in_order(site):
    async with site.local.stream("POST", "/api/chat/stream", json={"message": BERLIN}) as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        events = [each async for each in events_of(response)]
    order = list(dict.fromkeys(event for event, _ in events))
    answer = events[-1][1]
    assert order == ["progress", "token", "sources", "done"]
    assert "".join(data["text"] for event, data in events if event == "token") == answer["answer"]
    assert events[-2][1]["sources"] == answer["sources"]
    assert answer.keys() == (await ask(site.local, BERLIN)).keys()


async def test_events_are_framed_as_the_console_reads_them(site):
    body = (await site.local.post("/api/chat/stream", json={"message": BERLIN})).text
    *frames, rest = body.split("\n\n")
    assert frames and rest == "" and "\r" not in body
    assert [each for each in frames if not re.fullmatch(r"event: \w+\ndata: .*|: .*", each)] == []


async def test_text_arrives_early_and_the_answer_outlives_its_caller(start_site, models):
    gate = threading.Event()
    text = "The hotel allowance in Berlin is 140 EUR a night [1]. The hotel allowance¦ in Lisbon is 115 EUR a night [1]."  # noqa: E501
    with FakeLlm(Say(text, gate=gate)) as llm:
        client = (await start_site(llm=scripted(llm, models))).local
        async with client.stream("POST", "/api/chat/stream", json={"message": BERLIN}) as response:
            async for event, data in events_of(response):
                if event == "token":
                    break
                path = f"/api/sessions/{data['session_id']}"
        assert "140 EUR" in data["text"] and "Lisbon" not in data["text"]
        gate.set()

        async def stored():
            return (await ok(client.get(path)))["turns"]

        [turn] = await until(stored)
    assert "115 EUR" in turn["answer"]["answer"]


async def test_a_crash_is_an_error_that_reveals_nothing(site, monkeypatch, caplog):
    async def crash(*_):
        raise RuntimeError("the parking gate is on Elm Street")

    monkeypatch.setattr(site.services.agents.agent, "ask", crash)
    plain = await site.local.post("/api/chat", json={"message": BERLIN})
    async with site.local.stream("POST", "/api/chat/stream", json={"message": BERLIN}) as response:
        event, data = [each async for each in events_of(response)][-1]
    assert (plain.status_code, event, data["reason"]) == (500, "error", "failed")
    assert "Elm" not in plain.text + str(data)
    assert "RuntimeError" in caplog.text
    metrics = (await site.local.get("/metrics")).text
    assert 'route="/api/chat/stream",status="500"} 1.0' in metrics
