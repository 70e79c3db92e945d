"""Steering by edits of the config file, which a running bot follows."""

import os

import pytest

from bot.config.loading import load_config
from storage.errors import ConfigError
from tests.adapters.web.support import BERLIN, UNKNOWN, scripted
from tests.fakes.llm import FakeLlm, Say
from tests.support import WIKI, write_config, write_wiki

SOURCE = {"name": "wiki", "path": "wiki", "url": "https://wiki.example.com/"}
LEAVE = {"leave.md": "# Time off\n\nEveryone gets 28 days of annual leave a year.\n"}
# The old page has the question's own words, so search likes it better.
RIVALS = {
    "archive/hotels.md": "# Hotel allowance\n\nThe hotel allowance in Berlin is 90 EUR a night.\n",
    "travel.md": "# Travel\n\nIn Berlin you may spend up to 140 EUR a night on a hotel.\n",
    "archive/fax.md": "# Fax\n\nThe fax number of the office is 555 0199.\n",
}


async def ask(services, question, session_id=None):
    return await services.direct.ask("web:ana", question, session_id, scripted=True, charged=False)


async def first_page(services, query):
    return (await services.direct.search("web:ana", query, k=3))[0].path


async def test_a_synonym_turns_a_declined_question_into_an_answer(open_services, tmp_path):
    desk = "# Desks\n\n## Booking\n\nBook a hot desk in the Spaces app.\n\n## Cost\n\n"
    desk += "A hot desk costs your team 12 EUR a day.\n"
    services = open_services(WIKI | LEAVE | {"desks.md": desk})
    questions = ["How much PTO do I get?", "How do I book a Perch?"]
    assert "answered" not in [(await ask(services, each)).status for each in questions]

    synonyms = [["PTO", "annual leave"], ["perch", "hot desk"], ["WFH", "remote work"]]
    write_config(tmp_path, search={"synonyms": synonyms})
    leave, desk = [await ask(services, each) for each in questions]
    assert leave.status == desk.status == "answered"
    assert "28 days" in leave.answer and "Spaces app" in desk.answer
    assert "12 EUR" in (await ask(services, "what does it cost?", desk.session_id)).answer
    assert await first_page(services, "pto") == "leave.md"
    for unanswered in ("Is unused PTO paid out when I resign?", "How many WFH days do I get?"):
        assert (await ask(services, unanswered)).status != "answered"


async def test_where_the_wiki_uses_both_synonyms_each_finds_the_other(open_services):
    requests = {"requests.md": "# Workday\n\nTo request PTO, file the green form in Workday.\n"}
    synonyms = [["PTO", "annual leave"]]
    services = open_services(WIKI | LEAVE | requests, search={"synonyms": synonyms})
    days = await ask(services, "How many days of PTO do I get?")
    how = await ask(services, "How do I request annual leave?")
    assert days.status == how.status == "answered"
    assert (days.sources[0].path, how.sources[0].path) == ("leave.md", "requests.md")


@pytest.mark.parametrize("steering", [{"demote": ["archive/"]}, {"prefer": ["travel.md"]}])
async def test_the_favoured_page_answers_and_the_rest_still_can(open_services, tmp_path, steering):
    services = open_services(WIKI | RIVALS)
    assert (await ask(services, BERLIN)).sources[0].path == "archive/hotels.md"
    write_config(tmp_path, sources=[SOURCE | steering])
    answer = await ask(services, BERLIN)
    assert answer.status == "answered" and "140" in answer.answer and "90" not in answer.answer
    assert await first_page(services, BERLIN) == "travel.md"
    fax = await ask(services, "What is the fax number?")
    assert fax.status == "answered" and fax.sources[0].path == "archive/fax.md"
    assert (await ask(services, UNKNOWN)).status == "abstained"


async def test_a_model_is_not_sent_a_demoted_rival(open_services, models):
    with FakeLlm(Say("In Berlin you may spend up to 140 EUR a night on a hotel [1].")) as llm:
        sources = [SOURCE | {"demote": ["archive/"]}]
        services = open_services(WIKI | RIVALS, sources=sources, llm=scripted(llm, models))
        assert (await ask(services, BERLIN)).mode == "generated"
    assert "140 EUR" in str(llm.requests[0]) and "90 EUR" not in str(llm.requests[0])


async def test_a_deprecated_page_is_demoted_labelled_and_dated(start_chat, tmp_path):
    notice = "\n\n> This page is deprecated.\n\n"
    pages = {path: text.replace("\n\n", notice) for path, text in RIVALS.items() if "/" in path}
    write_wiki(tmp_path / "wiki", pages)
    os.utime(tmp_path / "wiki/archive/fax.md", (1.6e9, 1.6e9))
    chat = await start_chat(WIKI | {"travel.md": RIVALS["travel.md"]})
    hotel = await chat.say(BERLIN)
    assert "140" in hotel and "90 EUR" not in hotel and "deprecated" not in hotel
    fax = await chat.say("What is the fax number?")
    assert "555 0199" in fax and "· **deprecated** · updated 2020-09-13" in fax
    assert "“Fax” says that it is deprecated" in fax


async def test_the_teams_advice_and_the_need_for_a_restart(start_chat, tmp_path):
    chat = await start_chat()
    live = {"messages": {"no_answer": "Ask in #help {now}."}, "search": {"min_confidence": 0.6}}
    write_config(tmp_path, llm={"instructions": "Be brief."}, **live)
    assert "cover this.\n\nAsk in #help {now}." in await chat.say(UNKNOWN)
    assert "#help" not in await chat.say(BERLIN)
    assert (await chat.say(f"{BERLIN} {UNKNOWN}")).count("#help") == 1
    assert "restart" not in await chat.command("status")

    write_config(tmp_path, models={"effort": "fast"}, server={"port": 1})
    (tmp_path / ".env").write_text("SOME_TOKEN=secret\n")
    assert "after a restart: server.port, models.effort, .env" in await chat.command("status")
    (tmp_path / ".env").unlink()
    write_config(tmp_path)
    assert "restart" not in await chat.command("status")


@pytest.mark.parametrize(
    ("synonyms", "cause"),
    [
        (["PTO", "annual leave"], "brackets of its own"),
        ([["PTO", "pto"]], "two different phrases"),
        ([["PTO", "?"]], "needs a word"),
    ],
)
def test_wrong_synonyms_are_explained(tmp_path, synonyms, cause):
    with pytest.raises(ConfigError, match=f"search.synonyms.*{cause}"):
        load_config(write_config(tmp_path, search={"synonyms": synonyms}))
