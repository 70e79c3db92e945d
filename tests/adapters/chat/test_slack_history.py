import time

import pytest

from bot.messaging.messages import channel_address
from bot.messaging.refusals import RefusedError
from tests.bot.pilot.support import BERLIN, UNKNOWN, results_of

PLATFORM = "slack"


async def test_history_is_read_over_pages_up_to_its_limit(chat, bare):
    for number in range(230):
        await chat.say(f"message {number}", mention=False, edited={"ts": "1"})
    found = await bare.platform.history(channel_address(f"slack:{chat.channel}"), 0, 220)
    assert [each.incoming.text for each in found] == [f"message {n}" for n in range(229, 9, -1)]


async def test_replay_leaves_out_guests_and_what_retention_would_erase(chat, run_bot):
    services = (await run_bot(privacy={"retention_days": 7})).services
    channel = f"slack:{chat.channel}"
    await chat.say("Where do I park?", mention=False, ts=f"{time.time() - 8 * 86_400:.6f}")
    await chat.say(UNKNOWN, user=chat.stranger, mention=False)
    await chat.say(BERLIN, mention=False)
    assert await services.intake.replay(channel, 30) == 1
    assert (await results_of(services, channel, 1)).questions[0].question == BERLIN


async def test_a_remark_is_kept_if_a_colleague_replied_to_it(chat, run_bot):
    services = (await run_bot()).services
    request = await chat.say("The goldfish needs new food.", mention=False)
    await chat.say("Ordered.", after=request, user=chat.colleague, mention=False)
    await chat.say("The goldfish looks happy.", mention=False)
    await services.intake.replay(f"slack:{chat.channel}", 30)
    [tried] = (await results_of(services, f"slack:{chat.channel}", 1)).questions
    assert [(reply.user, reply.text) for reply in tried.replies] == [("Ben", "Ordered.")]


async def test_a_default_does_not_listen_in_on_a_group_message(chat, run_bot):
    services = (await run_bot(channels={"*": {"mode": "shadow"}})).services
    await chat.say(UNKNOWN, channel=chat.other_channel, mention=False, channel_type="mpim")
    await chat.say(BERLIN, channel=chat.other_channel, mention=False)
    [tried] = (await results_of(services, f"slack:{chat.other_channel}", 1)).questions
    assert (tried.question, tried.user) == (BERLIN, "Ana")


async def test_a_conversation_that_cannot_be_replayed_says_why(chat, run_bot):
    intake = (await run_bot()).services.intake
    for channel, cause in ((chat.unjoined_channel, "invite the bot"), ("C0MPIM", "direct conv")):
        with pytest.raises(RefusedError, match=cause):
            await intake.replay(f"slack:{channel}", 30)
    chat.refused.clear()
