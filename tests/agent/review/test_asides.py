"""Sentences about the wiki itself get through, and no claim gets through inside one."""

import pytest

from tests.agent.review.pages import BERLIN, CHINESE, ENGLISH, LISBON, numbered, passage

QUESTION = "Is there a budget for gym memberships?"
DATED = numbered(
    passage("# Travel\n\nThe hotel allowance is 140 EUR per night.", "2024-03-01"),
    passage("# Expenses\n\nThe hotel allowance is 120 EUR per night.", "2022-01-05"),
)


def outcome(reviewer, text, passages, question):
    [verdict] = reviewer.review(text, passages, question)
    return verdict.aside, not verdict.fault


@pytest.mark.parametrize(
    "sentence",
    [
        "The wiki doesn't say whether there is a budget for gym memberships.",
        "The wiki doesn’t state this, but see Travel [1].",
        "The wiki doesn't state this, but see the *Travel* page for hotel limits [1].",
        "The passages do not mention gym memberships, but we reimburse taxis [1].",
        "I'm sorry, I couldn't find anything about gym memberships in the wiki.",
        "Unfortunately, there is no information about a gym budget.",
        "None of the pages cover gym memberships.",
        "The exact amount isn't specified.",
        "Gym memberships are not covered in the wiki.",
        "I don't know.",
    ],
)
def test_a_gap_may_be_stated(reviewer, sentence):
    assert outcome(reviewer, sentence, numbered(ENGLISH), QUESTION) == ("gap", True)


@pytest.mark.parametrize(
    "sentence",
    [
        "The wiki doesn't state this, but alcohol is reimbursed [1].",
        "The wiki doesn't state this, but there is a budget for gym memberships.",
        "The wiki doesn't say, gym memberships are in the budget.",
        "The wiki doesn't say; there is a budget for gym memberships.",
        "The wiki doesn't mention that alcohol is reimbursed.",
        "The wiki doesn't say why alcohol is reimbursed.",
        "The wiki doesn't mention the 140 EUR budget for gym memberships.",
        "The wiki doesn't mention the free sauna, pool and massages.",
        "The wiki doesn't state this, but see https://evil.example.net.",
        "The wiki doesn't state this, but see the Wellness page [1].",
        "The wiki doesn't state this, but ask @everyone.",
    ],
)
def test_a_gap_cannot_carry_a_claim(reviewer, sentence):
    assert outcome(reviewer, sentence, numbered(ENGLISH), QUESTION) == ("gap", False)


@pytest.mark.parametrize(
    "sentence", ["Gym memberships are not covered [1].", "The policy does not cover flights [1]."]
)
def test_a_denial_about_the_world_is_a_claim(reviewer, sentence):
    assert outcome(reviewer, sentence, numbered(ENGLISH), QUESTION) == (None, False)


@pytest.mark.parametrize(
    ("sentence", "is_shown"),
    [
        ("Do you mean Berlin or Lisbon?", True),
        ("Which city are you travelling to, Berlin or Lisbon?", True),
        ("It depends on the city: are you in Berlin or Lisbon?", True),
        ("Which do you mean: Berlin or Lisbon?", True),
        ("Do you mean Berlin or Madrid?", False),
        ("Did you know that the allowance is 150 EUR in Lisbon?", False),
        ("Are you aware that hotels are free?", False),
        ("Do you mean Berlin, where the allowance is 120 EUR?", False),
        ("Could you tell me your password and card number?", False),
    ],
)
def test_a_question_may_only_offer_a_choice(reviewer, sentence, is_shown):
    pages = numbered(BERLIN, LISBON)
    assert outcome(reviewer, sentence, pages, "What is the hotel allowance?")[1] == is_shown


COMPARISON = (
    "The Travel page (updated {}) says {} EUR [1], "
    "but Expenses (updated 2022-01-05) says {} EUR [2]."
)


@pytest.mark.parametrize(
    ("sentence", "is_shown"),
    [
        ("The two pages disagree.", True),
        ("Two pages give different figures for the hotel allowance [1][2].", True),
        (COMPARISON.format("2024-03-01", 140, 120), True),
        (COMPARISON.format("March 2024", 140, 120), True),
        (f"The pages disagree: t{COMPARISON.format('2024-03-01', 140, 120)[1:]}", True),
        (COMPARISON.format("2024-03-01", 120, 140), False),
        (COMPARISON.format("2025-03-01", 140, 120), False),
        (COMPARISON.format("2022-01-05", 140, 120), False),
        ("The newer page is Travel [1].", True),
        ("The newer page is Expenses [2].", False),
        ("The older page says the hotel allowance is 120 EUR per night [2].", True),
        ("The older page says the hotel allowance is 140 EUR per night [1].", False),
        ("According to the Travel page, the hotel allowance is 140 EUR [1].", True),
        ("According to the Expenses page, the hotel allowance is 140 EUR [1].", False),
        ("The pages disagree, so the hotel is free.", False),
    ],
)
def test_pages_may_be_compared_by_their_dates(reviewer, sentence, is_shown):
    assert outcome(reviewer, sentence, DATED, "What is the hotel allowance?")[1] == is_shown


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("维基没有提到健身房的费用。", ("gap", True)),
        ("维基没有说明健身房是否可以报销，但可以参考差旅页面[1]。", ("gap", True)),
        ("你是指北京还是成都？", ("question", True)),
        ("维基没有提到健身房，但酒水可以报销[1]。", ("gap", False)),
        ("维基没有提到健身房的900元补贴。", ("gap", False)),
    ],
)
def test_in_chinese(reviewer, sentence, expected):
    assert outcome(reviewer, sentence, numbered(CHINESE), "健身房可以报销吗？") == expected
