"""All three platforms at once."""

import signal

from adapters.slack.platform import create as create_slack
from adapters.telegram.platform import create as create_telegram
from benchmarks.drills.harness import configure, running
from bot.config.settings import SlackSettings, TelegramSettings
from tests.fakes.discord import FakeDiscord
from tests.fakes.llm import FakeLlm, Say, mark_of
from tests.fakes.slack import FakeSlack
from tests.fakes.telegram import FakeTelegram
from tests.support import WIKI


async def test_sigterm_finishes_the_answers_under_way(tmp_path, models):
    def write(request):
        return Say(f"The parking gate is on Elm Street {mark_of(request, 'Elm')}.", delay=1.5)

    async with FakeSlack() as slack, FakeDiscord() as discord, FakeTelegram() as telegram:
        chats = [slack, discord, telegram]
        with FakeLlm(write) as llm:
            configure(tmp_path, chats, WIKI, llm={"base_url": llm.url, "model": "scripted"})
            async with running(tmp_path, chats) as server:
                for chat in chats:
                    await chat.say("Where is the parking gate?")
                await slack.wait_for(lambda: len(llm.requests) == 3, 60)
                assert not any(post.buttons for chat in chats for post in chat.posts)
                assert await server.stop(signal.SIGTERM) == 0

    for chat in chats:
        [answer] = chat.posts
        assert "Elm Street" in answer.text and answer.buttons
    log = server.log.read_text("utf-8")
    assert not any(word in log for word in ("secret", "Traceback", "Unclosed")), log


async def test_one_platforms_failure_leaves_the_others_running(start_bot, caplog):
    async with FakeSlack() as slack, FakeTelegram() as telegram:
        revoked = slack.secrets | {"SLACK_BOT_TOKEN": "xoxb-revoked"}
        platforms = [
            create_slack(SlackSettings(**slack.settings), revoked),
            create_telegram(TelegramSettings(**telegram.settings), telegram.secrets),
        ]
        bot = await start_bot(platforms=platforms, telegram=telegram.settings)
        await telegram.say("Where is the parking gate?")
        assert "Elm Street" in (await telegram.next_post()).text
        assert "Slack refused SLACK_BOT_TOKEN" in caplog.text
        await bot.stop()
