"""The kinds of reply that a model may give besides a plain answer, and the status of each."""

import re

import pytest

from tests.agent.wiki import BERLIN, BERLIN_RATE, citing
from tests.fakes.llm import prompt_of

PARKING = "What is the hotel allowance in Berlin, and is parking included?"
INSURANCE = "Who insures my flights?"


async def test_a_partial_answer_says_what_is_left_open_and_is_unsure(asker):
    gap = "The wiki doesn't say whether parking is included."
    ask = asker(citing(f"{BERLIN_RATE} {{{{Berlin}}}}. {gap}"))
    answer = await ask(PARKING)
    assert answer.answer == f"{BERLIN_RATE} [1]. {gap}"
    assert (answer.status, answer.warnings, len(ask.llm.requests)) == ("unsure", [], 1)


@pytest.mark.parametrize(
    "gap",
    [
        "The wiki doesn't mention the 50 EUR parking bonus.",
        "Parking is not something that I could track down.",
        "NO_ANSWER",
    ],
)
async def test_a_gap_that_cannot_be_shown_still_makes_the_reply_unsure(asker, gap):
    answer = await asker(citing(f"{BERLIN_RATE} {{{{Berlin}}}}. {gap}"))(PARKING)
    assert answer.answer.startswith(f"{BERLIN_RATE} [1].") and gap not in answer.answer
    assert answer.status == "unsure" and "may_not_answer" in answer.warnings


async def test_a_pointer_to_a_page_is_unsure(asker):
    ask = asker(citing("The wiki doesn't state this, but see Flights {{travel desk}}."))
    answer = await ask(INSURANCE)
    assert answer.answer == "The wiki doesn't state this, but see Flights [1]."
    assert (answer.status, answer.sources[0].section) == ("unsure", "Flights")
    assert len(ask.llm.requests) == 1


async def test_a_false_claim_behind_a_gap_gives_way_to_the_cited_quote(asker):
    ask = asker(citing("The wiki doesn't say, but Allianz insures them {{travel desk}}."))
    answer = await ask(INSURANCE)
    assert (answer.status, answer.mode, answer.sources[0].section) == (
        "unsure",
        "quoted",
        "Flights",
    )
    assert "Allianz" not in answer.model_dump_json()


async def test_a_question_about_the_case_is_unsure_and_has_a_source(asker):
    ask = asker("Do you mean Berlin or Lisbon?")
    answer = await ask("What is the hotel allowance?")
    assert answer.answer == "Do you mean Berlin or Lisbon? [1]"
    assert (answer.status, answer.warnings, len(ask.llm.requests)) == ("unsure", [], 1)
    assert "Berlin" in answer.sources[0].snippet


async def test_an_offer_of_more_help_leaves_an_answer_sure(asker):
    ask = asker(f"{BERLIN_RATE} [1]. Would you like more details?")
    answer = await ask(BERLIN)
    assert (answer.answer, answer.status) == (f"{BERLIN_RATE} [1].", "answered")
    assert len(ask.llm.requests) == 1


async def test_pages_that_disagree_are_given_with_their_dates_and_are_unsure(asker):
    def conflict(request):
        day = re.search(r"\(updated (.*?)\)", prompt_of(request))[1]
        return citing(
            f"The pages disagree. Expenses (updated {day}) says to submit expense claims within "
            f"30 days {{{{30 days}}}}. Old rules (updated {day}) says to submit them within "
            "60 days {{60 days}}."
        )(request)

    answer = await asker(conflict)("When are expense claims due?", insider=True)
    assert re.fullmatch(r"The pages disagree\. .*30 days \[1\]\..*60 days \[2\]\.", answer.answer)
    assert (answer.status, answer.warnings) == ("unsure", [])


async def test_a_comparison_is_sure(asker):
    text = "The hotel allowance is 140 EUR a night in Berlin and 115 EUR in Lisbon [1]."
    answer = await asker(text)("How do the hotel allowances of Berlin and Lisbon compare?")
    assert (answer.answer, answer.status) == (text, "answered")


async def test_a_summary_is_sure(asker):
    summary = (
        f"- {BERLIN_RATE} {{{{Berlin}}}}.\n- Book flights at least two weeks ahead {{{{desk}}}}."
    )
    answer = await asker(citing(summary))("Summarise the travel page")
    assert (answer.status, answer.review) == ("answered", "passed")
    assert [source.section for source in answer.sources] == ["Hotels", "Flights"]


async def test_no_is_kept(asker):
    text = "No. Breakfast is not included in the allowance [1]."
    answer = await asker(text)("Is breakfast included in the hotel allowance?")
    assert (answer.answer, answer.status) == (text, "answered")


async def test_the_model_checks_a_whole_answer_in_one_more_call(asker):
    kept = "In Berlin a hotel may cost 140 EUR a night [1]."
    ask = asker(
        f"{kept} The allowance covers breakfast [1].",
        "S1: supported\nS2: unsupported",
        review_with_model=True,
    )
    answer = await ask(BERLIN)
    assert answer.answer.startswith(f"{kept}\n\n…\n\n### Travel")
    assert (answer.tokens, len(ask.llm.requests)) == (200, 2)


@pytest.mark.parametrize(
    ("draft", "calls"),
    [("{true} {false}", 1), ("{false} {true}", 2), ("{true} {false} It covers the spa [1].", 2)],
)
async def test_one_doubted_sentence_after_the_answer_is_quoted_with_no_repair(asker, draft, calls):
    ask = asker(draft.format(true=f"{BERLIN_RATE} [1].", false="The minibar is free [1]."))
    answer = await ask(BERLIN)
    assert (len(ask.llm.requests), answer.warnings) == (calls, ["part_missing"])
    assert "minibar" not in answer.answer and "### Travel › Hotels" in answer.answer
