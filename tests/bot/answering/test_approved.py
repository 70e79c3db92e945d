import pytest

from rag.indexing.indexer import Run
from tests.bot.replies import NEVER_SURE
from tests.support import WIKI, write_wiki

BERLIN = "What is the hotel allowance in Berlin?"
ADMIN = {"user": "Admin"}


@pytest.fixture
async def chat(start_chat):
    return await start_chat(admins=["slack:Admin"])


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
    await chat.press(confirm, "Send to the editors", **direct)
    listed = await chat.command("approved", **ADMIN)
    assert "parking gate" in listed and "manager" not in listed


async def test_hiding_reaches_an_offer_and_approving_does_not_bring_it_back(chat):
    await chat.say(BERLIN, thread="t")
    await chat.say("approve", thread="t", **ADMIN)
    assert "retracted 2" in await chat.command("hide travel.md", **ADMIN)
    await chat.say("approve", thread="t", **ADMIN)
    assert "140" not in " ".join(chat.texts())


async def test_approving_twice_makes_one_answer(chat):
    for thread, street in (("a", "Oak"), ("b", "Ash")):
        await chat.say("Where is the parking gate?", thread=thread)
        for _ in range(2):
            [offer] = await chat.send(f"correction: On {street} Street.", thread=thread)
        for _ in range(2):
            await chat.press(offer, "Approve", **ADMIN)
    listed = await chat.command("approved", **ADMIN)
    assert listed.count("parking gate") == 1 and "Ash Street" in listed


async def test_editors_work_on_answers_and_get_the_gaps_of_their_pages(start_chat):
    pages = WIKI | {"travel.md": f"---\nowners: [slack:Eva, slack:U7]\n---\n{WIKI['travel.md']}"}
    config = {"admin_channel": "slack:OPS", "search": NEVER_SURE}
    chat, eva = await start_chat(pages, editors=["slack:Eva"], **config), {"user": "Eva"}
    await chat.say("Where is the parking gate?")
    await chat.say(BERLIN, thread="t")
    assert "for slack:Eva, slack:U7, who owns “Travel”" in await chat.command("gaps", **eva)
    assert "added to `editors`" in await chat.command("gaps")
    assert "added to `admins`" in await chat.command("pause", **eva)
    offered = await chat.command("help", **eva)
    assert "/wiki gaps" in offered and "/wiki pause" not in offered

    chat.bot.services.config.current.notices.weekly_digest = True
    await chat.bot.services.digest.send()
    await chat.settle()
    [(to, digest)] = [each for each in chat.messages.values() if each[0].reach == "direct"]
    assert to.user == "Eva" and BERLIN in digest.markdown and "parking" not in digest.markdown

    [offer] = await chat.send("approve", thread="t", **eva)
    await chat.press(offer, "Approve", **eva)
    assert "Approved by Eva" in await chat.say(BERLIN)


async def test_a_follow_up_is_approved_only_with_a_wording_that_stands_alone(chat):
    follow_up = "Who signs it off?"
    await chat.say(BERLIN, thread="t")
    await chat.say(follow_up, thread="t")
    [offer] = await chat.send("correction: The travel lead.", thread="t")
    assert BERLIN in offer.markdown and "Approve" not in [each.label for each in offer.buttons]
    accept = f"approved accept {(await chat.command('approved', **ADMIN)).split('`')[1]}"
    for wording in ("", follow_up):
        assert "Word a question" in await chat.command(f"{accept} {wording}", **ADMIN)
    await chat.command(f"{accept} Who signs off a hotel booking?", **ADMIN)
    assert "travel lead" in await chat.say("Who signs off a hotel booking?")
    assert "travel lead" not in await chat.say(follow_up)
    await chat.say(BERLIN, thread="again")
    assert "travel lead" in await chat.say(follow_up, thread="again")


async def test_an_answer_to_two_questions_is_served_for_both_together(chat):
    both = f"{BERLIN} Where is the parking gate?"
    await chat.say(both, thread="t")
    [offer] = await chat.send("approve", thread="t", **ADMIN)
    await chat.press(offer, "Approve", **ADMIN)
    assert "Approved by" in await chat.say(both)
    assert "Approved by" not in await chat.say(f"{BERLIN} Where is the parking garage?")


async def test_an_unanswered_new_topic_is_not_listed_as_a_follow_up(chat):
    await chat.say(BERLIN, thread="t")
    await chat.say("Does the company offer a gym membership?", thread="t")
    listed = await chat.command("gaps", **ADMIN)
    assert "gym" in listed and "Berlin" not in listed


async def correct(chat, question, text):
    await chat.say(question, thread=question)
    [offer] = await chat.send(f"correction: {text}", thread=question)
    await chat.press(offer, "Approve", **ADMIN)


async def test_an_approved_answer_is_served_again_and_in_mid_conversation(chat):
    gym, direct = "do we get a gym membership", {"channel": "D1", "reach": "direct"}
    await correct(chat, gym, "At Urban Fit.")
    for question in ("Is there a gym membership?", gym):
        assert "Urban Fit" in await chat.say(question, **direct)
    again = await chat.say(gym, channel="D2", reach="direct")
    assert "Urban Fit" in again and "follow-up" not in again


async def test_an_approved_answer_gives_way_to_a_sure_answer_in_context(chat):
    vague = "What is the allowance in Lisbon?"
    await correct(chat, vague, "Meals are paid up to 30 EUR.")
    await chat.say(BERLIN, thread="t")
    assert "115 EUR" in await chat.say(vague, thread="t")
