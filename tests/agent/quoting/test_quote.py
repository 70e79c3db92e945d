"""What is quoted around a given sentence. No model is involved."""

import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.evidence.passage import Passage
from agent.nodes.quoted import _is_in_page
from agent.quoting.compose import quoted_answer
from agent.quoting.excerpt import Size, choose_lines
from agent.quoting.layout import Layout
from agent.quoting.likeliest import Likeliest
from agent.quoting.quote import LONGEST_CODE, quote_around
from rag.library import Hit
from rag.pages.chunking import chunk_page
from rag.pages.page import Block
from rag.pages.plain import plain_text
from rag.parsing.markdown import parse_markdown
from tests.pages import pages

LONGEST = 1500
FILLER = "\n\n".join(f"Shelf {n} holds spare cables. " * 16 for n in range(4))


class OnePage:
    def __init__(self, page):
        self.page = lambda source, path: page


def quote(markdown, words, room=0):
    """The reply, without its heading, when the last sentence with these words is the likeliest."""
    page = parse_markdown(f"# Title\n\n{markdown}", path="page.md")
    hit = [Hit("wiki", page.info, c) for c in chunk_page(page) if words in c.markdown][-1]
    unit = [unit for unit in Passage.from_hit(hit).units if words in unit.markdown][-1]
    found = quote_around(hit, Likeliest(unit), set(), OnePage(page), Size(LONGEST, room))
    text, [source] = quoted_answer([found])
    assert _is_in_page(source, OnePage(page))
    return text.partition("\n\n")[2]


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
        ("Tea? Ask first. Cake? Ask first.", "Ask", "Tea? Ask first. Cake? **Ask first.** [1]"),
        (
            "- Staff\n  - Free\n- Guests\n  - Free",
            "Free",
            "- Staff\n  - Free\n- Guests\n  - **Free** [1]",
        ),
        (
            "- [Form](https://example.com/leave)\n- leave",
            "leave",
            "- [Form](https://example.com/leave)\n- **leave** [1]",
        ),
        (
            f"**Contractors**\n\n{FILLER}\n\nIs lunch paid?\n\nNever.",
            "Never",
            "**Contractors**\n\n…\n\nIs lunch paid?\n\n**Never.** [1]",
        ),
        (
            f"**Contractors**\n\n{FILLER}\n\n**Note**\n\nLunch is not paid.",
            "Lunch",
            "**Contractors**\n\n…\n\n**Note**\n\n**Lunch is not paid.** [1]",
        ),
        (
            f"**Staging**\n\n{FILLER}\n\nNo backup is needed.\n\n**Live**\n\n```\nwipe\n```",
            "wipe",
            "**Staging**\n\n…\n\nNo backup is needed.\n\n**Live**\n\n```\nwipe\n```\n\n[1]",
        ),
        (
            "## Pets\n\nAsk. Dogs are fine.\n\n## Tea\n\nFree.\n\n## Pets\n\nDogs are fine.",
            "Dogs",
            "**Dogs are fine.** [1]",
        ),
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


def test_nested_steps_are_not_numbered_together_with_the_outer_ones():
    nested = "\n".join(f"   {step}" for step in steps(40))
    quoted = quote(f"1. Prepare:\n{nested}\n2. Light it.", "dial 40 ")
    assert quoted.startswith("1. Prepare:\n\n… (+")
    assert quoted.endswith("blinking.**\n\n…\n\n2. Light it. [1]")


def test_the_middle_of_a_very_long_step_keeps_its_start_and_its_parent():
    sentences = " ".join(f"Then check that valve {n} is shut." for n in range(150))
    quoted = quote(f"1. On the old kiln:\n   1. Cut the gas. {sentences}\n2. Leave.", "valve 90 ")
    assert quoted.startswith("1. On the old kiln:\n   1. Cut the gas.\n\n… (+")
    assert "\n\n1. … Then check" in quoted and "**Then check that valve 90 is shut.**" in quoted


def test_a_command_late_in_a_procedure_keeps_its_step_and_an_earlier_warning():
    first, *rest = steps(40)
    command = "```\nwipe" + " --all" * 170 + "\n```"
    markdown = f"{first}\n\nWarning: it is hot.\n\n" + "\n".join(rest) + f"\n\n{command}"
    quoted = quote(markdown, "wipe")
    assert "Warning: it is hot." in quoted and f"{rest[-1]}\n\n{command}" in quoted


def test_a_warning_is_kept_though_a_long_list_follows_it():
    disks = "\n".join(f"- Disk {n} in the rack by the window" for n in range(50))
    quoted = quote(f"Warning: this erases:\n\n{disks}\n\nRun:\n\n```\nwipe\n```", "wipe")
    assert quoted.startswith("Warning: this erases:\n\n… (+50)\n\nRun:")


def test_a_command_that_fills_the_room_brings_its_warning():
    markdown = f"Caution: it erases.\n\n{FILLER}\n\nDisks fill up.\n\nRun:\n\n```\nwipe\n```"
    quoted = quote(markdown, "Disks", room=1000)
    assert "wipe" in quoted and quoted.startswith("Caution: it erases.")


@pytest.mark.parametrize(
    ("kind", "markdown", "repeats"),
    [
        ("table", "| Key | Value |\n|---|---|\n" + "| k | v |\n" * 20_000, 1),
        ("list", "- Parent\n" + "  - Child\n" * 20_000, 1),
        ("list", "2. Step", 5000),
        ("paragraph", "Yes.", 5000),
    ],
    ids=["rows", "items", "steps", "paragraphs"],
)
def test_a_huge_section_is_quoted_quickly(kind, markdown, repeats):
    opening = Block(kind="paragraph", markdown="Start here.")
    lead_in = Block(kind="paragraph", markdown="See:")
    blocks = [opening, *[lead_in, Block(kind=kind, markdown=markdown.strip())] * repeats]
    started = time.process_time()
    layout = Layout(blocks)
    last = len(layout.lines) - 1
    for chunk in (range(100), range(last - 100, last + 1)):
        lines = choose_lines(layout, chunk, chunk[0], set(), Size(LONGEST, 1000))
        assert chunk[0] in lines and layout.size(lines) < 2 * LONGEST
    assert time.process_time() - started < 3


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
            assert re.sub(r"^ *(- |\d+\. )(… )?|^…$", "", line) in page.markdown
        if unit.kind != "code":
            assert re.sub(r"^(- |\d+\. )", "", unit.markdown.strip()) in found.markdown
        assert _is_in_page(quoted_answer([found])[1][0], OnePage(page))
        # Bold and marks add no word and lose none.
        reply = re.sub(r"^###.*|… \(\+\d+\)|\[1\]$", "", quoted_answer([found])[0])
        own = re.findall(r"\w+", plain_text(found.markdown))
        assert re.findall(r"\w+", plain_text(reply)) == own
