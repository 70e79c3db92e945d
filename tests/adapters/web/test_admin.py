"""What admins see and do."""

import csv
import io

import pytest
from sqlmodel import select

from adapters.web.spreadsheet import spreadsheet
from storage.admin.tables import ErasedTurn, ErasedVote
from tests.adapters.web.support import (
    ATTACK,
    BERLIN,
    SALARY,
    SOURCES,
    UNKNOWN,
    ask,
    leaks,
    ok,
    refused,
    scripted,
    tell_editors,
)
from tests.fakes.llm import FakeLlm, call, mark_of
from tests.fakes.plain import PlainPlatform
from tests.fakes.tools import fake_mcp
from tests.support import WIKI, until, write_config, write_wiki


@pytest.fixture
async def chatting(start_site):
    chat = PlainPlatform()
    site = await start_site(platforms=[chat])
    await until(lambda: chat.bot)
    return site, chat


async def test_an_admin_reads_only_what_is_open_to_them(chatting, tmp_path):
    site, chat = chatting
    ops, hana = site.client("ops"), site.client("hana")
    await chat.say(BERLIN)
    await chat.say(SALARY, channel="CHR")
    await chat.say("Why was the Salary bands championship cancelled?", channel="CHR")
    await chat.say("Where is the parking gate?", reach="direct")
    await ask(site.client("ana"), ATTACK)
    for hidden in (True, False):
        page = {"source": "hr", "path": "bands.md", "hidden": hidden}
        assert await refused(ops.put("/api/admin/hidden", json=page)) == (404, "gone")
        await ok(hana.put("/api/admin/hidden", json=page))

    for name in ("questions", "questions.csv", "gaps", "gaps.csv", "overview", "actions"):
        assert leaks((await hana.get(f"/api/admin/{name}")).text), name
        assert not leaks((await ops.get(f"/api/admin/{name}")).text), name
    assert not leaks(await ok(ops.get("/api/admin/lint")))
    recent = await ok(ops.get("/api/admin/questions"))
    assert ([each["question"] for each in recent["questions"]], recent["withheld"]) == ([BERLIN], 4)
    assert "Travel" in str(recent["questions"][0]["answer"]["trace"])

    privacy = {"admins_read_direct_messages": True}
    write_config(tmp_path, sources=SOURCES, admins=["web:ops"], privacy=privacy)
    assert (await ok(ops.get("/api/admin/questions")))["withheld"] == 2
    blocked = await ok(ops.get("/api/admin/questions", params={"status": "blocked"}))
    assert [each["question"] for each in blocked["questions"]] == [ATTACK]


async def test_usage_and_who_sees_what(chatting):
    site, chat = chatting
    ops = site.client("ops")
    for question in (BERLIN, UNKNOWN, ATTACK, "thanks"):
        await chat.say(question)
    answer = await ask(site.local, BERLIN)
    await ok(site.local.put(f"/api/answers/{answer['id']}/vote", json={"helpful": True}))

    usage = await ok(ops.get("/api/admin/usage", params={"days": 3, "utc_offset": 480}))
    counts = [usage["total"][name] for name in ("questions", "answered", "blocked", "helpful")]
    assert (counts, usage["total"]["answer_rate"]) == ([4, 2, 1, 1], pytest.approx(2 / 3))
    assert len(usage["days"]) == 3 and sum(day["questions"] for day in usage["days"].values()) == 4

    async def sees(kind, name):
        return (await ok(ops.get("/api/admin/access", params={"kind": kind, "id": name})))[
            "visible"
        ]

    assert await sees("channel", "slack:CHR") == await sees("user", "slack:U9") == ["hr", "wiki"]
    assert await sees("channel", "slack:C1") == await sees("user", "slack:CHR") == ["wiki"]
    connections = (await ok(ops.get("/api/admin/overview")))["connections"]
    assert [each["platform"] for each in connections if each["connected"]] == ["slack"]


async def test_reindex_rollback_and_pause_are_done_and_logged(site, tmp_path):
    ops = site.client("ops")

    async def finished():
        overview = await ok(ops.get("/api/admin/overview"))
        return not overview["reindexing"] and overview

    write_wiki(tmp_path / "wiki", {"travel.md": WIKI["travel.md"].replace("140", "155")})
    await ok(ops.post("/api/admin/reindex", json={}))
    assert (await until(finished))["receipts"][0]["sources"]["wiki"]["changed"] == ["travel.md"]
    assert "155 EUR" in (await ask(ops, BERLIN))["answer"]
    await ok(ops.post("/api/admin/rollback", json={}))
    assert "140 EUR" in (await ask(ops, BERLIN))["answer"]
    assert await refused(ops.post("/api/admin/rollback", json={"version": 99})) == (422, "refused")

    await ok(ops.put("/api/admin/paused", json={"paused": True}))
    assert await refused(site.local.post("/api/search", json={"query": "x"})) == (503, "paused")
    assert (await finished())["paused"]
    log = (await ok(ops.get("/api/admin/actions")))["actions"]
    assert [each["action"] for each in log] == ["pause", "rollback", "reindex"]


async def test_a_private_question_becomes_a_gap_and_then_an_approved_answer(site):
    ana, ops = site.client("ana"), site.client("ops")
    answer = await ask(ana, UNKNOWN)
    approval = {"answer_id": answer["id"], "text": "A border collie."}
    assert await ok(ops.get("/api/admin/gaps")) == {"gaps": []}
    assert await refused(ops.post("/api/admin/approved", json=approval)) == (404, "gone")

    await ok(ana.post(f"/api/answers/{answer['id']}/share"))
    [gap] = (await ok(ops.get("/api/admin/gaps")))["gaps"]
    assert (gap["question"], gap["turn_id"]) == (UNKNOWN, answer["id"])
    await ok(ops.post("/api/admin/approved", json=approval))
    again = await ask(site.local, UNKNOWN)
    assert again["mode"] == "approved" and "border collie" in again["answer"]

    await ok(ana.post(f"/api/answers/{answer['id']}/correction", json={"text": "A poodle."}))
    listed = (await ok(ops.get("/api/admin/approved")))["answers"]
    assert sorted(each["state"] for each in listed) == ["approved", "proposed"]
    for each in listed:
        await ok(ops.delete(f"/api/admin/approved/{each['id']}"))
    assert (await ask(site.local, UNKNOWN))["status"] == "abstained"


async def test_a_writing_tool_call_waits_for_an_admin(start_site, models):
    with fake_mcp() as (url, made), FakeLlm(call("desk__create", title="Stapler")) as llm:
        desk = {"name": "desk", "url": url, "write_tools": ["create"]}
        site = await start_site(llm=scripted(llm, models), tools={"mcp_servers": [desk]})
        ana, ops = site.client("ana"), site.client("ops")
        answer = await ask(ana, "Open a ticket about the jammed stapler")
        [waiting] = (await ok(ops.get("/api/admin/calls")))["calls"]
        assert "Stapler" in waiting["description"] and made == []
        allow = f"/api/admin/calls/{waiting['turn_id']}/allow"
        await ok(ops.post(allow))
        assert await refused(ops.post(allow)) == (404, "gone")
    assert made == [("create", "Stapler")]
    session = await ok(ana.get(f"/api/sessions/{answer['session_id']}"))
    assert "ticket 78" in session["turns"][-1]["answer"]["answer"]


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("=1+1", "'=1+1"),
        (" +1", "' +1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("\t-2", "\t'-2"),
        ("a;=1+1", "a;'=1+1"),
        ('say "1-2",\n请假', 'say "1-2",\n请假'),
    ],
)
def test_an_export_keeps_text_as_text(text, cell):
    body = spreadsheet("x", ["text", "number"], [[text, -1]]).body
    assert body.startswith(b"\xef\xbb\xbf")
    assert list(csv.reader(io.StringIO(body.decode("utf-8-sig"))))[1] == [cell, "-1"]


async def test_an_editor_is_no_admin(start_site):
    site = await start_site(editors=["web:eva"], privacy={"admins_read_direct_messages": True})
    eva, private = site.client("eva"), await ask(site.client("ana"), UNKNOWN)
    for name in ("gaps", "approved", "lint", "drafts"):
        await ok(eva.get(f"/api/admin/{name}"))
    for name in ("usage", "questions", "calls", "overview", "actions"):
        assert await refused(eva.get(f"/api/admin/{name}")) == (403, "not_admin")
    approval = {"answer_id": private["id"], "text": "A collie."}
    assert await refused(eva.post("/api/admin/approved", json=approval)) == (404, "gone")
    closed = approval | {"needs": ["hr"]}
    ops = site.client("ops")
    assert await refused(ops.post("/api/admin/approved", json=closed)) == (422, "refused")
    assert await ok(ops.get("/api/admin/approved")) == {"answers": []}


async def test_erasing_a_user_leaves_counts_without_words_or_name(start_site, database_url):
    site = await start_site(database_url=database_url)
    ana, ops = site.client("ana"), site.client("ops")
    answer = await ask(ana, BERLIN)
    await ok(ana.put(f"/api/answers/{answer['id']}/vote", json={"helpful": False}))
    for _ in range(2):
        await ok(ana.post(f"/api/answers/{answer['id']}/correction", json={"text": "It is 150."}))
    assert len((await ok(ops.get("/api/admin/approved")))["answers"]) == 1
    before = await ok(ops.get("/api/admin/usage"))
    await ok(ana.delete("/api/me"))
    assert await ok(ops.get("/api/admin/usage")) == before and before["total"]["not_helpful"] == 1
    with site.services.database.read() as session:
        kept = [session.exec(select(table)).one() for table in (ErasedTurn, ErasedVote)]
    assert "ana" not in str(kept) and "Berlin" not in str(kept)
    assert await ok(ops.get("/api/admin/approved")) == {"answers": []}


async def test_nonsense_matches_nothing_by_any_way_in(chatting):
    site, chat = chatting
    for rerank in (True, False):
        for query, first in (("xqzvk wplmf", []), ("days off", ["leave.md"]), ("443", ["vpn.md"])):
            found = await ok(
                site.local.post("/api/search", json={"query": query, "rerank": rerank})
            )
            assert [each["path"] for each in found["results"][:1]] == first
    assert await chat.command("search xqzvk wplmf") == "No page matches that."


@pytest.mark.parametrize("before", ["", f"{BERLIN} "], ids=["alone", "second of two"])
async def test_what_a_written_answer_leaves_open_stays_a_gap_if_voted_up(
    start_site, models, before
):
    question = "Does the hotel allowance in Berlin include breakfast?"

    def partly(request):
        fact = f"The hotel allowance in Berlin is 140 EUR a night {mark_of(request, 'Berlin')}."
        return f"{fact} The wiki doesn't say whether it includes breakfast."

    with FakeLlm(partly) as llm:
        site = await start_site(llm=scripted(llm, models))
        answer = await tell_editors(site.local, before + question)
    assert (answer["mode"], answer["partial"]) == ("generated", True)
    await ok(site.local.put(f"/api/answers/{answer['id']}/vote", json={"helpful": True}))
    [gap] = (await ok(site.client("ops").get("/api/admin/gaps")))["gaps"]
    assert [each["text"] for each in gap["wordings"]] == [question]
