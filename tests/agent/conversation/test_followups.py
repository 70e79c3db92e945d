import pytest

from agent.conversation.followups import standalone_query
from agent.question import Question, Turn

HOTEL = "What is the hotel allowance in Berlin?"
WORKPLACE = "I work in the Berlin office"


def converse(view, *messages, **context):
    history = []
    for message in messages:
        query = standalone_query(Question(message, history=tuple(history), **context), view)
        cited = [(hit.source, hit.info.path) for hit in view.search(query, k=1, rerank=False)]
        history.append(Turn(message, query, "An answer [1]", tuple(cited)))
    return query


@pytest.mark.parametrize(
    ("messages", "query"),
    [
        ([HOTEL, "And for Lisbon?"], "What is the hotel allowance in Lisbon?"),
        (
            [HOTEL, "thanks", "and lisbon?", "what about Rome"],
            "What is the hotel allowance in Rome?",
        ),
        (["What does ERR_4012 mean?", "and ERR_4290?"], "What does ERR_4290 mean?"),
        (["How do I set up the VPN?", "on linux?"], "How do I set up the VPN on linux?"),
        (
            ["How long is parental leave?", "Can I split it?", "is it paid?"],
            "is parental leave paid?",
        ),
        (["When is the deploy freeze?", "any exceptions?"], "any exceptions deploy freeze?"),
        (["门禁卡丢了怎么办？", "要多少钱？"], "门禁卡丢 要多少钱？"),
    ],
)
def test_a_follow_up_keeps_the_topic(example, messages, query):
    assert converse(example, *messages) == query


@pytest.mark.parametrize(
    "message",
    [
        "When is payday?",
        "wifi password?",
        "And how do I set up the VPN?",
        "what about the VPN?",
        "is it ok to use my own laptop?",
        "my laptop was stolen, who do I report it to?",
        "Who runs IT?",
        "门禁卡丢了怎么办？",
    ],
)
def test_a_new_topic_stays_as_it_is(example, message):
    assert converse(example, HOTEL, message) == message


def test_a_thread_gives_the_topic_only_to_a_question_without_one(example):
    thread = ("The staging VPN keeps dropping.", "same here")
    assert converse(example, "is there a page on this?", thread=thread) == thread[0]
    assert converse(example, "When is payday?", thread=thread) == "When is payday?"


@pytest.mark.parametrize(
    ("message", "is_personal"),
    [
        ("where can I park?", True),
        ("can I bring my dog to the office?", True),
        ("is there parking in lisbon?", False),
        ("When is payday?", False),
    ],
)
def test_a_memory_fills_in_only_what_the_answer_depends_on(example, message, is_personal):
    assert ("Berlin" in converse(example, message, memories=(WORKPLACE,))) == is_personal
