"""Reading a message. These are regression tests: docs/benchmarks.md has the measured figures."""

import pytest

from agent.conversation.examples import Examples
from agent.conversation.message import read_message
from agent.message import Linked
from bot.i18n.examples import example_messages


@pytest.fixture
def read(example):
    return lambda text: read_message(text, example_messages(), example)


@pytest.mark.parametrize(
    ("kind", "messages"),
    [
        ("greeting", ["Hi there!", "good morning team", "你好", "在吗？", "hey, how are you?"]),
        ("thanks", ["Thank you so much", "👍", "好的，谢谢啦", "that’s great :tada:", "Merci !"]),
        ("agree", ["yes please", "ok, got it :+1:", "好"]),
        ("about", ["hi, what can you do?", "Who are you", "help", "你是谁？"]),
        ("more", ["tell me more", "Go on", "anything else?", "ok thanks, tell me more", "还有吗"]),
        (
            "wrong",
            ["that's wrong", "not what I asked", "hmm no, thats not right", "👎", "答非所问"],
        ),
        ("person", ["can I talk to someone?", "useless. can i speak to a human", "转人工"]),
        ("above", ["", "?", "^^", "can you answer this?", "any ideas?"]),
        ("question", ["thanks, and for Lisbon?", "help desk", "history", "TA?", "OKR", "和"]),
        ("question", ["morning standup time", "who can I talk to about my visa?", "and 3?"]),
        ("question", ["My manager is bullying me", "my payslip is wrong", "can I get more leave?"]),
        ("question", ["I meant to file my claim last month, is it too late?", "where is the gate"]),
        ("question", ["remember when is payday?", "how do I write an incident summary?"]),
    ],
)
def test_kinds_of_message(read, kind, messages):
    assert {text: read(text).kind for text in messages} == dict.fromkeys(messages, kind)


@pytest.mark.parametrize(
    ("text", "kind", "subject"),
    [
        ("sorry, I meant Lisbon", "meant", "Lisbon"),
        ("That's wrong, I meant Lisbon", "meant", "Lisbon"),
        ("不好意思，我是说上海", "meant", "上海"),
        ("summarise the travel page", "outline", "travel"),
        ("summarise this page", "outline", ""),
        ("hi! Which pages cover parental leave?", "pages", "parental leave"),
        ("link me the doc on VPN setup", "pages", "VPN setup"),
        ("Remember that I work in the Berlin office.", "remember", "I work in the Berlin office"),
        ("that's wrong, the limit changed in May", "wrong", "the limit changed in May"),
    ],
)
def test_the_subject_of_a_request(read, text, kind, subject):
    assert (read(text).kind, read(text).text) == (kind, subject)


def test_a_new_wording_is_a_line_of_data(example):
    before = Examples.parse(["[more]\ngo on\n[question]\nwhat is *"])
    after = Examples.parse(["[more]\ngo on\nspill the beans\n[question]\nwhat is *"])
    kinds = [read_message("Spill the beans!", each, example).kind for each in (before, after)]
    assert kinds == ["question", "more"]


def test_words_that_are_listed_as_alike_count_as_one(example):
    plain = "[pages]\nfind the page on *\n[question]\nfind the way to *"
    before, after = (Examples.parse([plain + more]) for more in ("", "\n[alike]\npage scroll"))
    text = "find the scrolls on travel"
    overlaps = [max(match.overlap for match in each.matches(text)) for each in (before, after)]
    assert overlaps[0] < overlaps[1] == 1


@pytest.mark.parametrize(
    ("text", "questions"),
    [
        ("Hi all! Sorry to bother you, where is the gate? Thanks!", ["where is the gate?"]),
        ("hey quick question whats the wifi password pls", ["whats the wifi password"]),
        ("你好，请问怎么报销？谢谢", ["怎么报销？"]),
        ("is it taxed? and when does it show up", ["is it taxed?", "when does it show up"]),
        ("2 things: who approves it, and can I split it?", ["who approves it", "can I split it?"]),
        ("1. where is the gate?\n2. when is payday?", ["where is the gate?", "when is payday?"]),
        ("年假有几天？另外报销找谁？", ["年假有几天？", "报销找谁？"]),
        ("how and when do I claim?", ["how and when do I claim?"]),
        ("what if it breaks and does not boot?", ["what if it breaks and does not boot?"]),
        ("I'm part time. do I still qualify?", ["I'm part time. do I still qualify?"]),
        ("where is the hi-res logo?", ["where is the hi-res logo?"]),
    ],
)
def test_the_questions_in_a_message(read, text, questions):
    assert list(read(text).questions) == questions


def test_background_is_kept_apart_from_the_question(read):
    story = "I am going to a conference next month. My colleague said that she stayed by the river."
    message = read(f"Hello! {story} What is the hotel allowance? Any ideas?")
    assert message.questions == ("What is the hotel allowance?",)
    assert message.background.split() == story.split()


@pytest.mark.parametrize(
    "link",
    [
        "https://wiki.example.com/it/vpn",
        "<https://WIKI.example.com/it/vpn/?from=slack>",
        "[the VPN page](https://wiki.example.com/it/vpn.html)",
        "(https://wiki.example.com/it/vpn#no-such-section)",
    ],
)
def test_a_link_names_its_page_however_it_is_written(read, link):
    message = read(f"{link} which port does it use?")
    assert message.page == Linked("wiki", "it/vpn.md", None)
    assert message.questions == ("which port does it use?",)
    assert read(link).kind == "outline"


@pytest.mark.parametrize(
    "link", ["https://example.org/it/vpn", "https://wiki.example.com/it", "http://[x"]
)
def test_another_link_names_none(read, link):
    assert read(f"which port? {link}").page is None


def test_a_message_that_is_nearly_a_request_is_searched_with_doubt(read):
    # Which of these fall just short of being recognised changes with each fit.
    openings = ("could I go over", "may I raise", "I'd like to take", "help me bring", "let me run")
    endings = ("with a real person", "to somebody", "by a colleague", "past a human being")
    near = [read(f"{opening} this {ending}") for opening in openings for ending in endings]
    assert any(message.kind == "question" and message.doubt >= 0.4 for message in near)
    assert read("Who can I talk to about my payslip?").doubt == 0
