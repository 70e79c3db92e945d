"""Whole replies from the real models."""

import re

import pytest

from agent.quoting.weighing import weigh
from tests.shelf import answer, shown

HANDBOOK = {
    "expenses.md": """# Expenses

## Reimbursed

- Train tickets
- Conference fees

## Never reimbursed

- Parking fines
- Gym memberships
- Minibar drinks

## Commuter subsidy

The commuter subsidy is 80 euros a month. Interns do not receive it.
""",
    "leave.md": """# Leave carry-over

## Germany

You can carry over up to 5 days of unused leave. They expire on 31 March.

## Portugal

Up to 10 unused days of leave may be carried over, until 30 April.
""",
    "runbooks/billing.md": """# Billing service

## Restarting

1. Drain the billing queue.
2. Restart the service with `svc restart billing`.

## Rebuilding the ledger

> [!WARNING]
> This locks all invoices for an hour.

To rebuild the ledger, run:

```sh
billing rebuild --all
```
""",
    "runbooks/search.md": """# Search service

## Restarting

1. Take the node out of the load balancer.
2. Restart the service with `svc restart search`.
""",
    "rooms.md": "# Rooms\n\n| Room | Seats |\n|---|---|\n| Elm | 4 |\n| Oak | 9 |\n| Ash | 2 |\n",
}


@pytest.fixture
def handbook(shelf):
    shelf.index(wiki=HANDBOOK)
    return shelf.view()


def test_a_list_stands_under_the_heading_that_gives_it_its_meaning(handbook):
    assert answer(handbook, "May I expense a gym membership?") == (
        "### Expenses › Never reimbursed\n\n"
        "- Parking fines\n- **Gym memberships**\n- Minibar drinks [1]"
    )


def test_a_figure_comes_with_its_exception(handbook):
    assert answer(handbook, "How much is the commuter subsidy?").endswith(
        "**The commuter subsidy is 80 euros a month.** Interns do not receive it. [1]"
    )


def test_a_command_comes_with_its_warning(handbook):
    quoted = answer(handbook, "What is the command to rebuild the ledger?")
    assert quoted.index("**Warning** This locks") < quoted.index("billing rebuild --all")


def test_two_runbooks_each_get_a_heading_and_a_mark(handbook):
    places = re.findall(
        r"### (\w+) service.*?\[(\d)\]", shown(handbook, "How do I restart a service?"), re.S
    )
    assert {name for name, _ in places} == {"Billing", "Search"}
    assert [mark for _, mark in places] == ["1", "2"]


def test_sections_that_differ_are_shown_together_unless_one_is_named(handbook):
    question = "How many days of leave carry over?"
    evidence = weigh(question, handbook.retrieve(question), handbook)
    assert evidence.varies
    assert {quote.hit.chunk.headings for quote in evidence.quotes} == {("Germany",), ("Portugal",)}
    named = answer(handbook, "How many days of leave carry over in Portugal?")
    assert "10 unused days" in named and "Germany" not in named


def test_a_named_row_is_quoted_alone_and_an_unnamed_one_is_not_singled_out(handbook):
    assert answer(handbook, "How many seats does the Oak room have?").endswith(
        "| Room | Seats |\n| --- | --- |\n| **Oak** | **9** |\n\n… (+2) [1]"
    )
    assert answer(handbook, "How many seats does the Birch room have?") is None


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("payday?", "25th"),
        ("vpn on linux", "wg-quick"),
        ("where are payslips", "people portal"),
        ("The VPN keeps dropping.", "MTU"),
        ("hotel limit london", "£190"),
        ("Who owns Ledger?", "Payments team"),
        ("who owns billing", "Payments team"),
        ("how do I undo a bad release?", "lark rollback"),
        ("can I expense a beer", "Alcohol is not covered"),
    ],
)
def test_regression_short_and_casual_questions_get_the_answer(example, question, words):
    """The scorer was fitted on other questions about this wiki."""
    assert words in shown(example, question)


@pytest.mark.parametrize(
    "question", ["who won the world cup", "write me a poem", "pizza", "What does ERR_4999 mean?"]
)
def test_what_the_wiki_does_not_cover_gets_no_quote(example, question):
    assert shown(example, question) is None


@pytest.mark.parametrize(
    ("settings", "strict", "band"),
    [
        ({}, False, "sure"),
        ({"min_confidence": 1}, False, "unsure"),
        ({"min_confidence": 1, "unsure_confidence": 1}, False, "nothing"),
        ({"strict_confidence": 1}, True, "nothing"),
    ],
)
def test_thresholds_pick_the_reply_and_an_unprompted_one_is_never_unsure(
    handbook, settings, strict, band
):
    handbook.settings = handbook.settings.model_copy(update=settings)
    question = "How do I restart the search service?"
    evidence = weigh(question, handbook.retrieve(question), handbook, strict=strict)
    assert (evidence.band, bool(evidence.quotes)) == (band, band != "nothing")


def test_a_short_introduction_is_followed_by_its_first_subsection(shelf):
    page = (
        "# Submitting a bug report\n\nThis is a guide to submitting a bug report.\n\n"
        "## Step one\n\nOpen the tracker and press New.\n"
    )
    shelf.index(wiki={"bugs.md": page})
    quoted = shown(shelf.view(), "Is there a guide to submitting a bug report?")
    assert "report › Step one\n\nOpen the tracker and press New. [2]" in quoted
