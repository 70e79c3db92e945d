import asyncio
from importlib.resources import files

import jsonschema
import pytest
import yaml

from adapters.slack import events
from adapters.slack.doctor import OPTIONAL_SCOPES, REQUIRED_SCOPES
from storage.errors import ConfigError
from tests.fakes import chat_specs
from tests.fakes.slack import SCOPES

PLATFORM = "slack"
MANIFEST = yaml.safe_load(files("adapters.slack").joinpath("manifest.yaml").read_text("utf-8"))


@pytest.mark.skipif(not chat_specs.SPECS.is_dir(), reason="Slack's schema is not at hand")
def test_the_manifest_fits_slacks_schema():
    jsonschema.validate(MANIFEST, chat_specs.load("slack-manifest.schema.json"))


def test_the_manifest_asks_for_what_is_used():
    scopes = set(MANIFEST["oauth_config"]["scopes"]["bot"])
    assert scopes == {*REQUIRED_SCOPES, *OPTIONAL_SCOPES} >= {*SCOPES.values()}
    assert [command["command"] for command in MANIFEST["features"]["slash_commands"]] == ["/wiki"]


@pytest.mark.parametrize(
    ("mrkdwn", "typed"),
    [
        ("<@U0BOT|wikibot> in <#C1|ops>, <!here>", " in #ops, @here"),
        ("<!subteam^S1|@oncall> or <@U2>", "@oncall or @U2"),
        ("<https://w.example/a?b&amp;c>", "https://w.example/a?b&c"),
        ("<http://w.example|w.example> <mailto:a@w.example|a@w.example>", "w.example a@w.example"),
        ("<https://w.example|this> &amp;lt;", "this (https://w.example) &lt;"),
    ],
)
def test_typed_text_is_recovered(mrkdwn, typed):
    assert events.plain_text(mrkdwn, "U0BOT") == typed


async def test_other_events_are_acknowledged_and_dropped(chat, bare):
    place = {"channel": chat.channel, "user": chat.member, "ts": "1.1", "text": "x"}
    await chat.emit({"type": "app_home_opened", **place})
    for subtype in ("channel_join", "message_deleted", "bot_message"):
        await chat.emit({"type": "message", "subtype": subtype, **place})
    await chat.emit({"type": "app_mention", "edited": {"ts": "2.2"}, **place})  # too old
    await chat.wait_for(lambda: not chat.unacknowledged)
    assert bare.received == []


async def test_when_recording_hangs_commands_are_acknowledged_and_events_are_not(
    chat, bare, monkeypatch
):
    monkeypatch.setattr("adapters.slack.listener._RECORD_TIMEOUT_SECONDS", 0.01)
    released, receive = asyncio.Event(), bare.receive

    async def slowly(incoming):
        await released.wait()
        await receive(incoming)

    bare.receive = slowly
    question, command = await chat.say("Where?"), await chat.command("help")
    await chat.wait_for(lambda: command.ack_seconds)
    assert question.ack_seconds is None
    released.set()
    await chat.wait_for(lambda: question.ack_seconds and len(bare.received) == 2)


async def test_a_refresh_request_opens_a_new_socket(chat, bare):
    await chat.refresh_connection()
    await chat.wait_for(lambda: chat.connections > 1)
    await chat.say("Still there?")
    assert (await bare.next()).text == "Still there?"


async def test_guests_and_outsiders(chat, bare):
    async def refusal(action, *allow):
        await action
        return await bare.platform.refusal((await bare.next()).address, allow)

    guest, outsider, shared = chat.stranger, chat.outsider, chat.foreign_channel
    assert await refusal(chat.say("x", user=guest), "shared_channels") == guest
    assert await refusal(chat.say("x", user=guest), "guests") is None
    assert await refusal(chat.say("x", user=outsider, channel=shared), "guests") == shared
    assert await refusal(chat.say("x", user=outsider, channel=shared), "shared_channels") is None
    assert await refusal(chat.direct("x", user=outsider), "guests", "shared_channels") == outsider
    assert await refusal(chat.direct("x", user=outsider), outsider) is None


async def test_a_private_reply_falls_back_until_it_is_delivered(chat, bare):
    await chat.command("search x")
    address = (await bare.next()).address
    for number in range(6):  # one more than a response URL takes
        assert await bare.reply(address, f"Part {number}") == [None]

    command = await chat.command("search x", channel=chat.unjoined_channel)
    address = (await bare.next()).address
    assert await bare.platform.refusal(address, []) is None
    chat.response_uses[command.id] = 0
    [posted] = await bare.reply(address, "By direct message")
    await bare.platform.delete(address, posted)
    assert [post.only_for for post in chat.posts] == [chat.member] * 7
    assert chat.posts[-1].deleted
    chat.refused.clear()


async def test_user_groups_are_pinged(chat, bare):
    await bare.reply(await bare.ask(), "Help", notify=(chat.group, chat.colleague, "!here>"))
    assert chat.posts[0].pings == [chat.group, chat.colleague]


async def test_the_end_of_a_long_thread_is_read(chat, bare):
    await bare.stop()
    await chat.wait_for(lambda: not chat.connected)
    first = await chat.say("Message 0", mention=False)
    for number in range(1, 220):
        await chat.say(f"Message {number}", after=first, mention=False)
    await chat.say("Beep", after=first, user=chat.other_bot)
    question = await chat.say("Any page?", after=first)
    earlier = await bare.platform.earlier(events.from_event({"event": question.payload}, chat.bot))
    assert [message.text for message in earlier] == [f"Message {n}" for n in range(190, 220)]


async def test_a_wrong_app_token_is_named(chat, create, doctor):
    secrets = chat.secrets | {"SLACK_APP_TOKEN": chat.secrets["SLACK_BOT_TOKEN"]}
    platform = create(secrets)
    await platform.open()
    with pytest.raises(ConfigError, match=r"SLACK_APP_TOKEN.*connections:write"):
        await platform.listen(None)
    await platform.close()
    assert [check.ok for check in await doctor(secrets)] == [True, False, True]
    chat.refused.clear()


async def test_the_doctor_names_missing_scopes(chat, doctor):
    assert all(check.ok for check in await doctor())
    for scope, verdict in (("reactions:write", None), ("users:read", False)):
        chat.scopes.remove(scope)
        *_, scopes = await doctor()
        assert scopes.ok is verdict and scope in scopes.detail and "reinstall" in scopes.detail
