"""A rollback holds the wiki's text, but not its removals, and not the editors' own pages."""

import pytest

from rag.indexing.history import held_version
from rag.indexing.indexer import Run
from tests.fakes.llm import FakeLlm, mark_of
from tests.support import WIKI, until, write_wiki

EDITED = {"travel.md": WIKI["travel.md"].replace("140", "999"), "new.md": "# New\n\nA new page."}
ADMIN = {"admins": ["slack:U1"], "admin_channel": "slack:OPS"}


def index(services, trigger="manual", **options):
    receipt = services.indexer().index(Run(trigger, **options))
    assert receipt.failures == []
    services.library.refresh()
    return receipt


async def pages(services):
    services.library.refresh()
    view = await services.views.whole()
    return {info.path: view.page(source, info.path).markdown for source, info in view.pages()}


@pytest.mark.parametrize("trigger", ["watch", "poll", "nightly", "startup"])
async def test_only_a_run_by_hand_takes_in_edits(open_services, tmp_path, trigger):
    services, wiki = open_services(), tmp_path / "wiki"
    write_wiki(wiki, EDITED)
    index(services)
    earlier = services.maintenance.roll_back(None)
    (wiki / "vpn.md").unlink()
    write_wiki(wiki, {"parking.md": f"---\ndraft: true\n---\n{WIKI['parking.md']}"})
    index(services, dry_run=True)

    receipt = index(services, trigger)
    read = receipt.sources["wiki"]
    assert receipt.held and (read.added, read.changed) == ([], [])
    assert read.removed == ["parking.md", "vpn.md"]
    served = await pages(services)
    assert served.keys() == {"travel.md", "leave.md"} and "140" in served["travel.md"]
    assert held_version(services.database) == earlier.id

    assert not index(services).held and held_version(services.database) is None
    served = await pages(services)
    assert "999" in served["travel.md"] and "new.md" in served


async def test_a_draft_outlives_a_rollback_or_its_editors_are_told(start_chat, tmp_path):
    fact = "The hotel allowance in Berlin is 999 EUR a night"
    parking = "The parking gate is on Elm Street"

    def citing(sentence):
        return lambda request: f"{sentence} {mark_of(request, sentence)}."

    with FakeLlm(citing(fact), citing(parking)) as llm:
        chat = await start_chat(llm={"base_url": llm.url, "model": "scripted"}, **ADMIN)
        services = chat.bot.services
        [first] = [each.id for each in services.maintenance.versions() if each.active]
        write_wiki(tmp_path / "wiki", EDITED)
        index(services)
        for request in ("Trips pages: travel.md", "Cars pages: parking.md"):
            [reply] = await chat.send(
                f"draft overview {request}", kind="command", reach="ephemeral"
            )
            await chat.press(reply, "Accept")

    async def searched():
        return [text for path, text in (await pages(services)).items() if "drafts/" in path]

    def told(text):
        return [each for each in chat.texts() if "has left search" in each and text in each]

    index(services)
    services.maintenance.roll_back(first)
    await until(lambda: told("wiki/travel.md has changed"))
    assert await searched() == [f"{parking}."]
    status = await chat.command("status")
    assert f"rolled back to version {first}" in status and "out of search: 1" in status

    await chat.command("hide parking.md")
    await until(lambda: told("wiki/parking.md is hidden"))
    await services.drafts.withdraw_outdated()
    await chat.settle()
    assert len(told("Cars")) == 1 and await searched() == []
    assert "Cars · Out of search" in await chat.command("draft")
