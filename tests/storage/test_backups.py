from contextlib import closing

import pytest
from sqlalchemy import select

from storage import backups
from storage.errors import WikiBotError
from storage.schema import all_tables, open_database


def contents(database):
    with database.read() as session:
        return {
            table.name: sorted(map(repr, session.connection().execute(select(table))))
            for table in all_tables().sorted_tables
        }


async def test_a_backup_taken_while_serving_restores_whole(
    tmp_path, start_bot, open_services, database_url
):
    services = (await start_bot()).services
    first = await services.direct.ask("web:ana", "What is the hotel allowance in Berlin?")
    await services.feedback.vote("web:ana", first.id, helpful=True)
    backups.back_up(services.database, tmp_path / "copy.db")
    expected = contents(services.database)

    moved = open_services(index=False, data_dir="moved", database_url=database_url)
    backups.restore(moved.database, tmp_path / "copy.db")
    restored = contents(moved.database)
    for name in ("session", "turn", "feedback", "revision", "chunk", "vector", "version", "inbox"):
        assert restored[name] == expected[name] != []
    second = await moved.direct.ask("web:ana", "And in Lisbon?", first.session_id)
    assert "115 EUR" in second.answer

    backups.back_up(moved.database, tmp_path / "again.db")
    with closing(open_database(tmp_path / "third")) as third:
        backups.restore(third, tmp_path / "again.db")
        assert contents(third) == contents(moved.database)


async def test_restoring_never_destroys_by_accident(tmp_path, start_bot):
    bot = await start_bot()
    database, file = bot.services.database, tmp_path / "copy.db"
    backups.back_up(database, file)
    with pytest.raises(WikiBotError, match="Stop it"):
        backups.restore(database, file, replace=True)
    await bot.stop()
    before = contents(database)
    with pytest.raises(WikiBotError, match="--yes"):
        backups.restore(database, file)
    (tmp_path / "cut.db").write_bytes(file.read_bytes()[:20_000])
    for bad in ("cut.db", "config.yaml"):
        with pytest.raises(WikiBotError, match="not a wikibot backup"):
            backups.restore(database, tmp_path / bad, replace=True)
    for precious in ("config.yaml", "data/wikibot.db"):
        with pytest.raises(WikiBotError, match="another file"):
            backups.back_up(database, tmp_path / precious)
    assert contents(database) == before
    assert backups.restore(database, file, replace=True) > 0
