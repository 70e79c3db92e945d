import time

import pytest

from bot.messaging.messages import Button
from bot.messaging.platform import UndeliverableError
from tests.bot.replies import NEVER_UNSURE
from tests.fakes.telegram import USERNAME

PLATFORM = "telegram"


async def test_topics_are_separate_sessions(chat, run_bot):
    await run_bot(search=NEVER_UNSURE)
    for topic, text, expected in (
        (7, "What is the hotel allowance in Berlin?", True),
        (9, "And how much is it there again?", False),
        (7, "And how much is it there again?", True),
    ):
        await chat.say(text, topic=topic)
        answer = await chat.next_post()
        assert answer.thread == str(topic) and ("EUR" in answer.text) == expected


async def test_a_message_in_a_topic_is_not_a_reply_to_its_first(chat, bare):
    await chat.say("Hello", topic=7, mention=False)
    incoming = await bare.next()
    assert not (incoming.in_thread or incoming.to_others)
    assert await bare.platform.earlier(incoming) == []


async def test_commands_and_replies_work_in_privacy_mode(chat, bare):
    chat.privacy_mode = True
    await chat.say("Lost, as a mention is in privacy mode")
    await chat.say(f"/ask@{USERNAME} Where\nis it?", mention=False)
    command = await bare.next()
    assert (command.kind, command.text) == ("command", "ask Where\nis it?")
    await bare.reply(command.address, "Here")
    await chat.say("And then?", after=chat.posts[0], mention=False)
    reply = await bare.next()
    assert reply.addressed and reply.address.thread is None


async def test_commands_for_other_bots_are_ignored(chat, bare):
    for text in ("/wiki@other_bot help", "/pause", "/start", "/wiki", "/search x"):
        await chat.say(text, mention=False)
    await chat.direct("/start")
    assert [(await bare.next()).text for _ in range(3)] == ["", "search x", "help"]


async def test_a_mention_is_found_after_an_emoji(chat, bare):
    await chat.say(f"😀😀 @{USERNAME.upper()} where?", mention=False)
    incoming = await bare.next()
    assert incoming.addressed and incoming.text.split() == ["😀😀", "where?"]


async def test_an_anonymous_admin_gets_no_private_reply_in_the_group(chat, bare):
    group = {"id": int(chat.channel), "type": "supergroup"}
    await chat.say("Forwarded", sender_chat=group, is_automatic_forward=True)
    await chat.say("Asked", user=chat.other_bot, sender_chat=group)
    incoming = await bare.next()
    assert incoming.text == "Asked"
    private = bare.platform.privately(incoming.address)
    assert await bare.platform.refusal(private, chat.settings["allow"])
    with pytest.raises(UndeliverableError):
        await bare.reply(private, "Secret")
    chat.refused.clear()


async def test_the_quoted_message_is_context_and_is_not_kept(chat, bare):
    complaint = await chat.say("The printer is jammed", user=chat.colleague, mention=False)
    await bare.next()
    await chat.say("Any page?", after=complaint)
    incoming = await bare.next()
    [quoted] = await bare.platform.earlier(incoming)
    assert (quoted.user, quoted.text) == (chat.colleague, "The printer is jammed")
    assert "printer" not in repr(await bare.platform.begin(incoming))


async def test_a_quoted_part_is_meant_and_not_the_whole_message(chat, bare):
    whole = "The printer is jammed. The VPN drops."
    complaint = await chat.say(whole, user=chat.colleague, mention=False)
    await bare.next()
    quote = {"text": "The VPN drops.", "position": 23}
    await chat.say("Any page?", after=complaint, quote=quote | {"is_manual": True})
    incoming = await bare.next()
    assert incoming.context == ("The VPN drops.",)
    assert "printer" not in repr(await bare.platform.earlier(incoming))

    await chat.say("Any page?", after=complaint, quote=quote)  # chosen by the server
    assert (await bare.next()).context == (whole,)
    origin = {"type": "hidden_user", "date": 1, "sender_user_name": "Ben"}
    await chat.say("Any page?", external_reply={"origin": origin}, quote=quote)
    assert (await bare.next()).context == ("The VPN drops.",)


async def test_a_forwarded_mention_addresses_nobody_and_cannot_be_approved(chat, bare):
    origin = {"type": "hidden_user", "date": 1, "sender_user_name": "Ben"}
    forward = await chat.say("correction: 9 EUR", forward_origin=origin)
    assert not (await bare.next()).addressed
    await chat.say("approve", after=forward)
    assert await bare.platform.earlier(await bare.next()) == []


async def test_a_link_keeps_its_address(chat, bare):
    link = {"type": "text_link", "offset": 3, "length": 4, "url": "https://w.example/t"}
    await chat.say("😀 this says what?", channel=chat.member, mention=False, entities=[link])
    assert (await bare.next()).text == "😀 this (https://w.example/t) says what?"


async def test_an_address_that_telegram_would_drop_is_spelt_out(chat, bare):
    links = "[Leave](http://wiki/leave.md) http://localhost:8000/a.b [Pay](http://wiki.lan/pay)"
    await bare.reply(await bare.ask(), links)
    [post] = chat.posts
    assert post.text == "Leave (http://wiki/leave.md) http://localhost:8000/a.b Pay"
    assert post.links == ["http://wiki.lan/pay"]


async def test_a_press_is_answered_even_if_the_bot_is_slow(chat, bare, monkeypatch):
    monkeypatch.setattr("adapters.telegram.listener._TOAST_SECONDS", 0)
    await bare.reply(await bare.ask(), "Answer", buttons=(Button(label="Good", action="up"),))
    press = await chat.press(chat.posts[0], "Good")
    address = (await bare.next()).address
    await chat.wait_for(lambda: press.ack_seconds)
    await bare.reply(address, "Thanks", brief=True)
    assert chat.posts[-1].text == "Thanks"


async def test_people_are_pinged_by_id_or_name(chat, bare):
    await bare.reply(await bare.ask(), "Help", notify=(chat.colleague, "@oncall"))
    assert chat.posts[0].pings == [chat.colleague, "oncall"]
    assert f"N<{chat.colleague}>" in chat.posts[0].text


async def test_refusals_say_how_to_fix_them(chat, bare):
    address = await bare.ask()
    chat.never_started.add(chat.member)
    with pytest.raises(UndeliverableError, match="press Start"):
        await bare.reply(bare.platform.privately(address), "Hello")
    chat.migrated[chat.channel] = -100777
    with pytest.raises(UndeliverableError, match="is now -100777"):
        await bare.reply(address, "Hello")
    chat.refused.clear()


async def test_a_message_too_old_to_delete_is_blanked(chat, bare):
    address = await bare.ask()
    [posted] = await bare.reply(address, "Old")
    chat.posts[0].sent -= 3 * 86_400
    await bare.platform.delete(address, posted)
    assert chat.posts[0].text == "…"
    chat.refused.clear()


async def test_a_429_is_retried_after_the_wait(chat, bare):
    address = await bare.ask()
    chat.retry_after = 1
    chat.fail("post", "throttle")
    started = time.monotonic()
    await bare.reply(address, "Late")
    assert chat.posts[0].sent - started >= 1


async def test_a_webhook_and_a_second_poller_are_dealt_with(chat, connect, caplog):
    chat.webhook = True
    first, second = await connect(), await connect()
    await chat.wait_for(lambda: "another program polls" in caplog.text)
    await first.stop()
    await second.stop()
    chat.refused.clear()


async def test_the_doctor(chat, doctor):
    assert all(check.ok for check in await doctor())
    chat.privacy_mode = True
    chat.migrated[chat.channel] = -100777
    _, privacy, moved, unknown = await doctor(allow=[chat.channel, "-5", chat.member])
    assert privacy.ok is None and "/setprivacy" in privacy.detail
    assert moved.ok is False and "-100777" in moved.detail
    assert unknown.ok is False and "Add the bot" in unknown.detail
    assert "It is empty, so nobody is admitted" in (await doctor(allow=[]))[-1].detail
    chat.refused.clear()
