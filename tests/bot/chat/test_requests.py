"""Messages that are not one plain question, through the whole bot."""

import pytest

from bot.chat.threads import looks_like_question
from storage.conversations import turns
from tests.agent.wiki import citing
from tests.fakes.llm import FakeLlm, prompt_of
from tests.support import WIKI

BERLIN = "What is the hotel allowance in Berlin?"
DIRECT = {"channel": "D1", "reach": "direct"}
THREAD = {"thread": "t"}
ALERTS = """# Alerts

## QueueDepthTooHigh

The mail queue holds more than 10000 jobs. Add two workers with `make scale-mail`.

## DiskAlmostFull

Delete the old journals from /var/log.
"""


def votes_down(chat):
    return [turn.question for turn in turns.unsatisfied(chat.bot.services.database, 0, 10)]


async def test_tell_me_more_goes_on_and_never_repeats(start_chat):
    chat = await start_chat()
    assert "haven't answered anything" in await chat.say("tell me more", **DIRECT)
    assert "115 EUR" in await chat.say(BERLIN, **THREAD)
    more = await chat.say("tell me more", addressed=False, **THREAD)
    assert "travel desk" in more and "travel#flights" in more and "EUR" not in more
    for _ in range(2):
        assert await chat.say("anything else?", **THREAD) == "That's all that the page says."
    assert votes_down(chat) == []


async def test_a_rejected_answer_is_voted_down_and_not_repeated(start_chat):
    rates = "# Old rates\n\n## Berlin hotels\n\nA room in Berlin may cost up to 99 EUR in winter.\n"
    pages = {**WIKI, "rates.md": rates, "copy.md": WIKI["travel.md"]}
    chat = await start_chat(pages, helpers=["slack:S9"])
    assert "140 EUR" in await chat.say(BERLIN, **THREAD)
    [retry] = await chat.send("that's wrong", addressed=False, **THREAD)
    assert "99 EUR" in retry.markdown and "140 EUR" not in retry.markdown
    assert "not sure" in retry.markdown and "Ask a person" in [b.label for b in retry.buttons]
    again = await chat.say("not what I asked", **THREAD)
    assert "99 EUR" not in again and "140 EUR" not in again and "ask a person" in again
    assert votes_down(chat) == [BERLIN]


async def test_only_the_asker_steers_without_a_mention(start_chat):
    chat = await start_chat(helpers=["slack:S9"], channels={"slack:C1": {"mode": "help"}})
    await chat.say(BERLIN, **THREAD)
    assert await chat.say("can I talk to someone?", user="U2", addressed=False, **THREAD) == ""
    assert await chat.say("can I talk to someone?", addressed=False) == ""
    assert await chat.say("that's wrong", addressed=False) == ""


async def test_a_correction_asks_the_question_again(start_chat):
    chat = await start_chat()
    await chat.say(BERLIN, **THREAD)
    assert "**The hotel allowance in Lisbon" in await chat.say("sorry, I meant Lisbon", **THREAD)
    assert "not sure" in await chat.say("oops, I meant Madrid", **THREAD)
    [gap] = turns.unsatisfied(chat.bot.services.database, 0, 10)
    assert gap.query == "What is the hotel allowance in Madrid?"


async def test_asking_for_a_person_calls_the_helpers_once(start_chat):
    chat = await start_chat(channels={"slack:C1": {"helpers": ["slack:S9"]}})
    replies = [*await chat.send("can I talk to someone?", **THREAD)]
    replies += await chat.send("I need a human", **THREAD)
    assert [reply.notify for reply in replies] == [("S9",), ()]
    assert "nobody to call" in await chat.say("can I talk to someone?", channel="C2")
    assert "nobody to call" in await chat.say("can I talk to someone?", **DIRECT)


@pytest.mark.parametrize("consent", ["yes", "button", "no"])
async def test_a_private_question_reaches_helpers_only_as_shown_and_agreed(start_chat, consent):
    chat = await start_chat(helpers=["slack:S9"])
    chat.groups["S9"] = ["U7", "U8", "U1"]
    await chat.say("Where is the parking gate?", **DIRECT)
    await chat.say("Is there a counsellor for staff who are getting divorced?", **DIRECT)
    [preview] = await chat.send("can I talk to someone?", **DIRECT)
    assert "getting divorced" in preview.markdown and "parking" not in preview.markdown

    def passed_on():
        return {a.user: r.markdown for a, r in chat.messages.values() if a.user != "U1"}

    assert passed_on() == {}
    if consent == "button":
        await chat.press(preview, "Send it", **DIRECT)
        await chat.press(preview, "Send it", **DIRECT)
    else:
        await chat.say(consent, **DIRECT)
    await chat.say("yes", **DIRECT)  # the offer has passed
    await chat.press(preview, "Send it", user="U2", **DIRECT)
    sent = {user: text for user, text in passed_on().items() if user != "U2"}
    assert sorted(sent) == ([] if consent == "no" else ["U7", "U8"])
    assert sum("agreed" not in t and "would like to hear" in t for t in chat.texts()) == 1 + len(
        sent
    )
    assert all(line in preview.markdown for text in sent.values() for line in text.splitlines())


async def test_each_of_two_questions_is_answered_or_declined(start_chat):
    chat = await start_chat()
    both = await chat.say("where is the parking gate, and how many vacation days do I get?")
    assert both.index("parking gate”") < both.index("Elm Street") < both.index("28 days")
    one = await chat.say("Where is the parking gate? Also, which zoo keeps the oldest giraffe?")
    assert "Elm Street" in one and one.endswith(
        "giraffe?”**\n\nThe wiki doesn't seem to cover this."
    )
    same = await chat.say("Where is the parking gate? What opens it?")
    assert same.count("Elm Street") == 1


async def test_outlines_and_lists_of_pages(start_chat):
    chat = await start_chat()
    outline = await chat.say("summarise the travel page", **THREAD)
    assert "[Flights](<https://wiki.example.com/travel#flights>): Book flights" in outline
    assert "115 EUR" in await chat.say("what about Lisbon?", **THREAD)
    assert await chat.say("summarise this page", **THREAD) == outline
    pages = await chat.say("which pages cover the VPN?")
    assert "https://wiki.example.com/vpn" in pages and "travel" not in pages
    assert "doesn't seem to cover" in await chat.say("link me the doc on giraffes")
    assert "doesn't seem to cover" in await chat.say("summarise the giraffe page")


async def test_a_model_summarises_the_whole_page_and_the_outline_is_the_fallback(start_chat):
    summary = citing("Book flights through the travel desk at least two weeks ahead. {{two weeks}}")
    with FakeLlm(summary, "Trips are free. [1]") as llm:
        chat = await start_chat(llm={"base_url": llm.url, "model": "scripted"})
        assert (await chat.say("summarise the travel page")).startswith("Book flights")
        assert "140 EUR" in prompt_of(llm.requests[0]) and "Elm" not in prompt_of(llm.requests[0])
        assert "[Hotels]" in await chat.say("summarise the travel page")


async def test_a_link_picks_the_page_if_the_audience_may_see_it(start_chat, tmp_path):
    from tests.support import write_wiki

    write_wiki(
        tmp_path / "board", {"leave.md": "# Board leave\n\nDirectors get 45 vacation days.\n"}
    )
    board = {"name": "board", "path": "board", "url": "https://wiki.example.com/board/"}
    sources = [
        {"name": "wiki", "path": "wiki", "url": "https://wiki.example.com/"},
        {**board, "visible_to": {"users": ["slack:U1"]}},
    ]
    chat = await start_chat(sources=sources)
    question = "how many vacation days? https://wiki.example.com/board/leave"
    inside = await chat.say(question, **DIRECT)
    assert "45 vacation days" in inside and "28 days" not in inside
    outside = await chat.say(question)
    assert "45" not in outside and "haven't opened your link" in outside
    assert outside == await chat.say(question.replace("board/leave", "board/nothing"))


async def test_the_question_is_found_in_its_background(start_chat):
    chat = await start_chat()
    story = (
        "Hi everyone, sorry if this is obvious! I flew in from Lisbon last week and stayed in a "
        "hotel in Berlin, which was lovely. Now I have rented a car for the rest of the month. "
        "Where is the parking gate? Thanks in advance"
    )
    answer = await chat.say(story)
    assert "Elm Street" in answer and "EUR" not in answer and "not sure" not in answer


async def test_a_pasted_alert_finds_its_runbook(start_chat):
    chat = await start_chat({**WIKI, "alerts.md": ALERTS})
    alert = (
        "[FIRING:1] QueueDepthTooHigh prod-eu\nstarted 2026-03-01T10:22:31Z\n"
        "value=18234 instance=10.2.3.4:9100\nhttps://grafana.example.org/d/91ac3f"
    )
    for text in (alert, f"just got paged with this, any ideas?\n```\n{alert}\n```"):
        answer = await chat.say(text)
        assert "scale-mail" in answer and "not sure" not in answer and "journals" not in answer


@pytest.mark.parametrize("call", ["", "^", "can you answer this?"])
async def test_a_bare_mention_answers_the_message_above(start_chat, call):
    chat = await start_chat()
    await chat.say("Morning! Where is the parking gate?", user="U2", addressed=False, **THREAD)
    await chat.say("same question", user="U3", addressed=False, **THREAD)
    assert "Elm Street" in await chat.say(call, **THREAD)


async def test_forwarded_text_is_never_a_request(start_chat):
    chat = await start_chat(helpers=["slack:U7"])
    assert "Elm Street" in await chat.say("", context=("Where is the parking gate?",), **DIRECT)
    for text in ("Remember that I work in the Lisbon office", "can I talk to someone?", "yes"):
        await chat.say("", context=(text,), **DIRECT)
    assert "no facts" in await chat.command("memory")
    assert all(address.user == "U1" for address, _ in chat.messages.values())


@pytest.mark.parametrize(
    "plea", ["My manager is bullying me", "I am a victim of harassment", "I live in constant fear"]
)
async def test_a_plea_is_searched_and_not_kept(start_chat, plea):
    conduct = "# Harassment\n\nIf you are bullied, harassed or afraid, write to the ombudsperson.\n"
    chat = await start_chat({**WIKI, "conduct.md": conduct})
    answer = await chat.say(plea, **DIRECT)
    assert "wiki.example.com/conduct" in answer and "remember" not in answer
    assert "no facts" in await chat.command("memory")


async def test_a_fact_is_kept_on_consent_replaced_visibly_and_deleted_singly(start_chat):
    chat = await start_chat()
    assert "Shall I remember" in await chat.say("I work in the Berlin office", **DIRECT)
    assert "no facts" in await chat.command("memory")
    assert "I'll remember" in await chat.say("yes", **DIRECT)
    [offer] = await chat.send("I moved to Lisbon", **DIRECT)
    [kept] = await chat.press(offer, "Remember it", **DIRECT)
    assert "replaces “I work in the Berlin office”" in kept.markdown
    await chat.say("remember that I park in bay 12", **DIRECT)
    assert "only in private" in await chat.say("remember that I have a dog")

    answer = await chat.say("What is my hotel allowance?", thread="later", **DIRECT)
    assert "**The hotel allowance in Lisbon" in answer and "told me: “I moved to Lisbon”" in answer
    assert "told me" not in await chat.say("How many vacation days do I get?", **DIRECT)

    [listed] = await chat.send("memory", kind="command", reach="ephemeral")
    assert "1. I park in bay 12\n2. I moved to Lisbon" in listed.markdown
    assert "no longer" in (await chat.press(listed, "Delete 2", user="U2"))[0].markdown
    await chat.press(listed, "Delete 2")
    assert chat.bot.services.memory.facts("slack:U1") == ["I park in bay 12"]
    assert "deleted" in await chat.say("forget that I park in bay 12", **DIRECT)
    assert "no facts" in await chat.command("memory")


async def test_the_api_holds_the_same_conversation(open_services):
    direct, user = open_services().direct, "token:ann"
    first = await direct.ask(user, f"Hi! {BERLIN}")
    more = await direct.ask(user, "go on", first.session_id)
    assert (more.status, [s.section for s in more.sources]) == ("answered", ["Flights"])
    wrong = await direct.ask(user, "that's wrong", first.session_id)
    assert wrong.status != "answered" and "EUR" not in wrong.answer


async def test_an_outline_keeps_openings_that_have_links_or_are_long(start_chat):
    page = (
        "# Expenses\n\n## Receipts\n\nSend them to [the portal](https://pay.example.com/in) "
        f"within a month.\n\n## Limits\n\nWe pay for {'paper, pens, ' * 40}and ink.\n"
    )
    chat = await start_chat({**WIKI, "expenses.md": page})
    outline = await chat.say("summarize the expenses page")
    assert "Send them to the portal within a month." in outline
    assert "We pay for paper" in outline and " …" in outline and "ink" not in outline
    assert "the portal" in await chat.say("which pages cover receipts?")


@pytest.mark.parametrize(
    ("text", "is_heard"),
    [
        ("ok and whats the wifi password", True),
        ("thanks, can i bring a dog", True),
        ("ok will do", False),
        ("thanks, did that", False),
    ],
)
def test_a_question_may_follow_a_few_words_and_lack_its_mark(text, is_heard):
    assert looks_like_question(text) == is_heard


async def test_a_fact_finds_the_heading_that_has_its_adjective(start_chat):
    page = (
        "# Holidays\n\n## Canadian staff\n\nThe office is closed on 11 public holidays.\n\n"
        "## Mexican staff\n\nThe office is closed on 8 public holidays.\n"
    )
    chat = await start_chat({**WIKI, "holidays.md": page})
    assert "no facts" in await chat.say("what do you remember about me?", **DIRECT)
    await chat.say("remember that I live in Canada", **DIRECT)
    assert "- I live in Canada" in await chat.say("what do you know about me", **DIRECT)
    assert "Canada" not in await chat.say("what do you know about me")
    answer = await chat.say("How many public holidays are there?", **DIRECT)
    assert "11 public holidays" in answer and "told me: “I live in Canada”" in answer


async def test_a_page_is_named_by_a_request_that_ends_politely(start_chat):
    chat = await start_chat(WIKI)
    assert "Each section of the page" in await chat.say("summarize the travel page for me pls")


async def test_a_listed_page_that_is_named_for_the_topic_shows_its_own_opening(start_chat):
    page = (
        "# Incident response\n\nThis plan says who does what in an outage.\n\n"
        "## Incident response roles\n\nAt this stage of incident response, one person leads.\n"
    )
    chat = await start_chat({**WIKI, "incidents.md": page})
    listed = await chat.say("link me the doc on incident response")
    assert "This plan says who does what" in listed and "At this stage" not in listed


async def test_a_section_without_a_figure_does_not_rival_one_that_gives_it(start_chat):
    page = (
        "# Training\n\n## Your training budget\n\nEach person has an annual training budget of "
        "$1,200.\n\n## Checking your training budget\n\nYou can see how much of your annual "
        "training budget remains by running a report in the finance portal.\n"
    )
    chat = await start_chat({**WIKI, "training.md": page})
    answer = await chat.say("how much is the training budget")
    assert "$1,200" in answer and "More than one section" not in answer
