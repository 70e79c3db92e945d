"""The reply between a sure one and none."""

import json
import subprocess
from datetime import UTC

from bot.access.stored_answers import as_history
from bot.messaging.messages import direct_address
from tests.bot.curation.test_notices import RAISED, edit
from tests.bot.replies import NEVER_SURE, RESTART, RUNBOOK
from tests.support import WIKI, command, environment, until, write_config, write_wiki

BERLIN = "What is the hotel allowance in Berlin?"
GATE = "Where is the parking gate?"
DIRECT = {"channel": "D1", "reach": "direct"}
UNSURE = {"search": NEVER_SURE, "admins": ["slack:A"], "notices": {"settle_minutes": 0}}


def labels(reply):
    return [button.label for button in reply.buttons]


async def test_it_says_so_and_offers_a_person(start_chat):
    channels = {"slack:ALONE": {"helpers": []}}
    chat = await start_chat(helpers=["slack:S9"], channels=channels, **UNSURE)
    [reply] = await chat.send(BERLIN)
    assert reply.markdown.startswith("**I'm not sure") and "140 EUR" in reply.markdown
    assert labels(reply) == ["Helpful", "Not helpful", "Ask a person"]
    assert ("S9",) in [each.notify for each in await chat.press(reply, "Ask a person")]
    for place, person in ((DIRECT, ["Ask a person"]), ({"channel": "ALONE"}, [])):
        [reply] = await chat.send(BERLIN, **place)
        assert labels(reply) == ["Helpful", "Not helpful", "Tell the editors", *person]
        assert "ask a colleague" in reply.markdown
    [reply] = await chat.send("柏林的酒店补贴是多少 hotel Berlin？", **DIRECT)
    assert reply.markdown.startswith("**我不确定") and "问问同事" in reply.markdown


def test_the_terminal_says_so_and_exits_with_0(open_services, tmp_path):
    open_services(**UNSURE)

    def ask(*flags):
        arguments = command("ask", BERLIN, *flags)
        return subprocess.check_output(arguments, cwd=tmp_path, env=environment(), text=True)

    text = ask()
    assert "not sure" in text.splitlines()[0] and "140 EUR" in text and "ask a colleague" in text
    assert json.loads(ask("--json"))["status"] == "unsure"


async def test_it_is_never_posted_unprompted(start_chat, tmp_path):
    chat = await start_chat(channels={"slack:HELP": {"mode": "help"}}, **UNSURE)
    assert await chat.send(BERLIN, channel="HELP", addressed=False) == []
    assert "not sure" in await chat.say(BERLIN, thread="t")
    assert await chat.send(GATE, thread="t", user="U2", addressed=False) == []
    assert await edit(chat, tmp_path, RAISED) == []


async def test_it_is_a_gap_unless_voted_up_and_a_down_vote_wins(start_chat, database_url):
    chat = await start_chat(database_url=database_url, **UNSURE)
    services = chat.bot.services

    async def gaps():
        found = await services.gaps.find(await services.views.whole())
        return [(gap.question, gap.voted_down) for gap in found]

    await chat.say(GATE, **DIRECT)
    [reply] = await chat.send(BERLIN)
    assert await gaps() == [(BERLIN, 0)]
    await chat.press(reply, "Helpful")
    assert await gaps() == []
    await chat.press(reply, "Not helpful", user="U2")
    assert await gaps() == [(BERLIN, 1)]
    total = (await services.oversight.usage(1, UTC)).total
    assert (total.questions, total.unsure, total.answer_rate) == (2, 2, 0)


async def test_a_follow_up_builds_on_it(start_chat):
    chat = await start_chat(**UNSURE)
    await chat.say(BERLIN, thread="t")
    assert "**The hotel allowance in Lisbon" in await chat.say("And Lisbon?", thread="t")


async def test_audience_hiding_and_pause_apply_to_it(start_chat, tmp_path):
    write_wiki(tmp_path / "hr", {"pay.md": "# Pay\n\nA staff engineer earns 98,000 EUR.\n"})
    wiki, hr = {"name": "wiki", "path": "wiki"}, {"name": "hr", "path": "hr"}
    listed = hr | {"visible_to": {"users": ["slack:BOSS"]}}
    chat = await start_chat(sources=[wiki, listed], **UNSURE)
    services, salary = chat.bot.services, "What does a staff engineer earn?"
    assert "98,000" not in await chat.say(salary)
    stored = await services.direct.ask("slack:BOSS", salary)
    assert stored.status == "unsure" and "98,000" in stored.answer
    write_config(tmp_path, sources=[wiki, hr | {"visible_to": {}}], **UNSURE)
    [(turn, answer)] = await services.sessions.read("slack:BOSS", stored.session_id)
    assert "withdrawn" in answer.answer and "98,000" not in answer.model_dump_json()
    [earlier] = as_history([turn], await services.views.of(direct_address("slack:BOSS")))
    assert (earlier.answer, earlier.sources) == ("", ())

    assert "Elm Street" in await chat.say(GATE, thread="t")
    await chat.command("hide parking.md", user="A")
    assert "withdrawn" in chat.texts("t")[0] and "Elm" not in " ".join(chat.texts())

    # The first attempt to post fails, and the bot is paused before the second.
    chat.failures.append(ConnectionError())
    await chat.bot.receive(chat.incoming(BERLIN, thread="p"))
    await until(lambda: not chat.failures)
    await chat.command("pause", user="A")
    assert ["paused" in text for text in chat.texts("p")] == [True]


async def test_an_admin_approves_its_quote_without_the_doubt(start_chat):
    chat = await start_chat(**UNSURE)
    await chat.say(BERLIN, thread="t")
    [offer] = await chat.send("approve", thread="t", user="A")
    await chat.press(offer, "Approve", user="A")
    again = await chat.say(BERLIN)
    assert "140 EUR" in again and "Approved by" in again
    assert "not sure" not in offer.markdown + again
    assert "Berlin" not in await chat.command("gaps", user="A")


async def test_a_sure_answer_follows_it_only_with_a_new_quote(start_chat, tmp_path):
    chat = await start_chat(**UNSURE)
    assert "not sure" in await chat.say(BERLIN)
    assert "not sure" in await chat.say(RESTART)
    await chat.bot.stop()
    write_config(tmp_path, **UNSURE | {"search": {"min_confidence": 0, "strict_confidence": 0}})
    chat = await start_chat(None)
    flights = {"travel.md": WIKI["travel.md"].replace("two weeks", "three weeks")}
    [note] = await edit(chat, tmp_path, RUNBOOK | flights)
    assert note.startswith("**The wiki now answers this:** How do I restart")
    assert "more not shown" in note and "(+" not in note
    _, notice = list(chat.messages.values())[-1]
    [rest] = await chat.press(notice, labels(notice)[0])
    assert "shard 40" in rest.markdown
