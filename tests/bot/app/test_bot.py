import pytest

from bot.jobs import leadership
from bot.jobs.reindexing import Reindexer
from storage.index import versions


@pytest.mark.parametrize(
    ("owner", "method"),
    [(Reindexer, "_schedule"), (leadership, "Lock")],
    ids=["the reindexer", "the leader's lock"],
)
async def test_a_leader_job_that_dies_is_logged_and_restarted(
    start_bot, monkeypatch, caplog, owner, method
):
    original = getattr(owner, method)

    def fail_once(*_):
        monkeypatch.setattr(owner, method, original)
        raise OSError("no file handles left")

    monkeypatch.setattr(owner, method, fail_once)
    bot = await start_bot(index=False)
    assert "no file handles left" in caplog.text
    assert versions.receipts(bot.services.database)[0]["trigger"] == "startup"
