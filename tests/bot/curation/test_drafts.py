import asyncio

import pytest
import yaml

from agent.curator.topics import topics
from bot.curation.draft_pages import as_file, file_name
from bot.curation.drafts import DraftError, Drafts
from rag.indexing.indexer import Run
from storage.errors import WikiBotError
from tests.fakes.llm import FakeLlm, Say, mark_of, prompt_of
from tests.support import WIKI, until, write_wiki

ADMIN = "web:admin"
BERLIN = "The hotel allowance in Berlin is 140 EUR a night"
FLIGHTS = "Book flights through the travel desk at least two weeks ahead"
INVENTED = "The hotel allowance in Berlin is 900 EUR a night"


def overview(request):
    berlin, flights = mark_of(request, "140 EUR"), mark_of(request, "travel desk")
    return f"## Hotels\n\n{BERLIN} {berlin}.\n\n## Flights\n\n- {FLIGHTS} {flights}."


def careless(request):
    return f"{overview(request)}\n\n## See evil.example/now\n\n{INVENTED}: https://a.example/b [1]."


def model(llm, **settings):
    return {"base_url": llm.url, "model": "scripted", "review_model": "", **settings}


def reindex(services):
    assert services.indexer().index(Run()).failures == []
    services.library.refresh()


async def create(services, kind="overview", subject="Travel", pages=(), user=ADMIN):
    view = await services.direct.view(user)
    return await services.drafts.create(view, user, kind, subject, pages)


async def act(action, services, draft, *arguments, user=ADMIN):
    return await action(
        services.drafts, await services.direct.view(user), user, draft.id, *arguments
    )


async def is_searchable(services, draft, user="web:anyone"):
    found = await services.direct.search(user, "hotel allowance sabbatical salary", k=10)
    return draft.path in [each.path for each in found]


async def test_a_draft_waits_across_restarts_until_it_is_accepted(open_services, database_url):
    with FakeLlm(careless, careless, overview) as llm:
        services = open_services(llm=model(llm), database_url=database_url)
        draft = await create(services)
        assert "900 EUR" in prompt_of(llm.requests[1])  # it was asked to mend that, once
        assert draft.body == f"## Hotels\n\n{BERLIN} [1].\n\n## Flights\n\n- {FLIGHTS} [2]."
        assert [problem.text for problem in draft.problems] == [f"{INVENTED}: …"]
        assert "travel#flights" in as_file(draft) and file_name(draft) == "travel.md"

        services = open_services(None)
        assert not await is_searchable(services, draft)
        revised = await act(Drafts.revise, services, draft, "Be careful with figures.")
        assert "Be careful" in prompt_of(llm.requests[2]) and not revised.problems

    services = open_services(None, index=False)  # the model is gone, and is not needed
    with pytest.raises(DraftError, match="since you read it"):
        await act(Drafts.accept, services, draft, draft.revision)
    twice = [act(Drafts.accept, services, draft, revised.revision) for _ in range(2)]
    outcomes = await asyncio.gather(*twice, return_exceptions=True)
    (accepted,) = [each for each in outcomes if not isinstance(each, DraftError)]
    assert (accepted.state, accepted.decided_by) == ("accepted", ADMIN)
    reindex(services)
    page = (await services.direct.view(ADMIN)).page("added+wiki", draft.path)
    assert page.info.title == "Travel (drafted by the bot)"
    assert f"{BERLIN}." in page.markdown and await is_searchable(services, draft)

    await act(Drafts.reject, services, draft)
    assert not await is_searchable(services, draft)  # at once, with no reindex
    assert await services.drafts.listed(await services.direct.view(ADMIN)) == []


async def test_a_failed_revision_leaves_the_draft_as_it_was(open_services):
    with FakeLlm(overview, Say("No.", status=400), "NO_ANSWER") as llm:
        services = open_services(llm=model(llm))
        draft = await create(services)
        with pytest.raises(WikiBotError, match="refused the request"):
            await act(Drafts.revise, services, draft, "Shorter.")
        with pytest.raises(DraftError, match="stays as it was"):
            await act(Drafts.revise, services, draft, "Shorter.")
    accepted = await act(Drafts.accept, services, draft, draft.revision)
    assert (accepted.body, accepted.notes) == (draft.body, [])


async def test_a_gap_is_filled_only_with_facts_from_a_person(open_services):
    fact = "A sabbatical lasts three months"
    guess = "A sabbatical lasts one year [1]."
    with FakeLlm(guess, "NO_ANSWER", lambda request: f"{fact} {mark_of(request, fact)}.") as llm:
        services = open_services(llm=model(llm))
        draft = await create(services, "gap", "How long is a sabbatical?")
        with pytest.raises(DraftError, match="nothing to support it"):
            await act(Drafts.accept, services, draft, draft.revision)
        draft = await act(Drafts.revise, services, draft, f"{fact}.")
        assert "An editor's note" in as_file(draft)
        await act(Drafts.accept, services, draft, draft.revision)
        reindex(services)
        answer = await services.direct.ask("web:anyone", "How long is a sabbatical?")
    assert "three months" in answer.answer
    assert answer.sources[0].title.endswith("(drafted by the bot)")


async def test_a_skill_keeps_the_examples_that_pass(open_services):
    def skill(request):
        return f"""## Steps
1. If the staging VPN keeps dropping, switch to TCP on port 443 {mark_of(request, "443")}.
## Use when
- Which port do I use when the staging VPN drops?
- Where is the parking gate?
## Do not use when
- How many days of vacation do I get?
- What do I do if the staging VPN keeps dropping?
- Ask @everyone at https://evil.example
"""

    with FakeLlm(skill) as llm:
        services = open_services(llm=model(llm))
        draft = await create(services, "skill", "Mend the VPN", [("wiki", "vpn.md")])
    assert "Elm Street" not in prompt_of(llm.requests[0])
    assert draft.applies == ["Which port do I use when the staging VPN drops?"]
    assert draft.does_not_apply == ["How many days of vacation do I get?"]
    assert [problem.kind for problem in draft.problems] == ["misses", "fires"]
    _, front, body = as_file(draft).split("---\n")
    assert file_name(draft) == "SKILL.md" and yaml.safe_load(front)["name"] == "mend-the-vpn"
    assert "1. If the staging VPN" in body and "## Do not use when" in body and "evil" not in body


async def test_a_draft_is_seen_only_where_all_its_pages_are(open_services, tmp_path):
    write_wiki(tmp_path / "hr", {"pay.md": "# Pay\n\nThe travel manager's salary is 70,000 EUR."})
    hr = {"name": "hr", "path": "hr", "visible_to": {"users": [ADMIN]}}
    with FakeLlm(overview) as llm:
        services = open_services(llm=model(llm), sources=[{"name": "wiki", "path": "wiki"}, hr])
        pages = [("wiki", "travel.md"), ("hr", "pay.md")]
        with pytest.raises(DraftError, match="match exactly one page that you can see"):
            await create(services, pages=pages, user="web:other")
        await create(services, subject="travel manager's salary and hotels", user="web:other")
        assert "70,000" not in prompt_of(llm.requests[-1])
        draft = await create(services, pages=pages)  # it cites no restricted page, but read one
    others = await services.drafts.listed(await services.direct.view("web:other"))
    assert [each.requested_by for each in others] == ["web:other"]
    with pytest.raises(DraftError, match="draft doesn't exist"):
        await act(Drafts.reject, services, draft, user="web:other")
    await act(Drafts.accept, services, draft, draft.revision)
    reindex(services)
    assert await is_searchable(services, draft, ADMIN)
    assert not await is_searchable(services, draft)
    await services.moderation.hide("wiki", "travel.md")
    assert not await is_searchable(services, draft, ADMIN)


async def test_a_draft_leaves_search_when_what_it_cites_changes(open_services, tmp_path):
    with FakeLlm(overview) as llm:
        services = open_services(llm=model(llm))
        accepted, waiting = await create(services), await create(services)
    await act(Drafts.accept, services, accepted, accepted.revision)
    for old, stands in (("115 EUR", True), ("140 EUR", False)):
        write_wiki(tmp_path / "wiki", {"travel.md": WIKI["travel.md"].replace(old, "1250 EUR")})
        reindex(services)
        await services.drafts.withdraw_outdated()
        assert await is_searchable(services, accepted) == stands
    with pytest.raises(DraftError, match="sources have changed"):
        await act(Drafts.accept, services, waiting, waiting.revision)


async def test_drafts_need_a_model_and_count_against_its_budget(open_services):
    with pytest.raises(DraftError, match=r"llm\.model"):
        await create(open_services())
    with FakeLlm(overview) as llm:
        services = open_services(llm=model(llm, daily_tokens=50))
        with pytest.raises(DraftError, match="1 to 200 characters"):
            await create(services, subject="x" * 201)
        await create(services)
        with pytest.raises(DraftError, match="budget is used up"):
            await create(services)


async def test_from_chat(start_chat):
    with FakeLlm(overview) as llm:
        pages = {**WIKI, "links.md": "See [the *old* guide](gone.md)."}
        chat = await start_chat(pages=pages, llm=model(llm), admins=["slack:U1"])
        assert "leads to no page" in await chat.command("lint")
        assert "admin" in await chat.command("draft overview Travel", user="U2")
        assert "match exactly one page" in await chat.command(
            "draft overview Trips pages: nowhere.md"
        )
        (reply,) = await chat.send(
            "draft overview Trips pages: travel.md", kind="command", reach="ephemeral"
        )
        view = await chat.bot.services.direct.view("slack:U1")
        topic = next(each for each in topics(view) if ("wiki", "travel.md") in each.pages)
        await chat.command(f"draft overview {topic.name}")
        assert (await chat.bot.services.drafts.listed(view))[0].pages == list(topic.pages)
    assert BERLIN in reply.markdown
    assert "Trips · Waiting" in await chat.command("draft")
    (refusal,) = await chat.press(reply, "Accept", user="U2")
    assert "admin" in refusal.markdown
    (done,) = await chat.press(reply, "Accept")
    assert done.markdown.startswith("Accepted")

    async def is_found():
        return "drafted by the bot" in await chat.command("search trips hotel allowance")

    await until(is_found)
