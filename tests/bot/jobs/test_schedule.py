import asyncio
import json
from datetime import UTC, datetime

from apscheduler.triggers.date import DateTrigger

from bot.jobs import reindexing
from storage.index import versions
from tests.support import until, wikibot, write_config, write_wiki

CANTEEN = {"canteen.md": "# Canteen\n\nThe canteen opens at 11:30.\n"}


def finds(bot, words="canteen opens"):
    async def found():
        results = await bot.services.direct.search("web:local", words, rerank=False)
        return any("11:30" in each.snippet for each in results)

    return found


def triggers(bot):
    return [each["trigger"] for each in versions.receipts(bot.services.database, 50)]


async def test_an_edit_in_a_watched_folder_goes_live(start_bot, tmp_path):
    bot = await start_bot(reindex={"watch": True})
    write_wiki(tmp_path / "wiki/new folder", CANTEEN)
    await until(finds(bot))
    await until(lambda: "watch" in triggers(bot))


async def test_a_missed_nightly_run_happens_late(start_bot, monkeypatch):
    overdue = DateTrigger(datetime(2020, 1, 1, tzinfo=UTC))
    monkeypatch.setattr(reindexing, "cron_trigger", lambda line, zone: overdue)
    bot = await start_bot()
    await until(lambda: triggers(bot).count("nightly") == 1)


async def test_edits_during_downtime_are_caught_up(start_bot, tmp_path):
    await (await start_bot()).stop()
    write_wiki(tmp_path / "wiki", CANTEEN)
    assert await finds(await start_bot(None, index=False))()


async def test_a_source_can_be_polled(start_bot, tmp_path):
    bot = await start_bot(sources=[{"name": "wiki", "path": "wiki", "poll_minutes": 0.005}])
    write_wiki(tmp_path / "wiki", CANTEEN)
    await until(finds(bot))


async def test_a_source_added_to_the_config_needs_no_restart(start_bot, tmp_path):
    bot = await start_bot()
    write_wiki(tmp_path / "more", CANTEEN)
    write_config(tmp_path, sources=[{"name": name, "path": name} for name in ("wiki", "more")])
    await until(finds(bot))


async def test_a_failure_reaches_the_admin_channel_once(start_chat, tmp_path):
    chat = await start_chat(admins=["slack:U1"], admin_channel="slack:OPS")
    (tmp_path / "wiki").rename(tmp_path / "unmounted")
    for runs in (1, 2):
        await chat.command("reindex")
        await until(lambda runs=runs: triggers(chat.bot).count("manual") > runs)
    await until(lambda: any(to.channel == "OPS" for to, _ in chat.messages.values()))
    await chat.command("add A note, whose run reads no source.")
    await until(lambda: "watch" in triggers(chat.bot))
    assert "Failed: wiki" in await chat.command("status")
    [told] = [reply.markdown for to, reply in chat.messages.values() if to.channel == "OPS"]
    assert "reindex failed" in told
    assert "Elm" in await chat.say("Where is the parking gate?")


async def test_the_question_file_gates_an_unattended_switch(start_bot, tmp_path):
    case = {"question": "How many vacation days do I get?", "pages": ["leave.md"]}
    (tmp_path / "questions.jsonl").write_text(json.dumps(case))
    await (await start_bot(reindex={"watch": False, "questions": "questions.jsonl"})).stop()
    (tmp_path / "wiki/leave.md").unlink()
    write_wiki(tmp_path / "wiki", CANTEEN)
    bot = await start_bot(None, index=False)
    assert "last good index" in versions.receipts(bot.services.database, 1)[0]["error"]
    assert not await finds(bot)()


async def test_a_second_process_indexes_beside_the_server(start_bot, tmp_path):
    bot = await start_bot(serving=True)
    write_wiki(tmp_path / "wiki", CANTEEN)
    assert (await asyncio.to_thread(wikibot, tmp_path, "index")).returncode == 0
    assert await finds(bot)()
