import re

from agent.answer import Answer, Source
from bot.answering.rest_of_quote import rest_of_quote
from bot.messaging.wording import answer_reply, button
from rag.indexing.indexer import Run
from rag.search.audience import Audience
from tests.bot.replies import NEVER_SURE, RESTART, RUNBOOK, runbook
from tests.support import WIKI, write_wiki

TABLE = "| City | Rate |\n| --- | --- |\n"
LISTING = "".join(f"echo {n}\n" for n in range(1500))


def source(path="page.md", **fields):
    defaults = {"title": "Page", "section": "Part", "url": None, "score": 1, "snippet": ""}
    return Source(source="wiki", path=path, **defaults | fields)


def steps(text):
    return [int(n) for n in re.findall(r"^(\d+)\. \**Drain", text, re.MULTILINE)]


def test_no_line_that_was_left_out_is_skipped(open_services):
    cases = [  # the section, its quote, and the rest
        ("Never:\n\n- a\n- b\n- c\n\nOther.", "Never:\n\n- a", "Never:\n\n- b\n- c"),
        ("Never:\n\n- a\n- b\n- c", "Never:\n\n…\n\n- b", "Never:\n\n- a\n- b\n- c"),
        ("- wait\n- go\n- wait\n- stop", "- wait\n- go", "- wait\n- stop"),
        ("- go on\n- go\n- stop", "- go on", "- go\n- stop"),
        (f"{TABLE}| A | 1 |\n| B | 2 |", f"{TABLE}| A | 1 |", f"{TABLE}| B | 2 |"),
        ("- a\n- new\n- b\n- c", "- a\n- b", "- new\n- b\n- c"),
        ("All new.\n\nReally.", "- a", "All new.\n\nReally."),
        ("- x\n- y\n\n## Else\n\nNo.\n\n## Part\n\n- a\n- b", "- a", "- b"),
    ]
    pages = {f"{n}.md": f"# Page\n\n## Part\n\n{case[0]}\n" for n, case in enumerate(cases)}
    pages["code.md"] = f"# Page\n\n## Part\n\n```sh\n{LISTING}```\n"
    view = open_services(pages).library.view(Audience(frozenset(["wiki"])))
    for n, (_, quote, rest) in enumerate(cases):
        assert rest_of_quote(source(f"{n}.md", snippet=quote), view) == [rest]
    assert rest_of_quote(source("0.md", section="Gone"), view) == []

    portions = rest_of_quote(source("code.md", snippet=f"```sh\n{LISTING[:700]}\n…\n```"), view)
    assert len(portions) > 1 and all(each.count("```") % 2 == 0 for each in portions)
    assert re.findall(r"echo \d+", "\n".join(portions)) == LISTING.splitlines()


def test_its_button_is_never_pushed_out():
    answer = Answer(status="answered", sources=[source(n=n, omitted=3) for n in range(1, 5)])
    others = [button(name, answer.id, "en") for name in ("helpful", "not_helpful", "person")]
    buttons = answer_reply(answer, "en", others).buttons
    assert [each.label for each in buttons[:4]] == [f"Show the rest of [{n}]" for n in range(1, 5)]
    assert list(buttons[4:7]) == others


async def test_a_long_rest_takes_several_presses_and_restarts_after_an_edit(start_chat, tmp_path):
    chat = await start_chat({"billing.md": runbook(250)}, search=NEVER_SURE)
    replies = await chat.send(RESTART)
    while rests := [each for each in replies[-1].buttons if each.action.startswith("rest ")]:
        assert "not shown" in replies[-1].markdown or "(part " in replies[-1].markdown
        assert len(rests[0].action) <= 64
        replies += await chat.press(replies[-1], rests[0].label)
    assert len(replies) > 2
    rest = steps("\n".join(each.markdown for each in replies[1:]))
    assert rest == list(range(rest[0], 251))
    assert set(range(1, rest[0])) <= set(steps(replies[0].markdown))

    write_wiki(tmp_path / "wiki", {"billing.md": runbook(251)})
    chat.bot.services.indexer().index(Run())
    chat.bot.services.library.refresh()
    [again] = await chat.press(replies[1], replies[1].buttons[0].label)
    assert steps(again.markdown) == steps(replies[1].markdown)


async def test_the_rest_follows_the_audience_rules(start_chat, tmp_path):
    write_wiki(tmp_path / "ops", RUNBOOK)
    listed = {"channels": ["slack:OPS"], "users": ["slack:A"]}
    sources = [
        {"name": "wiki", "path": "wiki"},
        {"name": "ops", "path": "ops", "visible_to": listed},
    ]
    chat = await start_chat(WIKI, sources=sources, admins=["slack:A"], search=NEVER_SURE)
    [answer] = await chat.send(RESTART, channel="OPS")

    async def press(channel):
        [reply] = await chat.press(answer, answer.buttons[0].label, channel=channel)
        return reply.markdown

    assert "shard 40" in await press("OPS")
    assert "no longer available" in await press("C1")
    for malformed in ("rest", "rest -", "rest x-y-z-w en"):
        assert "no longer available" in await chat.say(malformed, kind="button", channel="OPS")
    await chat.command("pause", user="A")
    assert "paused" in await press("OPS")
    await chat.command("resume", user="A")
    await chat.command("hide billing.md", user="A")
    assert "no longer available" in await press("OPS")
    assert "shard" not in " ".join(chat.texts())
