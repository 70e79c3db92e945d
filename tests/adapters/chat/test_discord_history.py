from tests.bot.pilot.support import BERLIN, UNKNOWN, by_question, results_of

PLATFORM = "discord"


async def test_a_reply_without_a_thread_belongs_to_its_question(chat, run_bot):
    services = (await run_bot()).services
    question = await chat.say(BERLIN, mention=False)
    await chat.say("It is 140.", reply=question, user=chat.colleague, mention=False)
    await services.intake.replay(f"discord:{chat.channel}", 30)
    [tried] = (await results_of(services, f"discord:{chat.channel}", 1)).questions
    assert [reply.text for reply in tried.replies] == ["It is 140."]


async def test_a_forums_open_and_archived_posts_are_replayed(chat, run_bot):
    services = (await run_bot()).services
    post = await chat.say("", channel=chat.forum, title=BERLIN, mention=False)
    await chat.say("It is 140.", after=post, user=chat.colleague, mention=False)
    old = await chat.say("", channel=chat.forum, title=UNKNOWN, mention=False)
    chat.channels[old.id]["thread_metadata"]["archived"] = True
    assert await services.intake.replay(f"discord:{chat.forum}", 30) == 2
    found = by_question(await results_of(services, f"discord:{chat.forum}", 2))
    assert [reply.text for reply in found[BERLIN].replies] == ["It is 140."]
