import asyncio

import pytest

from bot.messaging.messages import Button, Reply
from storage.errors import ConfigError

PLATFORM = "discord"


async def test_a_thread_is_opened_once_and_named_after_the_question(chat, bare):
    question = await chat.say("报销" * 200)
    incoming = await bare.next()
    assert await bare.platform.begin(incoming) == await bare.platform.begin(incoming)
    assert chat.channels[question.id]["name"].startswith("报销")
    chat.refused.remove("start_thread: A thread has already been created for this message")


async def test_a_forum_post_is_a_thread_of_the_forum(chat, bare):
    question = await chat.say("See title", channel=chat.forum, title="Where?")
    incoming = await bare.next()
    assert incoming.text == "Where?\nSee title"
    assert incoming.address.channel == chat.forum and not incoming.in_thread
    await bare.reply(await bare.platform.begin(incoming), "Here")
    assert chat.follows(chat.posts[0], question)
    for _ in range(35):  # more than is read of a thread
        await chat.say("And then?", after=question)
        later = await bare.next()
    assert later.text == "And then?"
    assert (await bare.platform.earlier(later))[0].text == "Where?\nSee title"


async def test_a_reply_to_a_forward_or_a_laid_out_message_reads_it(chat, bare):
    await chat.say("any page?", reply=await chat.forward("The VPN drops"), mention=False)
    await bare.next()
    assert (await bare.next()).context == ("The VPN drops",)

    section = {"type": 9, "components": [{"type": 10, "content": "Disk full"}]}
    section["accessory"] = {"type": 2, "style": 1, "label": "Silence", "custom_id": "s"}
    layout = [{"type": 17, "components": [section]}]
    alert = await chat.say("", user=chat.other_bot, mention=False, components=layout)
    await chat.say("", reply=alert)
    incoming = await bare.next()
    assert incoming.context == ("Disk full",)
    assert chat.channels[(await bare.platform.begin(incoming)).thread]["name"] == "Disk full"


async def test_a_command_from_the_menu_is_never_a_question(chat, run_bot):
    await run_bot()
    await chat.command("remember who is my manager? Ana")
    assert "I'll remember" in (await chat.next_post()).text


async def test_without_threads_a_reply_chain_is_the_conversation(chat, run_bot):
    chat.fail("thread", "forbid")
    await run_bot()
    question = await chat.say("What is the hotel allowance in Berlin?")
    answer = await chat.next_post()
    assert (answer.thread, answer.reply_to) == (None, question.id)
    await chat.say("And how much is it there again?", reply=answer, mention=False)
    follow_up = await chat.next_post()
    assert "EUR" in follow_up.text and follow_up.thread is None


async def test_an_unwritable_thread_falls_back_to_the_channel(chat, bare):
    address = await bare.ask()
    chat.fail("post", "forbid")
    [posted] = await bare.reply(address, "Here")
    assert (chat.posts[0].channel, chat.posts[0].thread) == (chat.channel, None)
    await bare.platform.delete(address, posted)
    assert chat.posts[0].deleted


async def test_the_replied_message_is_context(chat, bare):
    complaint = await chat.say("The printer is jammed", user=chat.colleague, mention=False)
    await bare.next()
    await chat.say("Any page?", reply=complaint)
    [quoted] = await bare.platform.earlier(await bare.next())
    assert (quoted.user, quoted.text) == (chat.colleague, "The printer is jammed")


async def test_its_own_role_is_a_mention_and_everyone_is_not(chat, bare):
    await chat.say(f"<@&{chat.bot_role}> where?", mention=False)
    await chat.say(f"@everyone <@&{chat.group}> where?", mention=False)
    by_role, by_everyone = await bare.next(), await bare.next()
    assert (by_role.addressed, by_role.to_others, by_role.text) == (True, False, "where?")
    assert (by_everyone.addressed, by_everyone.text) == (False, "@everyone @ops where?")


async def test_only_the_named_people_and_roles_are_pinged(chat, bare):
    markdown = f"Not <@{chat.member}> or @everyone"
    await bare.reply(await bare.ask(), markdown, notify=(chat.colleague, chat.group))
    assert chat.posts[0].pings == [chat.colleague, chat.group]


async def test_mentions_work_without_the_message_content_intent(chat, connect, doctor, caplog):
    chat.message_content = False
    bare = await connect()
    await chat.say("Not readable", mention=False)
    await bare.reply(await bare.ask("Readable"), "Here")
    assert [incoming.text for incoming in bare.received] == ["Readable"]
    await chat.wait_for(lambda: chat.commands)
    assert "turn on Message Content Intent" in caplog.text
    intent = (await doctor())[1]
    assert intent.ok is None and "Developer Portal" in intent.detail


async def test_questions_asked_while_offline_are_read(chat, connect):
    question = await chat.say("Anyone?")
    await chat.say("Hello?", after=question, mention=False)
    chat.fail("history", "throttle")
    bare = await connect()
    await chat.say("Back?", after=question)
    missed = [await bare.next() for _ in range(3)]
    assert [incoming.text for incoming in missed] == ["Anyone?", "Hello?", "Back?"]
    assert {incoming.conversation for incoming in missed} == {question.id}
    assert all(incoming.address.details["guild"] == chat.guild for incoming in missed)


async def test_a_post_repeated_after_a_crash_appears_once(chat, bare):
    address = await bare.ask()
    assert await bare.reply(address, "a " * 2500) == await bare.reply(address, "a " * 2500)
    assert len(chat.posts) == 3


async def test_an_archived_thread_is_reopened_to_retract(chat, bare):
    address = await bare.ask()
    [posted] = await bare.reply(address, "Old")
    chat.channels[address.thread]["thread_metadata"]["archived"] = True
    await bare.platform.edit(address, posted, bare.platform.render(Reply(markdown="Gone"))[0])
    assert chat.posts[0].text == "Gone"
    chat.refused.remove("edit_message: Thread is archived")


async def test_a_command_is_acknowledged_while_recording_hangs(chat, bare):
    recorded = asyncio.Event()

    async def receive(incoming):
        await bare.reply(incoming.address, "Early")  # waits for the acknowledgement
        recorded.set()

    bare.receive = receive
    command = await chat.command("help")
    await asyncio.wait_for(recorded.wait(), 5)
    assert command.ack_seconds < 3 and chat.posts[0].only_for == chat.member


async def test_an_expired_interaction_is_answered_by_direct_message(chat, bare):
    command = await chat.command("search x")
    address = (await bare.next()).address
    await bare.reply(address, "First", buttons=(Button(label="Show", action="show"),))
    await chat.press(chat.posts[0], "Show")
    assert (await bare.next()).address.reach == "ephemeral"
    chat.expired.add(command.id)
    await bare.reply(address, "Late")
    assert [post.only_for for post in chat.posts] == [chat.member] * 2
    chat.refused.remove("follow_up: Invalid Webhook Token")


async def test_a_token_reset_while_running_is_named(chat, bare):
    await bare.stop()
    chat.fail("register", "forbid")
    chat.secrets = {"DISCORD_BOT_TOKEN": "another"}
    with pytest.raises(ConfigError, match="DISCORD_BOT_TOKEN"):
        await bare.platform.listen(bare)
    chat.refused.clear()


async def test_the_doctor(chat, doctor):
    *fine, foreign = await doctor()
    assert all(check.ok for check in fine)
    assert foreign.ok is None and f"add {chat.foreign_guild}" in foreign.detail
    chat.permissions &= ~(1 << 38)
    assert "send_messages_in_threads" in (await doctor())[2].detail
    chat.members.clear()
    *_, servers = await doctor()
    assert servers.ok is False and f"client_id={chat.bot}" in servers.detail
