import pytest

from bot.messaging.refusals import RefusedError
from tests.bot.pilot.support import BERLIN, UNKNOWN, by_question, results_of


async def test_a_shadow_channel_sees_no_sign_of_the_bot(chat, run_bot):
    services = (await run_bot(channels={f"{chat.name}:*": {"mode": "shadow"}})).services
    channel = f"{chat.name}:{chat.channel}"
    question = await chat.say(BERLIN, mention=False)
    await chat.say("It is 140.", after=question, user=chat.colleague, mention=False)
    await chat.say(UNKNOWN)
    found = by_question(await results_of(services, channel, 2))
    assert [reply.text for reply in found[BERLIN].replies] == ["It is 140."]
    assert (chat.posts, chat.indicators) == ([], [])

    await chat.command("forget")
    assert (await chat.next_post()).only_for == chat.member
    await results_of(services, channel, 0)
    assert len(chat.posts) == 1


async def test_history_is_replayed_unseen_and_once(chat, run_bot):
    services = (await run_bot()).services
    channel = f"{chat.name}:{chat.channel}"
    if chat.name == "telegram":
        with pytest.raises(RefusedError, match="Telegram lets no bot"):
            await services.intake.replay(channel, 30)
        return
    question = await chat.say(BERLIN, mention=False)
    await chat.say("It is 140.", after=question, user=chat.colleague, mention=False)
    await chat.say(UNKNOWN, user=chat.colleague, mention=False)
    await chat.say("good morning!", mention=False)
    await chat.say("Is the build green?", user=chat.other_bot, mention=False)
    await chat.say("Where is the gate?", channel=chat.other_channel, mention=False)

    assert await services.intake.replay(channel, 30) == 3
    found = by_question(await results_of(services, channel, 2))
    assert "140 EUR" in found[BERLIN].answer.answer
    assert [reply.text for reply in found[BERLIN].replies] == ["It is 140."]
    assert (chat.posts, chat.indicators) == ([], [])
    assert (await services.pilot_channels.get(channel)).name in ("general", "talk")

    await services.feedback.forget(f"{chat.name}:{chat.colleague}")
    await services.intake.replay(channel, 30)
    [left] = (await results_of(services, channel, 1)).questions
    assert (left.question, left.replies) == (BERLIN, [])
    with pytest.raises(RefusedError) as refusal:
        await services.intake.replay(f"{chat.name}:{chat.foreign_channel}", 30)
    assert refusal.value.reason == "stranger"
