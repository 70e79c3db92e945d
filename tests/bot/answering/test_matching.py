"""Whether two questions ask the same. question_pairs.txt is no part of the fit."""

from pathlib import Path

import pytest

from bot.answering.matching.exact import agree_exactly, wording_key
from bot.answering.matching.same_question import Matcher, match_chance
from bot.answering.matching.signals import Entry


def test_other_words_match_and_other_questions_never(example):
    lines = Path(__file__).with_name("question_pairs.txt").read_text("utf-8").splitlines()[1:]
    matched = []
    for line in lines:
        wording, question, answer = line[2:].split(" | ")
        if match_chance(question, Entry(wording, answer), example):
            matched.append(line)
    assert [line for line in matched if line.startswith("!")] == []
    assert len(matched) >= 0.6 * sum(line.startswith("=") for line in lines)


@pytest.mark.parametrize(
    ("frame", "one", "other"),
    [
        ("What is the style guide for {}?", "C++", "C#"),
        ("what is the style guide for {}", "c++", "c"),
        ("Which version of {} do we use?", ".NET", "net"),
        ("What are the holidays {}?", "in the US", ""),
        ("What are the holidays {}?", "in the US", "for us"),
        ("Who is the {} contact?", "IT", ""),
        ("What is the limit in {}?", "$", "€"),
        ("What does plan {} cover?", "A", "D"),
        ("Is the office closed {}?", "in May", ""),
        ("who is the fire warden in {}", "berlin", "lisbon"),
        ("{} is owned by which team?", "PagerDuty", "Billing"),
        ("Is a gift {} 50 EUR allowed?", ">", "<"),
        ("How do I upgrade to {}?", "1.10", "1.1"),
        ("Who runs {}?", "#security", "security"),
        ("How do I get {} access?", "S3", "EC2"),
        ("{}级工程师的年假是多少？", "三", "五"),
    ],
)
def test_names_figures_and_symbols_must_agree(example, frame, one, other):
    first, second = frame.format(one), frame.format(other)
    assert wording_key(first) != wording_key(second)
    assert not agree_exactly(first, second, example) and not agree_exactly(second, first, example)
    assert agree_exactly(first, first.lower(), example)


def test_the_right_wording_is_found_among_many(example):
    entries = [Entry(f"Who is the fire warden in building {n}?", "Greta.") for n in range(30)]
    entries.append(Entry("Does the company offer a gym membership?", "Yes, at Urban Fit."))
    entries.append(Entry("Does the company offer a phone?", "Yes, to everyone on call."))
    matches = Matcher().matches
    assert [*matches("who's the fire warden for building 17", entries, example)] == [entries[17]]
    assert [*matches("Is there a gym membership?", entries, example)] == [entries[30]]
