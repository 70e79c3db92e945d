import re

import pytest

from agent.quoting import overview
from agent.quoting.compose import quoted_answer
from agent.quoting.continuing import next_quotes
from agent.quoting.weighing import weigh


def facts(kind, numbers, form):
    return "".join(form.format(fact=f"{kind}{n}x", n=n) for n in numbers)


PAGE = (
    "# Billing\n\nBilling runs on intro0x machines.\n\n## Owners\n\n"
    + facts("owner", range(3), "The owner {fact} answers for one part of it. It is a big job.\n\n")
    + "## Restarting\n\nTo restart the billing service:\n\n"
    + facts("step", range(1, 61), "{n}. Drain shard {fact} and wait until its queue is empty.\n")
    + "\n## Limits\n\n| Plan | Limit |\n|---|---|\n"
    + facts("row", range(70), "| Plan {fact} | {n} invoices in each calendar month |\n")
    + "\n## Logs\n\n### Errors\n\nRun this:\n\n```\ntail code0x\n```\n"
)


@pytest.fixture
def view(shelf):
    shelf.index(wiki={"billing.md": PAGE, "other.md": "# Canteen\n\nLunch is at noon.\n"})
    return shelf.view()


@pytest.mark.parametrize(
    "question", ["How do I restart the billing service?", "What is the limit of plan row40x?"]
)
def test_reading_on_shows_the_whole_page_and_nothing_twice(view, question):
    text, shown = quoted_answer(weigh(question, view.retrieve(question), view).quotes)
    texts, last = [text], shown[0]
    while quotes := next_quotes(last, shown, view):
        text, sources = quoted_answer(quotes)
        texts, shown, last = [*texts, text], [*shown, *sources], sources[0]
        assert len(text) < 2500 and len(texts) < 12
    seen = re.findall(r"[a-z]+\d+x", "\n".join(texts))
    assert sorted(seen) == sorted(re.findall(r"[a-z]+\d+x", PAGE))
    steps = [text for text in texts if "Drain" in text]
    assert all("To restart the billing service:" in text for text in steps)
    assert all("| Plan | Limit |" in text for text in texts if "invoices" in text)
    numbered = re.findall(r"(\d+)\. \**Drain shard step(\d+)x", "\n".join(steps))
    assert numbered == [(str(n), str(n)) for n in range(1, 61)]


def test_an_outline_links_each_section_and_gives_its_opening(view):
    text, [source] = overview.outline("wiki", view.page("wiki", "billing.md"))
    link = "https://wiki.example.com/billing"
    assert text.splitlines()[2:] == [
        "Billing runs on intro0x machines.",
        "",
        f"- [Owners](<{link}#owners>): The owner owner0x answers for one part of it.",
        f"- [Restarting](<{link}#restarting>): To restart the billing service:",
        f"- [Limits](<{link}#limits>)",
        f"- [Logs](<{link}#logs>)",
        f"  - [Errors](<{link}#errors>): Run this:",
        "",
        "[1]",
    ]
    assert (source.path, source.url) == ("billing.md", link)
