"""An approved correction cites no page, but is withdrawn with the pages and sources behind it."""

import pytest

from tests.adapters.web.support import BERLIN, SALARY, SOURCES, UNKNOWN, ask, ok
from tests.support import write_config

CORRECTION = "It changed to 54321 last spring."


async def ask_corrected(admin, asker, question):
    """Approve a correction, ask again, and return a function that reads the stored answer."""
    first = await ask(admin, question)
    await ok(admin.post("/api/admin/approved", json={"answer_id": first["id"], "text": CORRECTION}))
    answer = await ask(asker, question)
    assert answer["mode"] == "approved" and answer["sources"] == []

    async def read():
        [turn] = (await ok(asker.get(f"/api/sessions/{answer['session_id']}")))["turns"]
        return str(turn)

    assert "54321" in await read()
    return read


def close_hr(tmp_path):
    write_config(tmp_path, sources=[SOURCES[0], SOURCES[1] | {"visible_to": {}}])


@pytest.mark.parametrize("question", [SALARY, UNKNOWN], ids=["its page", "its conversation"])
async def test_a_stored_correction_is_withdrawn_with_access(site, tmp_path, question):
    hana = site.client("hana")
    read = await ask_corrected(hana, hana, question)
    close_hr(tmp_path)
    assert "54321" not in await read()


async def test_a_stored_correction_is_withdrawn_when_its_page_is_hidden(site):
    ops = site.client("ops")
    read = await ask_corrected(ops, ops, BERLIN)
    hiding = {"source": "wiki", "path": "travel.md", "hidden": True}
    await ok(ops.put("/api/admin/hidden", json=hiding))
    assert "54321" not in await read()


async def test_a_public_correction_stays_when_other_access_is_lost(site, tmp_path):
    read = await ask_corrected(site.client("ops"), site.client("hana"), BERLIN)
    close_hr(tmp_path)
    assert "54321" in await read()
