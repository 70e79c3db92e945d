"""Each folder here was written by the release that introduced its format. Never regenerate one."""

import shutil
from pathlib import Path

import pytest

from bot.messaging.messages import Incoming, Reply
from rag.indexing.history import latest_receipt
from rag.indexing.indexer import Run
from storage.conversations import sessions, turns
from storage.queues import leases as queues
from storage.queues.tables import Inbox, Outbox
from tests.promises.calls import approved, direct, gaps


@pytest.fixture(params=sorted(Path(__file__).parent.glob("format-*")), ids=lambda path: path.name)
def services(request, tmp_path, open_services):
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)
    return open_services(None, index=False)


async def test_sessions_feedback_and_memory_are_whole(services):
    [session] = sessions.of_owner(services.database, "web:ana", "web")
    [(turn, answer)] = await direct.read_session(services, "web:ana", session.id)
    assert turn.question == "What is the hotel allowance in Berlin?"
    assert "140 EUR" in answer.answer and answer.sources[0].path == "travel.md"
    assert turns.votes(services.database, session.id, "web:ana") == {turn.id: True}
    assert services.memory.facts("web:bo") == ["I work in the Lisbon office"]
    follow_up = await direct.ask(services, "web:ana", "And for Lisbon?", session.id)
    assert "115 EUR" in follow_up.answer


async def test_the_index_answers_and_can_be_renewed(services):
    view = await direct.view(services, "web:local")
    assert {info.path for _, info in view.pages()} == {"travel.md", "parking.md", "leave.md"}
    assert view.search("time off")[0].info.path == "leave.md" and not view.keywords_only
    assert latest_receipt(services.database).sources["wiki"].pages == 4
    assert services.indexer().index(Run()).failures == []
    assert (await direct.view(services, "web:local")).info("wiki", "vpn.md") is None, "still hidden"


async def test_gaps_approvals_and_waiting_messages_are_whole(services, monkeypatch):
    monkeypatch.setattr(gaps, "_DAYS", 100_000)  # the folder gets older every day
    view = await direct.view(services, "web:local")
    assert [gap.question for gap in await gaps.find_gaps(services, view)] == ["When is the party?"]
    assert [state for _, state in approved.listing(services, view)] == ["approved"]
    assert (await direct.ask(services, "web:cy", "Where is the parking gate?")).mode == "approved"
    [waiting] = queues.claim(services.database, Inbox, "test", ["slack"], 5)
    assert Incoming.model_validate(waiting.incoming).text == "How many vacation days do I get?"
    [unsent] = queues.claim(services.database, Outbox, "test", ["slack"], 5)
    assert Reply.model_validate(unsent.reply).markdown == "Not yet posted"
