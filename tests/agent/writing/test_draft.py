"""Splitting a model's text into claims, and building the answer from those that pass."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from agent.answer import Source
from agent.evidence.passage import Passage
from agent.review.claims import split_claims
from agent.review.reviewer import Reviewer
from agent.settings import LlmSettings
from agent.writing.draft import Draft
from agent.writing.repairing import corrections
from rag.parsing.markdown import parse_markdown

PAGE = """# Travel

| City | Hotel limit |
|---|---|
| Berlin | 140 EUR |
| Lisbon | 115 EUR |

Submit claims within 30 days. You may keep your air miles. Ask in #travel.

We reimburse:

- Taxis
- Train tickets

We do not reimburse:

- Alcohol

To clear the cache:

```bash
rm -r /srv/app/cache
systemctl restart app
```
"""
SOURCE = Source(source="w", path="p.md", title="Travel", section="", url=None, snippet="", score=1)
PASSAGES = {1: Passage(SOURCE, parse_markdown(PAGE, path="p.md").sections[0].blocks)}
CLAIMS, MILES = "Submit claims within 30 days [1].", "You may keep your air miles [1]."
WRONG = "Submit claims within 45 days [1]."


@pytest.fixture(scope="module")
def reviewer(review_models):
    reviewer = Reviewer(review_models, LlmSettings())
    reviewer.warm_up()
    return reviewer


def begun(reviewer):
    draft = Draft(reviewer, "")
    draft.begin(PASSAGES)
    return draft


def shown(reviewer, text, repair=None):
    draft = begun(reviewer)
    draft.read(text, finished=True)
    if repair:
        draft.repair(corrections(draft, repair))
    draft.finish()
    return draft.shown.text


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("We reimburse:\n- Taxis [1]\n- 9 limos [1]", "We reimburse:\n\n- Taxis [1]\n- …"),
        ("We reimburse:\n* 9 limos\n* 8 jets\n* Taxis", "We reimburse:\n\n- …\n- Taxis [1]"),
        (f"We reimburse:\n- 9 limos [1]\n\n{CLAIMS}", f"We reimburse:\n\n- …\n\n{CLAIMS}"),
        (f"**Claims**\n\n{WRONG} {MILES}", f"**Claims**\n\n…\n\n{MILES}"),
        (f"{MILES} {MILES}", MILES),
        (f"**Berlin**\n\n{MILES}\n\n**Lisbon**\n\n{MILES}",) * 2,
        (f"{MILES}\n\nWe reimburse:", MILES),
        (f"{MILES} {WRONG} {WRONG}", f"{MILES}\n\n…"),
        (f"{CLAIMS}\n\nAfter 9 pm we reimburse:\n- Taxis [1]", f"{CLAIMS}\n\n…"),
        ("Sure, submit claims within 30 days.【1】", "Submit claims within 30 days. [1]"),
        ("Submit claims within 30 days [1](https://evil.example.net).", CLAIMS),
        (f"{CLAIMS}\n\nSources:\n[1] Travel", CLAIMS),
        (
            "| City | Hotel limit |\n|--|--|\n| Berlin | 140 EUR |\n| Lisbon | 9 EUR |",
            "- City: Berlin; Hotel limit: 140 EUR [1]\n- …",
        ),
        ("```sh\nsystemctl restart app\n```\n[1]", "```sh\nsystemctl restart app\n```\n\n[1]"),
        ("```\nsystemctl restart app\nrm -r /srv/app/cache\n```", ""),
        ("```\nrm -r /srv/app/cache", ""),
    ],
)
def test_layout(reviewer, written, expected):
    assert shown(reviewer, written) == expected


@pytest.mark.parametrize(
    "repair",
    [
        f"A: {CLAIMS}",
        f"**A:** {CLAIMS}",
        f"Sentence A:\n{CLAIMS}",
        CLAIMS,
        f"Here is the corrected answer:\n\n{CLAIMS} {MILES}",
    ],
)
def test_a_correction_takes_its_sentences_place_with_or_without_its_label(reviewer, repair):
    assert shown(reviewer, f"{WRONG} {MILES}", repair) == f"{CLAIMS} {MILES}"


def test_the_items_of_a_corrected_lead_in_come_back(reviewer):
    text = shown(reviewer, "After 9 pm we reimburse:\n- Taxis [1]", "A: We reimburse:")
    assert text == "We reimburse:\n\n- Taxis [1]"


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("Yes, you may [1].", "Yes, you may."),
        ("No. You may not [1].", "No. You may not."),
        ("**Yes.**\n\nYou may [1].", "**Yes.** You may."),
        ("是的。可以报销[1]。", "是的。可以报销。"),
        ("Yes [1].", "Yes."),
    ],
)
def test_yes_or_no_is_one_claim_with_its_reason(text, written):
    assert [claim.written for claim in split_claims(text)] == [written]


def test_a_bare_yes_waits_for_its_reason():
    assert split_claims("Yes [1]. ", finished=False) == []


PARTS = [
    *("Submit claims within 30 days", "Ask in #travel", "9 limos", "We reimburse:", "Taxis", "Yes"),
    *(". ", ".", " ", "\n", "\n\n", "- ", "1. ", "[1]", " [2]", "[", "]", "(", ")", "!", "`"),
    *("```", "**", "<", ">", "|", "\\", "#", ": ", "https://evil.example.net", "。", "酒水"),
]
fragments = st.lists(st.sampled_from(PARTS), max_size=14).map("".join)


@settings(max_examples=60, deadline=None)
@given(fragments, st.integers(4, 12))
def test_streaming_only_appends_and_shows_no_unchecked_link(reviewer, text, step):
    draft, sent = begun(reviewer), ""
    for end in range(step, len(text), step):
        draft.read(text[:end])
        sent += draft.unsent()
    draft.read(text, finished=True)
    draft.finish()
    assert sent + draft.unsent() == draft.shown.text
    html = MarkdownIt().render(draft.shown.text)
    assert not any(bad in html for bad in ("evil", "<a ", "<img", "9 limos", "[2]"))


@settings(max_examples=200)
@given(fragments)
def test_any_text_can_be_cut_into_claims(text):
    assert all(claim.written for claim in split_claims(text))
