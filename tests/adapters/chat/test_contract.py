"""Behaviour common to all platforms: the real bot and SDK against a fake service."""

import re
import threading

from bot.messaging.platform import COMMANDS
from tests.bot.replies import NEVER_SURE, NEVER_UNSURE, RESTART, RUNBOOK
from tests.fakes.llm import FakeLlm, Say, mark_of
from tests.support import WIKI

BERLIN = "What is the hotel allowance in Berlin?"
GATE = "Where is the parking gate?"
SALARY = "What is the salary band of a senior engineer?"
PAY = "# Pay scale\n\nThe salary band of a senior engineer is 90,000 to 110,000 EUR.\n"


async def reply_to(chat, action):
    await action
    return await chat.next_post()


async def test_a_thread_is_a_conversation(chat, run_bot):
    await run_bot(search=NEVER_UNSURE)
    question = await chat.say(BERLIN)
    answer = await chat.next_post()
    assert chat.follows(answer, question)
    assert "140 EUR" in answer.text and "[1]" in answer.text
    assert answer.links[0] == "https://wiki.example.com/travel#hotels"
    await chat.wait_for(lambda: chat.indicators)

    follow_up = await reply_to(chat, chat.say("And Lisbon?", after=answer, mention=False))
    assert "115 EUR" in follow_up.text and follow_up.thread == answer.thread

    # Messages between people, in the thread or outside it, are ignored.
    aside = f"{chat.mention(chat.colleague)} do you know where the parking gate is?"
    await chat.say(aside, after=question, mention=False)
    await chat.say(GATE, mention=False)
    elsewhere = await chat.say("And what about the other one?", channel=chat.other_channel)
    answer = await chat.next_post()
    assert chat.follows(answer, elsewhere) and "EUR" not in answer.text

    await chat.say("Is there anything about dinosaurs on the moon?", attachment=True)
    answer = await chat.next_post()
    assert "doesn't seem to cover" in answer.text and "haven't read the attachment" in answer.text
    assert "知识库" in (await reply_to(chat, chat.say("月球上有恐龙吗？"))).text


async def test_a_mention_in_a_thread_reads_the_earlier_messages(chat, run_bot):
    await run_bot()
    complaint = await chat.say("The staging VPN keeps dropping.", mention=False)
    question = await chat.say("is there a page on this?", after=complaint, user=chat.colleague)
    answer = await chat.next_post()
    assert chat.follows(answer, question)
    assert any("/vpn" in link for link in answer.links)


async def test_direct_messages_share_a_session_until_new(chat, run_bot):
    await run_bot(search=NEVER_UNSURE)
    answer = await reply_to(chat, chat.direct(BERLIN))
    assert "140 EUR" in answer.text and answer.only_for == chat.member
    assert "115 EUR" in (await reply_to(chat, chat.direct("And for Lisbon?"))).text
    assert "new conversation" in (await reply_to(chat, chat.command("new", direct=True))).text
    assert "EUR" not in (await reply_to(chat, chat.direct("And how much is it there again?"))).text


async def test_every_command_is_answered(chat, run_bot):
    await run_bot(admins=[f"{chat.name}:{chat.group}"])
    script = {
        "search hotel allowance": "Travel",
        f"ask {GATE}": "Elm Street",
        "help": "What I store",
        "status": "4 pages",
        "new": "new conversation",
        "remember I work in Lisbon": "remember",
        "memory": "I work in Lisbon",
        "forget": "erased",
        "login": "console",
        "gaps": "",
        "approved": "",
        "lint": "",
        "hide Parking": "Hid",
        "unhide parking.md": "no longer hidden",
        "pause": "paused",
        "resume": "answering again",
        "add The fire drill is on Mondays.": "Added",
        "reindex": "reading the wiki again",
        "draft gap When is the fire drill?": "language model",
    }
    assert {line.split()[0] for line in script} == set(COMMANDS)
    for line, expected in script.items():
        before = len(chat.posts)
        command = await chat.command(line, direct=True)
        reply = await chat.wait_for(lambda before=before: chat.posts[before:])
        assert expected in reply[0].text and reply[0].only_for == chat.member, line
        assert not re.search("went wrong|Only admins", reply[0].text), line
        assert await chat.wait_for(lambda command=command: command.ack_seconds) < 3
    if chat.name != "slack":  # where the manifest registers /wiki
        assert chat.commands >= set(COMMANDS)
    await chat.command("pause", user=chat.colleague)
    await chat.wait_for(lambda: any("Only admins" in post.text for post in chat.posts))


async def test_unlisted_users_get_the_id_to_add_and_no_wiki_text(chat, run_bot):
    await run_bot()
    refusal = await reply_to(chat, chat.direct(GATE, user=chat.stranger))
    assert chat.stranger in refusal.text
    await reply_to(chat, chat.command("search parking", user=chat.stranger, direct=True))
    refusal = await reply_to(chat, chat.say(GATE, channel=chat.foreign_channel))
    assert getattr(chat, "foreign_guild", chat.foreign_channel) in refusal.text
    await reply_to(chat, chat.command(f"ask {GATE}", channel=chat.foreign_channel))
    assert all(f"{chat.name}.allow" in post.text and not post.links for post in chat.posts)


async def test_a_restricted_source_reaches_only_listed_channels_and_users(chat, run_bot, tmp_path):
    (tmp_path / "people").mkdir()
    (tmp_path / "people" / "pay.md").write_text(PAY)
    listed = {
        "channels": [f"{chat.name}:{chat.other_channel}"],
        "users": [f"{chat.name}:{chat.group}"],
    }
    sources = [
        {"name": "wiki", "path": "wiki"},
        {"name": "people", "path": "people", "visible_to": listed},
    ]
    await run_bot(sources=sources)

    # The member may read it, but the others in this channel may not.
    await reply_to(chat, chat.say(SALARY))
    await reply_to(chat, chat.direct(SALARY, user=chat.colleague))
    await reply_to(chat, chat.command("search salary band", user=chat.colleague))
    assert not any(re.search("90,000|Pay scale", post.text) for post in chat.posts)

    question = chat.say(SALARY, channel=chat.other_channel, user=chat.colleague)
    answer = await reply_to(chat, question)
    assert "90,000" in answer.text
    assert "90,000" in (await reply_to(chat, chat.say(SALARY, after=answer))).text
    assert "90,000" in (await reply_to(chat, chat.direct(SALARY))).text

    before = len(chat.posts)
    await chat.command("search salary band")
    found = await chat.wait_for(lambda: [p for p in chat.posts[before:] if "Pay scale" in p.text])
    assert [post.only_for for post in found] == [chat.member]


async def test_buttons_and_threads_outlive_a_restart(chat, run_bot, monkeypatch):
    # On a busy machine the bot may miss the toast's time, and then posts its receipt.
    monkeypatch.setattr("adapters.telegram.listener._TOAST_SECONDS", 15)
    helpers = [f"{chat.name}:{chat.colleague}"]
    bot = await run_bot(helpers=helpers, sources=[{"name": "wiki", "path": "wiki"}])
    answer = await reply_to(chat, chat.say(BERLIN))
    await bot.stop()
    await chat.wait_for(lambda: not chat.connected)
    await run_bot(None)

    for label in ("Helpful", "Not helpful"):
        press = await chat.press(answer, label)
        receipt = await chat.next_post()
        assert "Thanks" in receipt.text and receipt.only_for == chat.member
        await chat.wait_for(lambda press=press: press.ack_seconds)
    assert "115 EUR" in (await reply_to(chat, chat.press(answer, "Show section"))).text
    assert "115 EUR" in (await reply_to(chat, chat.say("And Lisbon?", after=answer))).text

    await chat.press(answer, "Ask a person")
    [call] = await chat.wait_for(lambda: [post for post in chat.posts if post.pings])
    assert call.pings == [chat.colleague]
    assert (call.channel, call.thread, call.only_for) == (answer.channel, answer.thread, None)
    assert not answer.deleted and not answer.edits


async def test_an_unsure_reply_and_the_rest_of_its_quote_after_a_restart(chat, run_bot):
    bot = await run_bot(WIKI | RUNBOOK, search=NEVER_SURE)
    await chat.say(RESTART)
    parts = await chat.whole_reply()
    text = "\n".join(part.text for part in parts)
    assert parts[0].shown.styled[0] == ("bold", "I'm not sure that the wiki answers this.")
    assert text.count("Billing › Restarting") == 1 and "more not shown" in text
    assert "*" not in text and "shard 40" not in text
    assert list(parts[-1].buttons)[1:] == ["Helpful", "Not helpful", "Tell the editors"]

    await bot.stop()
    await run_bot(None)
    await chat.press(parts[-1], "Show the rest")
    await chat.wait_for(lambda: "shard 40" in chat.posts[-1].text)
    shown = re.findall(r"(\d+)\. Drain shard (\d+)", "\n".join(post.text for post in chat.posts))
    assert shown == [(str(n), str(n)) for n in range(1, 41)]


async def test_hiding_a_page_retracts_the_replies_that_quoted_it(chat, run_bot):
    await run_bot(admins=[f"{chat.name}:{chat.member}"])
    public = await reply_to(chat, chat.say(GATE))
    private = await reply_to(chat, chat.direct(GATE, user=chat.colleague))
    other = await reply_to(chat, chat.say(BERLIN))
    assert "Elm Street" in public.text and "Elm Street" in private.text

    await reply_to(chat, chat.command("hide Parking", direct=True))
    await chat.wait_for(lambda: "withdrawn" in public.text and "withdrawn" in private.text)
    assert not public.buttons and not public.links and "140 EUR" in other.text
    assert "Elm Street" not in (await reply_to(chat, chat.say(GATE))).text


async def test_channel_modes(chat, run_bot):
    modes = {chat.channel: "help", chat.other_channel: "off"}
    await run_bot(channels={f"{chat.name}:{id}": {"mode": mode} for id, mode in modes.items()})
    await chat.say(BERLIN, channel=chat.other_channel)
    await chat.say("Does anyone want to get noodles for lunch?", mention=False)
    question = await chat.say(GATE, mention=False)
    answer = await chat.next_post()
    assert chat.follows(answer, question) and "Elm Street" in answer.text
    await reply_to(chat, chat.direct(BERLIN))
    assert len(chat.posts) == 2 and len(chat.indicators) <= 2


async def test_a_slow_answer_streams_and_is_posted_and_counted_once(chat, run_bot):
    gate = threading.Event()

    def write(request):
        mark = mark_of(request, "140 EUR")
        berlin = f"The hotel allowance in Berlin is 140 EUR a night {mark}."
        lisbon = f"The hotel allowance in Lisbon is ¦115 EUR a night {mark}."
        return Say(f"<think>Perhaps they mean payroll.</think>{berlin} {lisbon}", gate=gate)

    with FakeLlm(write) as llm:
        model = {"base_url": llm.url, "model": "scripted"}
        await run_bot(llm=model, limits={"questions_per_minute": 2})
        question = await chat.say(BERLIN)
        answer = await chat.next_post()
        assert "140 EUR" in answer.text and "115" not in answer.text and not answer.buttons
        await chat.redeliver(question)
        await chat.redeliver(question)
        await chat.edit(question, BERLIN + " Thanks!")
        # The model is still writing, and yet everything has been acknowledged.
        await chat.wait_for(lambda: not getattr(chat, "unacknowledged", 0))
        gate.set()
        await chat.wait_for(lambda: answer.buttons)
        assert "115 EUR" in answer.text and answer.links
        assert "payroll" not in str(chat.calls)

        assert "Travel" in (await reply_to(chat, chat.command("search hotel"))).text
        assert "limit" in (await reply_to(chat, chat.command("search hotel"))).text
        assert len(chat.posts) == 3 and len(llm.requests) == 1


async def test_bots_are_ignored(chat, run_bot):
    await run_bot()
    answer = await reply_to(chat, chat.say(BERLIN))
    await chat.say(GATE, after=answer, user=chat.other_bot)
    await chat.say(answer.text, after=answer, user=chat.bot)
    await chat.say(GATE, user=chat.other_bot)
    assert "115 EUR" in (await reply_to(chat, chat.say("And Lisbon?", after=answer))).text
    assert len(chat.posts) == 2


async def test_answers_arrive_despite_platform_faults(chat, run_bot):
    for operation in {"indicator", "history", "register"} & {*chat.operations.values()}:
        chat.fail(operation, "forbid", times=99)
    await run_bot()
    chat.fail("post", "throttle")
    first = await chat.say("Hello all", mention=False)
    assert "140 EUR" in (await reply_to(chat, chat.say(BERLIN, after=first))).text
    await chat.drop_connection()
    assert "Elm Street" in (await reply_to(chat, chat.say(GATE))).text
    chat.fail("post", "markup")
    assert "Elm Street" in (await reply_to(chat, chat.direct(GATE))).text
    assert len(chat.posts) == 3 and chat.throttled == 1


async def test_the_asker_and_the_admin_learn_why_there_is_no_answer(chat, run_bot, caplog):
    await run_bot(channels={f"{chat.name}:{chat.other_channel}": {"sources": []}})
    reply = await reply_to(chat, chat.say(GATE, channel=chat.other_channel))
    assert f"{chat.name}:{chat.other_channel}" in reply.text and "visible_to" in reply.text

    # Discord tries without buttons, and then outside the thread, before it gives up.
    chat.fail("post", "forbid", times=4 if chat.name == "discord" else 1)
    reply = await reply_to(chat, chat.say(GATE))
    assert "couldn't post" in reply.text and reply.only_for == chat.member
    assert f"Cannot post in {chat.name}:{chat.channel}" in caplog.text


async def test_wiki_text_arrives_unchanged_and_pings_nobody(chat, run_bot):
    lines = {
        "When are logs rotated?": "Logs like *.log are rotated by max_age if n < 7 & m > 1.",
        "Who is told of a fire alarm?": "On a fire alarm tell @everyone, @here and <!channel>.",
    }
    pages = {f"page{n}.md": line.replace("<!", r"\<!") for n, line in enumerate(lines.values())}
    pages["Bikes (EU).md"] = 'Bikes are stored in the **north shed**<br>behind the "blue" door.'
    await run_bot(WIKI | pages)
    for question, line in lines.items():
        answer = await reply_to(chat, chat.say(question))
        assert line in answer.text and not answer.pings
    answer = await reply_to(chat, chat.say("Where are bikes stored?"))
    assert re.search('north shed\n+behind the "blue" door', answer.text)
    assert any(style == "bold" and "north shed" in text for style, text in answer.shown.styled)
    assert answer.links[0] == "https://wiki.example.com/Bikes%20%28EU%29"
