"""What is quoted around a given sentence. No model is involved."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.evidence.passage import Passage
from agent.quoting.compose import quoted_answer
from agent.quoting.excerpt import Size
from agent.quoting.layout import Layout
from agent.quoting.likeliest import Likeliest
from agent.quoting.quote import LONGEST_CODE, quote_around
from rag.library import Hit
from rag.pages.chunking import chunk_page
from rag.pages.plain import plain_text
from rag.parsing.markdown import parse_markdown
from tests.pages import pages

LONGEST = 1500
FILLER = "\n\n".join(f"Shelf {n} holds spare cables. " * 16 for n in range(4))


class OnePage:
    def __init__(self, page):
        self.page = lambda source, path: page


def quote(markdown, words, room=0):
    """The reply, without its heading, when the sentence with these words is the likeliest."""
    page = parse_markdown(f"# Title\n\n{markdown}", path="page.md")
    hit = next(Hit("wiki", page.info, c) for c in chunk_page(page) if words in c.markdown)
    unit = next(unit for unit in Passage.from_hit(hit).units if words in unit.markdown)
    found = quote_around(hit, Likeliest(unit), set(), OnePage(page), Size(LONGEST, room))
    return quoted_answer([found])[0].removeprefix("### Title\n\n")


def steps(count):
    step = "Turn dial {0} a quarter to the left, and wait until its lamp stops blinking."
    return [f"{n}. {step.format(n)}" for n in range(1, count + 1)]


@pytest.mark.parametrize(
    ("markdown", "words", "expected"),
    [
        (
            f"{FILLER}\n\nA pass costs 5. Ask at the desk.\n\nInterns pay nothing.\n\n{FILLER}",
            "costs",
            "**A pass costs 5.** Ask at the desk.\n\nInterns pay nothing. [1]",
        ),
        (
            f"{FILLER}\n\nNever bring:\n\n- Knives\n- Pets\n  - Dogs\n\n{FILLER}",
            "Dogs",
            "Never bring:\n\n- Knives\n- Pets\n  - **Dogs** [1]",
        ),
        (
            f"**Contractors**\n\n{FILLER}\n\nLunch is not paid.",
            "Lunch",
            "**Contractors**\n\n…\n\n**Lunch is not paid.** [1]",
        ),
        (
            f"**Note**\n\n{FILLER}\n\nLunch is not paid.",
            "Lunch",
            "**Lunch is not paid.** [1]",
        ),
        (
            "Is tea free?\n\nYes, always.\n\nIs cake free?\n\nOn Fridays.\n\nIs soup free?\n\nNo.",
            "Fridays",
            "Is cake free?\n\n**On Fridays.** [1]",
        ),
        (
            f"Caution: this erases the disk.\n\n{FILLER}\n\nRun:\n\n```sh\nwipe x[1]\n```",
            "wipe",
            "Caution: this erases the disk.\n\n…\n\nRun:\n\n```sh\nwipe x[1]\n```\n\n[1]",
        ),
        (
            "1. Stop it.\n\n```\nstop\n```\n\nWait a minute.\n\n2. Start it.",
            "Start",
            "1. Stop it.\n\n```\nstop\n```\n\nWait a minute.\n\n2. **Start it.** [1]",
        ),
        ("Read **`a[2]`** as in note [3].", "note", r"**Read `a[2]` as in note \[3\].** [1]"),
        ("先登录。再提交。然后等待。", "提交", "先登录。**再提交**。然后等待。 [1]"),
    ],
)
def test_a_quote_brings_what_it_needs(markdown, words, expected):
    assert quote(markdown, words) == expected


def test_a_procedure_that_spans_chunks_is_quoted_whole():
    quoted = quote("To fire the kiln:\n\n" + "\n".join(steps(16)), "dial 15 ")
    assert quoted.replace("**", "") == "To fire the kiln:\n\n" + "\n".join(steps(16)) + " [1]"


def test_a_long_procedure_is_cut_at_a_step_and_says_how_many_are_left():
    quoted = quote("To fire the kiln:\n\n" + "\n".join(steps(40)), "dial 2 ").replace("**", "")
    shown = re.findall(r"^\d+\. .*", quoted, re.MULTILINE)
    assert shown == steps(len(shown)) and LONGEST - 100 < len(quoted) < LONGEST + 50
    assert quoted.endswith(f"\n\n… (+{40 - len(shown)}) [1]")


def test_the_middle_of_a_long_list_keeps_its_lead_in_and_marks_both_cuts():
    items = "\n".join(f"- Cable type {n} in any colour and of any length" for n in range(90))
    quoted = quote(f"Never order:\n\n{items}", "type 45 ")
    before, after = map(int, re.findall(r"… \(\+(\d+)\)", quoted))
    assert quoted.startswith("Never order:\n\n… (+")
    assert before + quoted.count("Cable type") + after == 90


def test_a_huge_listing_is_cut_at_a_line_and_stays_fenced():
    quoted = quote("```\n" + "echo again\n" * 2000 + "```", "echo")
    assert len(quoted) < LONGEST_CODE + 50
    assert quoted.endswith(f"again\n…\n```\n\n… (+{2000 - quoted.count('echo')}) [1]")


@given(pages, st.integers(0, 1000), st.sampled_from([0, 1000]))
@settings(max_examples=60)
def test_a_quote_is_the_pages_own_text_and_holds_the_likeliest_unit(page, pick, room):
    for hit in [Hit("wiki", page.info, chunk) for chunk in chunk_page(page) if chunk.blocks][-3:]:
        sections = [Layout(section.blocks) for section in page.sections]
        assert any(layout.find(hit.chunk.blocks) for layout in sections)
        units = Passage.from_hit(hit).units
        unit = units[pick % len(units)]
        found = quote_around(hit, Likeliest(unit), set(), OnePage(page), Size(LONGEST, room))
        for line in found.markdown.splitlines():
            assert re.sub(r"^ *(- |\d+\. )|^…$", "", line) in page.markdown
        if unit.kind != "code":
            assert re.sub(r"^(- |\d+\. )", "", unit.markdown.strip()) in found.markdown
        # Bold and marks add no word and lose none.
        reply = re.sub(r"^###.*|… \(\+\d+\)|\[1\]$", "", quoted_answer([found])[0])
        own = re.findall(r"\w+", plain_text(found.markdown))
        assert re.findall(r"\w+", plain_text(reply)) == own
