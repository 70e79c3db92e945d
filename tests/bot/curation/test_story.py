"""The whole loop on the real Slack SDK, with a restart in the middle."""

from adapters.slack.platform import create
from bot.config.settings import SlackSettings
from storage.admin import controls
from storage.index import versions
from tests.fakes.slack import FakeSlack
from tests.support import WIKI, until, write_wiki


async def test_a_gap_is_filled_and_then_corrected(start_bot, tmp_path):
    async with FakeSlack() as chat:

        async def start(pages, **config):
            platform = create(SlackSettings(**chat.settings), chat.secrets)
            connections = chat.connections
            bot = await start_bot(pages, platforms=[platform], index=False, **config)
            await chat.wait_for(lambda: chat.connections > connections and chat.connected)
            return bot

        def write_page(euros):
            text = f"# Bicycle subsidy\n\nThe bicycle subsidy is {euros} EUR a year.\n"
            write_wiki(tmp_path / "wiki", {"bicycle.md": text})

        bot = await start(
            WIKI,
            admins=[f"slack:{chat.colleague}"],
            reindex={"watch": True},
            notices={"settle_minutes": 0},
            slack=chat.settings,
        )
        question = await chat.say("How much is the bicycle subsidy?")
        assert "doesn't seem to cover" in (await chat.next_post(60)).text
        await chat.command("gaps", user=chat.colleague)
        assert "bicycle subsidy" in (await chat.next_post(60)).text

        write_page(300)
        news = await chat.next_post(60)
        assert chat.follows(news, question)
        assert "now answers" in news.text and "300 EUR" in news.text

        await bot.stop()
        write_page(450)
        bot = await start(None)
        correction = await chat.next_post(60)
        assert chat.follows(correction, question)
        assert "Correction" in correction.text and "450 EUR" in correction.text

        # Another edit has every thread looked at again, and none hears anything twice.
        database = bot.services.database
        write_wiki(tmp_path / "wiki", {"plants.md": "# Plants\n\nWater them on Tuesdays.\n"})
        await until(lambda: ("wiki", "plants.md") in versions.changes(database, 0))
        await until(lambda: not versions.changes(database, controls.flag(database, "notices")))
        await chat.command("gaps", user=chat.colleague)
        assert "No open gaps" in (await chat.next_post(60)).text
        assert len(chat.posts) == 5
