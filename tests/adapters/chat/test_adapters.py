"""The `Platform` protocol, on every adapter, with no bot behind it."""

import asyncio
import traceback

import pytest

from bot.messaging.messages import Button, Reply, channel_address, direct_address
from bot.messaging.platform import UndeliverableError
from storage.errors import ConfigError


def part_of(bare, markdown, **options):
    return bare.platform.render(Reply(markdown=markdown, **options))[0]


async def test_messages_are_translated(chat, bare):
    first = await chat.say("Is 1 < 2 & 😀 > 0?")
    question = await bare.next()
    assert (question.text, question.addressed) == ("Is 1 < 2 & 😀 > 0?", True)
    assert not (question.in_thread or question.to_others or question.has_attachment)

    await chat.say(f"ask {chat.mention(chat.colleague)}", after=first, mention=False)
    aside = await bare.next()
    assert aside.conversation == question.conversation
    assert aside.in_thread and aside.to_others and not aside.addressed

    await chat.say("/wiki search gates", after=first, attachment=True)
    typed = await bare.next()
    assert (typed.kind, typed.text, typed.has_attachment) == ("command", "search gates", True)

    forgot = await chat.say("😀 ", mention=False, user=chat.other_bot)
    await chat.edit(forgot, "Bots are ignored when they edit, too")
    await chat.direct("Hello")
    direct = await bare.next()
    assert (direct.text, direct.addressed, direct.address.reach) == ("Hello", True, "direct")


@pytest.mark.parametrize("text", ["The VPN drops & 1 < 2", "/wiki forget", "approve"])
async def test_a_forward_is_context_and_never_its_senders_words(chat, bare, text):
    await chat.forward(text)
    incoming = await bare.next()
    assert (incoming.kind, incoming.text, incoming.context) == ("message", "", (text,))
    assert incoming.addressed and not incoming.in_thread


async def test_context_is_bounded(chat, bare):
    await chat.forward("word " * 800)
    assert [len(text) for text in (await bare.next()).context] == [2000]


async def test_another_bots_alert_is_read_and_our_own_posts_are_not(chat, bare):
    alert = await chat.alert("Disk full", "97% on db1")
    await bare.reply(await bare.ask("first", after=alert), "Ours")
    await chat.say("", after=alert)
    incoming = await bare.next()
    earlier = await bare.platform.earlier(incoming)
    untyped = [*incoming.context, *(each.text for each in earlier if not each.typed)]
    assert incoming.text == "" and untyped == ["Disk full\nDetail: 97% on db1"]
    assert "Ours" not in repr(earlier)


async def test_a_shortcut_brings_its_message(chat, bare):
    await chat.shortcut(await chat.alert("Disk full", "97% on db1"))
    incoming = await bare.next()
    assert (incoming.kind, incoming.text) == ("command", "ask")
    assert incoming.context == ("Disk full\nDetail: 97% on db1",)


async def test_a_forgotten_mention_can_be_edited_in(chat, bare):
    message = await chat.say("Where is the gate?", mention=False)
    unaddressed = await bare.next()
    bare.received.clear()
    await chat.edit(message, "Where is the gate?")
    [edited] = await chat.wait_for(lambda: bare.received)
    assert edited.addressed and not unaddressed.addressed
    assert (edited.id, edited.conversation) == (unaddressed.id, unaddressed.conversation)


async def test_a_message_that_could_not_be_recorded_is_not_lost(chat, bare):
    bare.failures = 1
    await chat.direct("Hello")
    await chat.wait_for(lambda: not bare.failures)
    await chat.drop_connection()  # Slack resends at once what a dropped socket left unanswered
    assert (await bare.next()).text == "Hello"


async def test_listening_can_be_stopped_and_resumed(chat, bare):
    await bare.stop()
    assert not bare.platform.connected
    await chat.wait_for(lambda: not chat.connected)
    await bare.reply(channel_address(f"{chat.name}:{chat.channel}"), "Still posting")
    await bare.listen()
    await chat.say("Back?")
    assert (await bare.next()).text == "Back?"


async def test_a_long_answer_is_posted_in_order_with_its_source(chat, bare):
    lines = [f"tar -czf /backup/{n}.tgz /srv/{n} && echo '<{n}> done'" for n in range(190)]
    markdown = "```sh\n" + "\n".join(lines) + "\n```\n\n[1] [Backups](https://w.example/b)"
    await bare.reply(await bare.ask(), markdown, buttons=(Button(label="Good", action="up 1"),))
    parts = await chat.whole_reply()
    assert len(parts) > 2 and len(markdown) > 9000
    assert [line for part in parts for line in part.text.splitlines() if line] == [
        *lines,
        "[1] Backups",
    ]
    assert parts[-1].links == ["https://w.example/b"]


async def test_editing_and_deleting_can_be_repeated(chat, bare):
    address = await bare.ask()
    [posted] = await bare.reply(address, "One", buttons=(Button(label="Good", action="up"),))
    for _ in range(2):
        await bare.platform.edit(address, posted, part_of(bare, "Two @everyone https://e.example"))
    [post] = chat.posts
    assert post.text.startswith("Two") and not (post.buttons or post.pings or post.unfurls)
    for _ in range(2):
        await bare.platform.delete(address, posted)
    assert post.deleted
    with pytest.raises(UndeliverableError):
        await bare.platform.edit(address, posted, part_of(bare, "Three"))
    chat.refused.clear()


async def test_refused_formatting_falls_back_to_text_that_pings_nobody(chat, bare):
    address = await bare.ask()
    chat.fail("post", "markup")
    markdown = "**Tell** @everyone <!here>, if 1 < 2. [Page](https://w.example/p)"
    await bare.reply(address, markdown, buttons=(Button(label="Good", action="up"),))
    [post] = chat.posts
    assert "Tell @everyone <!here>, if 1 < 2." in post.text and not post.pings
    assert "https://w.example/p" in post.raw


async def test_an_outage_is_retryable_and_a_refusal_is_permanent(chat, bare):
    address = direct_address(f"{chat.name}:{chat.member}")
    chat.fail("post", "outage")
    with pytest.raises(Exception) as outage:
        await bare.reply(address, "Hello")
    assert not isinstance(outage.value, UndeliverableError)
    assert "secret" not in "".join(traceback.format_exception(outage.value, limit=0))
    chat.fail("post", "forbid")
    with pytest.raises(UndeliverableError, match="refused a message"):
        await bare.reply(address, "Hello")
    [posted] = await bare.reply(address, "Hello")
    await bare.platform.edit(address, posted, part_of(bare, "Goodbye"))
    assert [(post.text, post.only_for) for post in chat.posts] == [("Goodbye", chat.member)]


async def test_a_hanging_typing_indicator_does_not_block(chat, bare):
    chat.fail("indicator", "hang")
    address = await asyncio.wait_for(bare.ask(), 2)
    assert await bare.reply(address, "Here")


async def test_admission(chat, bare):
    allow = chat.settings.get("allow", [])
    refusal, is_member = bare.platform.refusal, bare.platform.is_member
    chat.fail("lookup", "outage", times=9)
    with pytest.raises(Exception, match=r"(?i)unavailable"):
        await refusal(direct_address(f"{chat.name}:{chat.member}"), allow)
    with pytest.raises(Exception, match=r"(?i)unavailable"):
        await is_member(chat.member, chat.group)
    chat.clear_faults()

    assert await refusal(direct_address(f"{chat.name}:{chat.member}"), allow) is None
    stranger = direct_address(f"{chat.name}:{chat.stranger}")
    assert await refusal(stranger, allow) == chat.stranger
    assert await refusal(stranger, [*allow, chat.stranger]) is None

    assert await refusal(channel_address(f"{chat.name}:{chat.channel}"), allow) is None
    foreign = channel_address(f"{chat.name}:{chat.foreign_channel}")
    lacking = await refusal(foreign, allow)
    assert lacking and await refusal(foreign, [lacking]) is None
    # Allowing a user does not allow a channel that others read.
    await chat.say("Hello", channel=chat.foreign_channel, user=chat.stranger)
    assert await refusal((await bare.next()).address, [*allow, chat.stranger]) == lacking

    assert await is_member(chat.member, chat.group)
    assert not await is_member(chat.colleague, chat.group)
    assert not await is_member(chat.member, chat.colleague)
    chat.group_members.clear()
    assert not await is_member(chat.member, chat.group)


async def test_the_people_behind_an_entry_of_helpers(chat, bare):
    assert await bare.platform.people(chat.colleague) == [chat.colleague]
    listed = [chat.member] if chat.name == "slack" else []
    assert await bare.platform.people(chat.group) == listed


@pytest.mark.parametrize("token", ["1:wrong-secret", "1:two\nlines-secret", ""])
async def test_a_bad_token_is_named_and_not_shown(chat, create, doctor, token):
    variable = f"{chat.name.upper()}_BOT_TOKEN"
    secrets = chat.secrets | {variable: token}
    platform = create(secrets)
    with pytest.raises(ConfigError, match=variable) as error:
        await platform.open()
    await platform.close()
    assert "secret" not in "".join(traceback.format_exception(error.value, limit=0))
    [check] = await doctor(secrets)
    assert check.ok is False and check.detail == str(error.value)
    chat.refused.clear()
