import re
from collections import Counter

import numpy as np
import pytest
from agent.quoting.selection import BUDGET, LONGEST_CODE, choose
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.evidence.passage import Passage
from agent.quoting.compose import quoted_answer
from agent.quoting.weighing import Evidence, weigh
from rag.library import Hit
from rag.pages.chunking import CHUNK_SIZE, chunk_page
from rag.parsing.markdown import parse_markdown
from rag.text.sentences import reading_length
from tests.shelf import answer

FILLER = " ".join(f"Shelf {n} holds spare cables." for n in range(40))

word = st.sampled_from(
    [
        *["lamp", "Desk", "e.g.", "3.5", "[1]", "café", "会议室在三楼。", "报销，", "x" * 70],
        *["**Bold. Words**", "`a. B`", "[The form. Here](https://example.com/a_(b))"],
    ]
)
sentence = st.tuples(st.lists(word, min_size=1, max_size=30), st.sampled_from(".?:;"))
line = st.lists(sentence, min_size=1, max_size=4).map(
    lambda sentences: " ".join(f"Now {' '.join(words)}{end}" for words, end in sentences)
)
lines = st.lists(line, min_size=1, max_size=6)
items = st.lists(st.tuples(st.sampled_from(["- ", "1. ", "   - "]), line), min_size=1, max_size=6)
block = st.one_of(
    lines.map(" ".join),
    items.map(lambda marked: "\n".join(mark + text for mark, text in marked)),
    lines.map(
        lambda rows: "| Key | Value |\n|---|---|\n" + "".join(f"| k | {r} |\n" for r in rows)
    ),
    lines.map(lambda code: "```\n" + "\n".join(code) + "\n```"),
    st.sampled_from(["## Part", "### Detail"]),
)
pages = st.lists(block, min_size=1, max_size=6).map(
    lambda blocks: parse_markdown("\n\n".join(["# Title", *blocks]), path="page.md")
)


class NoNeighbours:
    def chunks(self, source, path):
        return []


def letters(text):
    return Counter(re.findall(r"\w", text))


def quote_around(markdown, words):
    """The answer when the unit with these words is certain to be the one."""
    page = parse_markdown(f"# Title\n\n{markdown}", path="page.md")
    chunk = next(chunk for chunk in chunk_page(page) if words in chunk.markdown)
    hit = Hit("wiki", page.info, chunk)
    passage = Passage.from_hit(hit)
    chances = np.array([float(words in unit.markdown) for unit in passage.units])
    quotes = choose([hit], [passage], chances, NoNeighbours())
    return quoted_answer(Evidence(1.0, True, tuple(quotes)))[0]


@given(pages)
@settings(max_examples=40)
def test_chunking_loses_nothing_and_keeps_code_and_headers(page):
    chunks = chunk_page(page)
    blocks = [block for section in page.sections for block in section.blocks]
    parts = [part for chunk in chunks for part in chunk.blocks]
    assert letters("".join(b.markdown for b in blocks)) <= letters(
        "".join(p.markdown for p in parts)
    )
    assert {h for s in page.sections for h in s.headings} == {h for c in chunks for h in c.headings}
    assert [b for b in blocks if b.kind == "code"] == [p for p in parts if p.kind == "code"]
    assert all(part.markdown.startswith("| Key |") for part in parts if part.kind == "table")
    assert all(
        reading_length(p.markdown) < 1.5 * CHUNK_SIZE for p in parts if p.kind == "paragraph"
    )


@given(pages, st.integers(0, 1000))
@settings(max_examples=40)
def test_every_quote_is_in_its_page(page, seed):
    hits = [Hit("wiki", page.info, chunk) for chunk in chunk_page(page) if chunk.blocks]
    if passages := [Passage.from_hit(hit) for hit in hits[-3:]]:
        count = sum(len(passage.units) for passage in passages)
        chances = np.random.default_rng(seed).dirichlet(np.full(count, 0.3))
        quotes = choose(hits[-3:], passages, chances, NoNeighbours())
        assert 1 <= len(quotes) <= 2
        for quoted in "\n".join(quote.markdown for quote in quotes).splitlines():
            assert re.sub(r"^ *(- |\d+\. )| ?…$", "", quoted) in page.markdown


@pytest.mark.parametrize(
    ("markdown", "words", "expected"),
    [
        (f"{FILLER} The key is blue. {FILLER}", "blue", "The key is blue. [1]"),
        (
            "Tea is free. A pass is needed. It costs 5.",
            "costs",
            "A pass is needed. It costs 5. [1]",
        ),
        (
            "| Room | Seats |\n|---|---|\n| Elm | 4 |\n| Oak | 9 |\n| Ash | 2 |",
            "Oak",
            "| Room | Seats |\n| --- | --- |\n| Oak | 9 |\n\n[1]",
        ),
        (
            "Be kind. Never bring:\n\n- Knives\n- Pets\n  - Cats\n  - Dogs",
            "Dogs",
            "Never bring:\n\n- Pets\n  - Dogs [1]",
        ),
        ("Bring:\n\n- A pen\n- A cup\n\nThanks.", "Bring", "Bring:\n\n- A pen\n- A cup [1]"),
        (
            "Logs grow. Clear them with this.\n\n```sh\nrm x[1].log\n```",
            "rm x",
            "Clear them with this.\n\n```sh\nrm x[1].log\n```\n\n[1]",
        ),
        ("Read `a[2]` as in note [3].", "note", r"Read `a[2]` as in note \[3\]. [1]"),
    ],
)
def test_a_quote_brings_what_it_needs_and_no_more(markdown, words, expected):
    assert quote_around(markdown, words) == expected


def test_a_huge_listing_is_cut_at_a_line_and_stays_fenced():
    quoted = quote_around("```\n" + "echo again\n" * 2000 + "```", "echo")
    assert len(quoted) < LONGEST_CODE + 20
    assert quoted.endswith("echo again\n…\n```\n\n[1]")


def test_steps_are_quoted_whole_even_past_the_budget(shelf):
    steps = [
        f"{n}. Turn dial {n} of the kiln a quarter to the left, and wait until its lamp stops "
        "blinking before you go on."
        for n in range(1, 11)
    ]
    shelf.index(wiki={"kiln.md": "# Kiln\n\nTo fire the kiln:\n\n" + "\n".join(steps)})
    quoted = answer(shelf.view(), "How do I fire the kiln?")
    assert len(quoted) > BUDGET
    assert [step for step in steps if step not in quoted] == []


def test_a_page_that_is_only_a_table_answers(shelf):
    shelf.index(wiki={"o.md": "# Owners\n\n| Service | Owner |\n|---|---|\n| Billing | Otters |"})
    assert "| Billing | Otters |" in answer(shelf.view(), "Who owns Billing?")


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("payday?", "25th"),
        ("vpn on linux", "wg-quick"),
        ("where are payslips", "people portal"),
        ("The VPN keeps dropping.", "MTU"),
        ("hotel limit london", "£190"),
    ],
)
def test_short_and_casual_questions_are_answered(example, question, words):
    quoted = answer(example, question)
    assert words in quoted
    assert len(quoted) <= BUDGET + 20


@pytest.mark.parametrize(
    "question", ["who won the world cup", "write me a poem", "pizza", "What does ERR_4999 mean?"]
)
def test_what_the_wiki_does_not_cover_is_declined(example, question):
    assert answer(example, question) is None


def test_an_unasked_answer_needs_more_confidence(example):
    question = "can I bring my dog to the office?"
    hits = example.retrieve(question)
    assert weigh(question, hits, example).enough
    assert not weigh(question, hits, example, strict=True).enough
