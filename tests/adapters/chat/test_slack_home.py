"""The App Home, the assistant pane and workflows, through the real bot."""

import pytest

from tests.support import WIKI, write_config, write_wiki

PLATFORM = "slack"
BERLIN = "What is the hotel allowance in Berlin?"
GATE = "Where is the parking gate?"
SALARY = "What is the salary band of a senior engineer?"
PAY = f"# Pay scale\n\n## {SALARY}\n\nThe salary band of a senior engineer is 90,000 EUR.\n"


@pytest.fixture
def sources(chat, tmp_path):
    """`people` is open to `member` alone."""
    write_wiki(tmp_path / "people", {"pay.md": PAY})
    return [
        {"name": "wiki", "path": "wiki", "url": "https://wiki.example.com/"},
        {"name": "people", "path": "people", "visible_to": {"users": [f"slack:{chat.member}"]}},
    ]


async def reply_to(chat, action):
    await action
    return await chat.next_post()


async def test_the_home_shows_ones_own_questions_and_admins_more(chat, run_bot):
    await run_bot(admins=[f"slack:{chat.member}"])
    await reply_to(chat, chat.say(BERLIN))
    await reply_to(chat, chat.direct(GATE, user=chat.colleague))
    await reply_to(chat, chat.say("Are there *dinosaurs* <!here>?", user=chat.colleague))

    home = await chat.open_home(chat.colleague)
    assert home.payload == ["Your recent questions", "Help"]
    assert GATE in home.text and "*dinosaurs* <!here>" in home.text and not home.pings
    assert "Berlin" not in home.text and "/wiki pause" not in home.text
    assert "https://wiki.example.com/parking" in home.links

    home = await chat.open_home()
    assert home.payload == ["Your recent questions", "Health", "Gaps", "Help"]
    assert all(words in home.text for words in (BERLIN, "4 pages", "dinosaurs", "/wiki pause"))
    assert GATE not in home.text

    refused = await chat.open_home(chat.stranger)
    assert refused.payload == ["No access"] and "slack.allow" in refused.text
    chat.locales[newcomer := chat.add_member(1)] = "zh-CN"
    assert "还没有提问" in (await chat.open_home(newcomer)).text


async def test_the_home_is_checked_again_at_each_opening(chat, run_bot, sources, tmp_path):
    admins = [f"slack:{chat.member}"]
    bot = await run_bot(sources=sources, admins=admins)
    await reply_to(chat, chat.direct(SALARY))
    await reply_to(chat, chat.say(GATE))
    home = await chat.open_home()
    assert "Pay scale" in home.text and "Parking" in home.text

    await bot.services.moderation.hide("wiki", "parking.md")
    sources[1]["visible_to"] = {"users": []}
    write_config(tmp_path, sources=sources, admins=admins, slack=chat.settings)
    await chat.wait_for(lambda: not bot.services.config.current.sources[1].visible_to.users)
    home = await chat.open_home()
    assert GATE in home.text and not home.links
    assert "Pay scale" not in home.text and "salary" not in home.text

    await bot.services.moderation.set_paused(True)
    home = await chat.open_home()
    assert "paused" in home.text and GATE not in home.text


async def test_suggested_prompts_come_from_what_the_person_may_see(chat, run_bot, sources):
    bot = await run_bot({"leave.md": WIKI["leave.md"]}, sources=sources)
    assert SALARY in await chat.open_pane()
    assert await chat.open_pane(chat.colleague) == ["How many days of paid vacation do I get?"]
    assert await chat.open_pane(chat.stranger) == ["What can you do?"]

    thread = {"user_id": chat.member, "channel_id": "D1", "thread_ts": "1.1"}
    await chat.emit({"type": "assistant_thread_started", "assistant_thread": thread})
    assert SALARY in await chat.wait_for(lambda: chat.prompts.get(("D1", "1.1")))

    await bot.services.moderation.set_paused(True)
    assert await chat.open_pane() == ["What can you do?"]


async def test_the_pane_shows_a_status_and_its_thread_goes_on(chat, bare):
    question = await chat.direct("Where?")
    first = await bare.next()
    address = await bare.platform.begin(first)
    assert chat.statuses == {(question.channel, question.id): "is reading the wiki…"}
    await bare.reply(address, "Here")
    assert chat.follows(chat.posts[0], question) and not chat.statuses

    await chat.say("tell me more", after=chat.posts[0], mention=False)
    await chat.direct("And then?")
    assert {(await bare.next()).conversation for _ in range(2)} == {first.conversation}


async def test_a_listed_workflow_is_answered_once_in_a_thread(chat, run_bot, sources, caplog):
    flow = chat.workflow
    sources[1]["visible_to"]["users"].append(f"slack:{flow}")
    slack = chat.settings | {"bots": [f"slack:{flow}"]}
    await run_bot(sources=sources, slack=slack, admins=[f"slack:{flow}"])
    await chat.say(GATE, user=chat.other_bot)
    question = await chat.say(GATE, user=flow)
    answer = await chat.next_post()
    assert chat.follows(answer, question) and "Elm Street" in answer.text
    assert f"add B{chat.other_bot} to `slack.bots`" in caplog.text

    await chat.say(BERLIN, user=flow, after=answer)
    assert "140 EUR" in (await reply_to(chat, chat.say(BERLIN, after=answer))).text
    assert "90,000" not in (await reply_to(chat, chat.say(SALARY, user=flow))).text
    assert "paused" not in (await reply_to(chat, chat.say("/wiki pause", user=flow))).text
    await chat.say(GATE, user=flow, channel=chat.foreign_channel)
    await chat.wait_for(lambda: "got no answer: I'm not allowed" in caplog.text)
    assert len(chat.posts) == 4


async def test_a_workflow_that_asks_again_after_each_answer_is_stopped(chat, run_bot, caplog):
    limits = {"questions_per_minute": 0, "questions_per_day": 2}
    await run_bot(slack=chat.settings | {"bots": [chat.workflow]}, limits=limits)
    for _ in range(2):
        await reply_to(chat, chat.say(GATE, user=chat.workflow))
    await chat.say(GATE, user=chat.workflow)
    await chat.wait_for(lambda: "got no answer: You've reached" in caplog.text)
    assert len(chat.posts) == 2
