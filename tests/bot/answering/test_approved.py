from pathlib import Path

import pytest

from agent.settings import LlmSettings
from bot.answering.same_question import same_question
from rag.indexing.indexer import Run
from rag.search.audience import Audience
from tests.support import WIKI, write_wiki

BERLIN = "What is the hotel allowance in Berlin?"
ADMIN = {"user": "Admin"}


@pytest.fixture(scope="session", autouse=True)
def entailment(models):
    return models.classifier(LlmSettings().review_model)


@pytest.fixture
async def chat(start_chat):
    return await start_chat(admins=["slack:Admin"])


def test_other_words_match_and_other_questions_never(open_services, entailment):
    view = open_services().library.view(Audience(frozenset(["wiki"])))
    lines = Path(__file__).with_name("question_pairs.txt").read_text("utf-8").splitlines()[1:]
    matched = [line for line in lines if same_question(*line[2:].split(" | "), view, entailment)]
    assert [line for line in matched if line.startswith("!")] == []
    assert len(matched) >= 0.6 * sum(line.startswith("=") for line in lines)


async def test_an_approved_answer_comes_first_until_its_page_changes(chat, tmp_path):
    await chat.say(BERLIN, thread="t")
    assert "Only admins" in await chat.say("approve", thread="t")
    [offer] = await chat.send("approve", thread="t", **ADMIN)
    [refused] = await chat.press(offer, "Approve")
    assert "Only admins" in refused.markdown and "Approved by" not in await chat.say(BERLIN)
    await chat.press(offer, "Approve", **ADMIN)
    again = await chat.say("How much can I spend on a hotel in Berlin?")
    assert "140 EUR" in again and "Approved by Admin on 20" in again
    assert "Approved by" not in await chat.say("What is the hotel allowance in Lisbon?")

    write_wiki(tmp_path / "wiki", {"travel.md": WIKI["travel.md"].replace("140", "160")})
    chat.bot.services.indexer().index(Run())
    after = await chat.say(BERLIN)
    assert "160 EUR" in after and "Approved by" not in after
    listed = await chat.command("approved", **ADMIN)
    assert "suspended" in listed
    name = listed.split("`")[1]
    assert "no longer says" in await chat.command(f"approved accept {name}", **ADMIN)
    await chat.command(f"approved remove {name}", **ADMIN)
    assert "No answers" in await chat.command("approved", **ADMIN)


async def test_a_colleagues_reply_can_be_approved_and_closes_the_gap(chat):
    await chat.say("Are dogs allowed in the office?", user="U3")
    await chat.say("Can I bring my dog to the office?", thread="t")
    await chat.say("Dogs are welcome on Fridays [1].", thread="t", user="U2", addressed=False)
    [offer] = await chat.send("approve", thread="t", **ADMIN)
    await chat.press(offer, "Approve", **ADMIN)
    assert r"on Fridays \[1\]" in await chat.say("can i bring dogs to the office")
    assert "Fridays" not in await chat.say("Can I bring my cat to the office?")
    assert "dog" not in await chat.command("gaps", **ADMIN)


async def test_a_correction_counts_only_once_approved(chat):
    await chat.say("Where is the parking gate?", thread="t")
    [offer] = await chat.send("correction: It moved to Oak Street.", thread="t")
    assert "Oak" not in await chat.say("Where is the parking gate?")
    await chat.press(offer, "Approve", **ADMIN)
    assert "Oak Street" in await chat.say("Where is the parking gate?")


async def test_words_from_a_restricted_channel_stay_with_its_audience(start_chat, tmp_path):
    write_wiki(tmp_path / "hr", {"pay.md": "# Pay\n\nSalaries are reviewed in March.\n"})
    hr = {"name": "hr", "path": "hr", "visible_to": {"channels": ["slack:HR"]}}
    chat = await start_chat(sources=[{"name": "wiki", "path": "wiki"}, hr], admins=["slack:Admin"])
    there = {"channel": "HR", "thread": "t"}
    await chat.say("How big is the layoff?", **there)
    assert "layoff" not in await chat.command("gaps", **ADMIN)
    [offer] = await chat.send("correction: Twelve roles.", **there)
    await chat.press(offer, "Approve", **there, **ADMIN)
    assert "Twelve" in await chat.say("How big is the layoff?", channel="HR")
    assert "Twelve" not in await chat.say("How big is the layoff?")
    assert "Twelve" not in await chat.command("approved", **ADMIN)


async def test_a_private_correction_names_its_question_and_waits_for_a_yes(chat):
    direct = {"channel": "D1", "reach": "direct"}
    [answer] = await chat.send("Where is the parking gate?", **direct)
    await chat.say("How do I report my manager?", **direct)
    await chat.press(answer, "Not helpful", **direct)
    [confirm] = await chat.send("correction: Oak Street", **direct)
    assert "parking gate" in confirm.markdown
    assert "No answers" in await chat.command("approved", **ADMIN)
    await chat.press(confirm, "Send to the admins", **direct)
    listed = await chat.command("approved", **ADMIN)
    assert "parking gate" in listed and "manager" not in listed


async def test_hiding_reaches_an_offer_and_approving_does_not_bring_it_back(chat):
    await chat.say(BERLIN, thread="t")
    await chat.say("approve", thread="t", **ADMIN)
    assert "retracted 2" in await chat.command("hide travel.md", **ADMIN)
    await chat.say("approve", thread="t", **ADMIN)
    assert "140" not in " ".join(chat.texts())
