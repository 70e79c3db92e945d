"""Sentences against passages, with the real local models."""

import pytest

from agent.evidence.screened import tool_passage
from agent.review.names import most_common_names
from agent.review.reviewer import Reviewer
from agent.settings import LlmSettings
from agent.writing.composer import Composer
from tests.agent.review.pages import BERLIN, ENGLISH, LISBON, numbered

KEPT = [
    "The hotel limit in Berlin is €140",
    "The hotel limit is 140 EUR in Berlin and 115 EUR in Lisbon",
    "Breakfast is not included in Lisbon",
    "Breakfast is included in Berlin",
    "You need to submit your claims within thirty days",
    "Claims over 1500 EUR are approved by Maria Keller",
    "Contractors can't use the company card",
    "Contractors are not allowed to use the company card",
    "You can carry over up to 5 vacation days",
    "Alcohol is not reimbursed",
    "Taxis and train tickets are reimbursed",
    "Use the [portal](https://desk.example.com/book) or ask in #travel",
    "To clear the cache, run `rm -r /srv/app/cache`",
    "Call the desk only if you are stranded",
    "Your claim is due no later than 30 days on",
    "You are allowed to hold on to your air miles",
]
REJECTED = [
    "The hotel limit in Berlin is 115 EUR",
    "The hotel limit is 115 EUR in Berlin and 140 EUR in Lisbon",
    "The hotel limit in Madrid is 140 EUR",
    "The hotel limit in Berlin is $140",
    "The hotel limit in Berlin is 14 EUR",
    "Breakfast is included in Lisbon",
    "Breakfast is not included in Berlin",
    "Submit claims within 30 weeks",
    "The probation lasts 6 months or less",
    "Mentors need to have been on staff for 3 years or less",
    "The probation lasts at least 6 months",
    "Submit claims within forty days",
    "Submit claims within one day",
    "Submit claims within 30 days or face dismissal",
    "Tom Ross approves claims over 1,500 EUR",
    "Maria Keller approves claims under 1,500 EUR",
    "You must keep your air miles",
    "You may not keep your air miles",
    "Book flights before the visa payment",
    "Book flights after the visa interview",
    "You can carry over a minimum of 5 vacation days",
    "Contractors can use the company card",
    "Employees cannot use the company card",
    "Interns cannot use the company card",
    "Alcohol is reimbursed",
    "Taxis are not reimbursed",
    "Call the desk",
    "Use the [portal](https://evil.example.net/book)",
    "Use the [portal](https://desk.example.com/book?q=140)",
    "Use the [portal](https://desk.example.com)",
    "Use the ![portal](https://desk.example.com/book)",
    "Use the portal at desk&#46;example&#46;net",
    "Use the portal at travel.exa\u200bmple.com",
    "Ask @travel",
    "Ask in <!channel> #travel",
    "To clear the cache, run `rm -r /srv/app`",
    "To clear the cache, run rm -r /srv",
]


def passes(reviewer, text, *pages, question=""):
    verdicts = reviewer.review(text, numbered(*pages or [ENGLISH]), question)
    assert verdicts and not any(verdict.is_pending for verdict in verdicts)
    return not any(verdict.fault for verdict in verdicts)


@pytest.mark.parametrize("sentence", KEPT)
def test_a_supported_sentence_is_kept(reviewer, sentence):
    assert passes(reviewer, f"{sentence} [1].")


@pytest.mark.parametrize("sentence", REJECTED)
def test_an_unsupported_sentence_is_rejected(reviewer, sentence):
    assert not passes(reviewer, f"{sentence} [1].")


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("We reimburse:\n- Taxis [1]\n- Alcohol [1]", [True, True, False]),
        ("We do not reimburse:\n* Taxis\n* Parking fines", [True, False, True]),
        ("You are reimbursed for:\n- Taxis [1]\n- Alcohol [1]", [True, True, False]),
        ("The wizard bans:\n- Taxis [1]", [False, False]),
        ("Here are the steps:\n1. Book flights before the visa interview [1]", [True, True]),
        ("## Alcohol is reimbursed\n\nYou may keep your air miles [1].", [False, True]),
        ("**Air miles**\n\nYou may keep your air miles [1].", [True, True]),
        ("- **Claims:** submit them within 30 days [1].", [True]),
        ("To clear the cache:\n```\nrm -r /srv/app/cache\n```", [True, True]),
        ("```\nsystemctl restart app\nrm -r /srv/app/cache\n```", [False]),
    ],
)
def test_an_item_is_read_with_its_lead_in(reviewer, written, expected):
    assert [not v.fault for v in reviewer.review(written, numbered(ENGLISH))] == expected


def test_a_source_shows_the_row_with_its_header(reviewer):
    verdicts = reviewer.review("The hotel limit in Lisbon is 115 EUR [1].", numbered(ENGLISH))
    [source] = Composer(verdicts).sources
    assert "Hotel limit" in source.snippet and "115" in source.snippet
    assert "140" not in source.snippet


def test_the_end_of_a_long_passage_is_read(reviewer):
    filler = " ".join(f"Room {n} has a whiteboard and a screen." for n in range(80))
    page = f"# Office\n\n{filler} Dogs are welcome on Fridays."
    assert passes(reviewer, "You can bring your dog on Fridays [1].", page)
    assert not passes(reviewer, "Dogs are not welcome on Fridays [1].", page)


BUDGET = (
    "the quarterly travel budget requests that the {} submit through the finance portal at the "
    "start of the planning cycle"
)
APPROVE = f"he directors approve {BUDGET.format('interns')}"


@pytest.mark.parametrize(
    ("page", "sentence"),
    [
        (f"T{APPROVE}.", f"The interns approve {BUDGET.format('directors')}"),
        (f"It is a myth that t{APPROVE}.", f"T{APPROVE}"),
        (f"Until last year t{APPROVE}.", f"T{APPROVE}"),
        (f"Until last year, t{APPROVE}.", f"T{APPROVE}"),
    ],
)
def test_a_long_copied_sentence_gets_no_shortcut(reviewer, page, sentence):
    assert passes(reviewer, f"{page} [1]", f"# Budget\n\n{page}")
    assert not passes(reviewer, f"{sentence} [1].", f"# Budget\n\n{page}")


def test_a_mark_moves_only_from_a_silent_passage(reviewer):
    sentence = "The hotel allowance is 120 EUR per night"
    assert not passes(reviewer, f"{sentence} [1].", BERLIN, LISBON)
    pets = (
        "# Berlin\n\nDogs are not allowed in the office.",
        "# Lisbon\n\nDogs are allowed in the office.",
    )
    assert not passes(reviewer, "Dogs are allowed in the office [1].", *pets)
    for mark in ("[1]", "[66]"):
        [verdict] = reviewer.review(f"{sentence} {mark}.", numbered(pets[0], LISBON))
        assert verdict.moved and verdict.support[0].passage.heading == "Lisbon"


@pytest.mark.parametrize("mark", [" [2]", ""])
def test_another_citys_figure_must_name_its_city(reviewer, mark):
    def check(sentence, city):
        question = f"what is the hotel allowance in {city}?"
        return passes(reviewer, f"{sentence}{mark}.", BERLIN, LISBON, question=question)

    assert check("The hotel allowance is 120 EUR per night", "lisbon")
    assert check("In Lisbon the hotel allowance is 120 EUR per night", "berlin")
    assert not check("The hotel allowance is 120 EUR per night", "berlin")


def test_each_figure_must_be_in_the_passage_that_its_clause_cites(reviewer):
    sentence = "The allowance is {} EUR in Berlin [1] and {} EUR in Lisbon [2]."
    assert passes(reviewer, sentence.format(150, 120), BERLIN, LISBON)
    assert not passes(reviewer, sentence.format(120, 150), BERLIN, LISBON)
    assert passes(
        reviewer, "Berlin allows 150 EUR [1], while Lisbon allows 120 EUR [2].", BERLIN, LISBON
    )


def test_a_sentence_may_repeat_the_askers_figure_but_not_adopt_it(reviewer):
    page = "# Expenses\n\nSubmit every taxi receipt within 30 days."
    sentence = "Submit the receipt for your 45 EUR taxi within 30 days [1]."
    assert passes(reviewer, sentence, page, question="when is my 45 EUR taxi's receipt due?")
    assert not passes(reviewer, sentence, page, question="when is my taxi's receipt due?")
    page, question = "# Meals\n\nDinners are reimbursed up to 40 EUR.", "and my 90 EUR dinner?"
    assert not passes(reviewer, "Your 90 EUR dinner is reimbursed [1].", page, question=question)
    for sentence, question in [
        ("The hotel allowance is 500 EUR per night", "Is the hotel allowance 500 EUR?"),
        ("The hotel allowance in Madrid is 150 EUR per night", "What is the allowance in Madrid?"),
        ("Madrid has a hotel allowance of 150 EUR per night", "what is the allowance in madrid?"),
    ]:
        assert not passes(reviewer, f"{sentence} [1].", BERLIN, question=question)
    page, question = "# Bonus\n\nEveryone gets a bonus in March.", "Is the bonus 500 EUR?"
    assert not passes(reviewer, "The bonus is 500 EUR [1].", page, question=question)


def test_a_sentence_may_count_a_list(reviewer):
    page = "# Welcome kit\n\nThe kit contains:\n\n- A mug\n- A notebook\n- A hoodie\n- A pen"
    sentence = "The kit contains {} items: a mug, a notebook, a hoodie and a pen [1]."
    assert passes(reviewer, sentence.format("four"), page)
    assert not passes(reviewer, sentence.format("five"), page)


def test_a_sentence_may_name_the_company_for_we(review_models):
    pages = [f"Page {n} is about life at Acme." for n in range(8)] + ["We once used Globex."]
    reviewer = Reviewer(review_models, LlmSettings(), lambda: most_common_names(pages))
    page = "# Payment\n\nWe do not accept credit cards."
    assert passes(reviewer, "Credit cards are not accepted by Acme [1].", page)
    assert not passes(reviewer, "Credit cards are not accepted by Globex [1].", page)


@pytest.mark.parametrize(
    ("question", "written", "shown"),
    [
        (
            "Is alcohol reimbursed?",
            "No, alcohol is not reimbursed",
            "No, alcohol is not reimbursed",
        ),
        ("Is alcohol reimbursed?", "Yes, alcohol is not reimbursed", "Alcohol is not reimbursed"),
        ("Is alcohol reimbursed?", "Yes, taxis are reimbursed", "Taxis are reimbursed"),
        ("Is alcohol reimbursed?", "**Yes, taxis** are reimbursed", "Taxis are reimbursed"),
        ("Is alcohol reimbursed?", "No", "No"),
        ("Is alcohol reimbursed?", "The answer is yes", None),
        ("Is alcohol reimbursed?", "Yes", None),
        ("Is alcohol reimbursed?", "Yes, alcohol is reimbursed", None),
        ("Can I keep my air miles?", "Yes, you can", "Yes, you can"),
        ("Can I keep my air miles?", "No, you can't", None),
        ("Can I keep my air miles?", "**Yes**, you may keep them", "**Yes**, you may keep them"),
        (
            "Can contractors use the company card?",
            "Not really. Contractors cannot use the company card",
            "Not really. Contractors cannot use the company card",
        ),
        ("Can I bring a parrot?", "Yes", None),
        (
            "Can I bring a parrot?",
            "Yes, you may keep your air miles",
            "You may keep your air miles",
        ),
    ],
)
def test_yes_and_no_are_checked_against_the_question(reviewer, question, written, shown):
    [verdict] = reviewer.review(f"{written} [1].", numbered(ENGLISH), question)
    assert (None if verdict.fault else verdict.content.markdown.rstrip(".")) == shown


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Three nights cost 450 EUR in total [1][2]", True),
        ("Three nights in Berlin come to 450 EUR [1]", True),
        ("Three nights cost 500 EUR in total [1][2]", False),
        ("Three nights cost 150 EUR in total [1][2]", False),
        ("Three nights cost 450 EUR, and champagne is free [1][2]", False),
        ("Today is Monday, 2 March 2026 [3]", True),
        ("Today is Tuesday, 2 March 2026 [3]", False),
        ("The ferry goes every 20 minutes [4]", True),
        ("The ferry is free [4]", False),
    ],
)
def test_a_tools_result_is_a_passage(reviewer, sentence, expected):
    results = [
        *tool_passage("calculator", "Calculator", "150 * 3 = 450", vocabulary="total cost come"),
        *tool_passage("clock", "Clock", "It is Monday, 2 March 2026.", vocabulary="today"),
        *tool_passage("web", "Ferries", "The ferry leaves every 20 minutes and costs 3 EUR."),
    ]
    question = "How much for three nights in Berlin?"
    assert passes(reviewer, f"{sentence}.", BERLIN, *results, question=question) == expected


def test_without_a_review_model_a_sentence_keeps_to_the_passages_words(reviewer, review_models):
    strict = Reviewer(review_models, LlmSettings(review_model=""))
    paraphrase = "Contractors are not permitted to use the corporate card [1]."
    assert passes(reviewer, paraphrase) and not passes(strict, paraphrase)
    assert passes(strict, "The company card cannot be used by contractors [1].")


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("my staging vpn keeps dropping, what do I do?", True),
        ("How do I set up the VPN client?", False),
    ],
)
def test_a_condition_that_the_question_states_may_be_left_out(reviewer, question, expected):
    page = "# VPN\n\nIf the staging VPN keeps dropping, switch the client to TCP on port 443."
    sentence = "Switch the client to TCP on port 443 [1]."
    assert passes(reviewer, sentence, page, question=question) == expected


def test_an_uncited_paragraph_has_less_room_for_new_words(reviewer):
    free = "You are allowed to hold on to your air miles."
    assert passes(reviewer, f"{free} Submit claims within 30 days [1].")
    assert passes(reviewer, "You can keep your air miles.")
    assert not passes(reviewer, "Frequent flyers are allowed to hold on to their bonus miles.")
    assert passes(reviewer, "Frequent flyers are allowed to hold on to their bonus miles [1].")
