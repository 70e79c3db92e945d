"""The renderers, read back as each platform's client would read them."""

import os
import re
from importlib import import_module

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.markup.document import Line
from adapters.markup.parsing import parse
from bot.i18n.catalogue import escape
from bot.messaging.messages import Button, Reply
from tests.fakes.chat_markup import (
    read_discord,
    read_slack,
    read_telegram,
    slack_pings,
    telegram_mentions,
    utf16_length,
)

# To fuzz: FUZZ_EXAMPLES=5000 pytest tests/adapters/chat/test_markup.py
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 0))
examples = settings(max_examples=EXAMPLES or 20, derandomize=not EXAMPLES)

PLATFORMS = {
    "slack": ("mrkdwn", read_slack, 3000),
    "discord": ("content", read_discord, 2000),
    "telegram": ("html", read_telegram, 4096),
}

MARKERS = [*"*_~`|\\<>&[]()#-@:!\"' ", "**", "__", "~~", "``", "```", "||", "> ", " ", " ", " "]
WORDS = ["a", "word", "x1", "差旅", "é", "😀", "&amp;", "&lt;", "<b>", "</code>", "snake_case"]
PINGS = ["@everyone", "@alice", "<!channel>", "<@U123>", "<@123>", "<@&123>", "<!subteam^S1>"]
STRUCTURE = [
    *("\n", "\n\n", "\n> ", "\n- ", "\n  - ", "\n1. ", "\n# ", "\n```\n", "\n    ", "\n---\n"),
    *(
        "<br>",
        "\n| a | b |\n|-|-|\n| ",
        "[1]",
        "[x](https://e.example/a_b)",
        "](https://e.example)",
    ),
    *("[y](tg://user?id=1)", "https://e.example/x", "![", "&#0;", "&#10;", "\x00", "\ud800", "\r"),
]
prose = st.lists(st.sampled_from(MARKERS + WORDS + PINGS), min_size=1, max_size=25).map("".join)
random_markdown = st.lists(st.sampled_from(MARKERS + WORDS + PINGS + STRUCTURE), max_size=40).map(
    "".join
)


class Renderer:
    def __init__(self, name):
        self.name = name
        self.field, self.read, self.limit = PLATFORMS[name]
        self.render = import_module(f"adapters.{name}.rendering").render

    def raw(self, markdown):
        return [getattr(part, self.field) for part in self.render(Reply(markdown=markdown))]

    def shown(self, markdown):
        parts = [self.read(raw) for raw in self.raw(markdown)]
        for part in parts:
            part.text = part.text.replace("\u200b", "")
        return parts

    def text(self, markdown):
        return "\n".join(part.text for part in self.shown(markdown))


@pytest.fixture(scope="module", params=PLATFORMS)
def platform(request):
    return Renderer(request.param)


def letters(text):
    return "".join(re.findall(r"[A-Za-z0-9]", text))


def is_within(small, large):
    rest = iter(large)
    return all(character in rest for character in small)


@examples
@given(markdown=random_markdown, repeats=st.sampled_from([1, 1, 1, 40]))
def test_any_markdown_fits_pings_nobody_and_loses_no_word(platform, markdown, repeats):
    markdown *= repeats
    for part in platform.render(Reply.model_construct(markdown=markdown)):
        raw = getattr(part, platform.field)
        shown = platform.read(raw)
        assert shown.text.strip() and utf16_length(raw) <= platform.limit
        assert not shown.pings and "@someone" not in shown.text
        assert all(re.match("https?://", link) for link in shown.links)
        if platform.name == "slack":
            assert not slack_pings(part.plain) and len(part.plain) <= 4000
        if platform.name == "telegram":
            assert not telegram_mentions(part.plain) and utf16_length(part.plain) <= 4096
    written = "".join(item.text for item in parse(markdown))
    assert is_within(letters(written), letters(platform.text(markdown)))


@examples
@given(text=prose, style=st.sampled_from(["{}", "> {}", "- {}", "**a {} z**", "~~a {} z~~"]))
def test_literal_text_is_shown_as_it_is(platform, text, style):
    text = " ".join(text.split()) or "a"
    markdown = style.format(re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text))
    [shown] = platform.shown(markdown)
    # Slack has no way to show two backticks in prose.
    assert text in shown.text.replace("ˋ", "`")
    wanted = {"**": {"bold"}, "~~": {"strike"}}.get(style[:2], set())
    assert {name for name, _ in shown.styled} - {"code"} == wanted


@examples
@given(
    lines=st.lists(prose.filter(str.strip), min_size=1, max_size=4),
    repeats=st.sampled_from([1, 90]),
)
def test_code_stays_code_line_by_line(platform, lines, repeats):
    lines = [f"    {line};" for line in lines] * repeats
    parts = platform.shown("~~~~\n" + "\n".join(lines) + "\n~~~~")
    assert all({style for style, _ in part.styled} == {"code"} for part in parts)
    assert "\n".join(part.text for part in parts) == "\n".join(lines)


@examples
@given(titles=st.lists(prose, min_size=1, max_size=5), words=st.integers(0, 900))
def test_sources_stay_whole_and_together(platform, titles, words):
    urls = [f"https://wiki.example.com/{n}?a=1&b=2#c" for n in range(len(titles))]
    sources = [f"\\[{n}\\] [T{escape(t)}](<{urls[n]}>)" for n, t in enumerate(titles)]
    *body, last = platform.shown("Some words. " * words + "\n\n" + "\n".join(sources))
    assert last.links == urls and not any(part.links for part in body)
    assert all(part.text.rstrip().endswith("words.") for part in body)


def test_a_long_checklist_arrives_in_order(platform):
    steps = [f"{n}. Check that valve {n} is shut, and note its pressure." for n in range(1, 180)]
    assert len(platform.raw("\n".join(steps))) > 2
    assert platform.text("\n".join(steps)).splitlines() == steps


def test_code_that_fits_a_message_is_not_cut(platform):
    code = "\n".join(f"key_{n}: value" for n in range(65))
    prose = "word " * (platform.limit // 5 - 40)
    first, second = platform.shown(f"{prose}\n\n```yaml\n{code}\n```")
    assert not first.styled and second.text == code


def test_a_cut_fence_is_reopened_with_its_language():
    parts = Renderer("discord").raw("```yaml\n" + "key: value\n" * 400 + "```")
    assert len(parts) == 3
    assert all(part.startswith("```yaml\nkey") and part.endswith("value\n```") for part in parts)


def test_text_without_spaces_is_cut_between_sentences(platform):
    parts = platform.shown("报销必须在三十天内提交。" * 500)
    assert len(parts) > 1 and all(part.text.endswith("。") for part in parts)


def test_many_links_in_one_paragraph_all_work(platform):
    urls = [f"https://e.example/{n}" for n in range(400)]
    parts = platform.shown(" ".join(f"[a b]({url})" for url in urls))
    assert [link for part in parts for link in part.links] == urls


def test_a_link_longer_than_a_message_is_spelt_out(platform):
    url = "https://e.example/" + "x" * 5000
    assert platform.text(f"[here]({url})").replace("\n", "") == f"here {url}"


def test_links_survive_spaces_brackets_and_markers(platform):
    [shown] = platform.shown("[Leave](<https://w.example/Leave (EU)|*>), (https://w.example/a_b_).")
    assert shown.links == ["https://w.example/Leave%20%28EU%29%7C%2A", "https://w.example/a_b_"]


def test_a_chinese_address_stays_readable(platform):
    [shown] = platform.shown("见 https://w.example/差旅。")
    assert shown.text == "见 https://w.example/差旅。" and len(shown.links) == 1


def test_a_citation_mark_is_never_a_link_definition(platform):
    assert platform.text("Yes [1].\n\n[1]: notes") == "Yes [1].\n\n[1]: notes"


def test_break_tags_break_lines_except_in_code(platform):
    assert platform.text("a<br>b<BR />c `<br>` \\<br>") == "a\nb\nc <br> <br>"


def test_a_small_table_is_aligned(platform):
    table = "| City | Rate |\n|-|-|\n| Oslo | 190 |\n| Valencia | 95 |"
    assert platform.text(table) == "City      Rate\n--------  ----\nOslo      190\nValencia  95"


def test_other_tables_name_each_cell(platform):
    assert platform.text("| City | Rate |\n|-|-|\n| Oslo | 190 |") == "City: Oslo · Rate: 190"
    assert platform.text("| 城市 |\n|-|\n| 北京 |\n| 上海 |") == "• 城市: 北京\n• 城市: 上海"
    [wide] = platform.shown(
        f"| Step | Why |\n|-|-|\n| [a](https://e.example) | {'long ' * 20}|\n| b | {'long ' * 20}|"
    )
    assert wide.links == ["https://e.example"]
    assert [line[:7] for line in wide.text.splitlines()] == [
        *("Step: a", "Why: lo", "", "Step: b", "Why: lo")
    ]


def test_a_bold_row_stands_out(platform):
    table = "| City | Rate |\n|-|-|\n| {} | 190 |\n| **Rome** | **95** |"
    assert platform.text(table.format("Oslo")).splitlines()[2:] == ["Oslo  190", "Rome  95   ←"]
    [records] = platform.shown(table.format("北京"))
    assert records.styled == [("bold", "Rome"), ("bold", "95")]


def test_styles_work_inside_chinese(platform):
    [shown] = platform.shown("请**立即**运行`make`命令")
    assert shown.styled == [("bold", "立即"), ("code", "make")]


def test_a_command_with_backticks_can_be_copied(platform):
    [shown] = platform.shown("Run ``echo `date` now`` first")
    assert [text.strip() for _, text in shown.styled] == ["echo `date` now"]


def test_buttons_come_last_and_pings_leave_room(platform):
    notify = tuple(str(10**18 + n) for n in range(200))
    reply = Reply(markdown="x " * 5000, buttons=(Button(label="Yes", action="y"),), notify=notify)
    *others, last = platform.render(reply)
    assert last.buttons and not any(part.buttons for part in others)
    assert all(len(getattr(part, platform.field)) <= platform.limit for part in others)


@pytest.mark.parametrize("markdown", ["", " \n", "```\n```", "[]()"])
def test_a_rendered_reply_is_never_empty(platform, markdown):
    assert platform.text(markdown) == "…"


@pytest.mark.parametrize("marker", ["*", "[", "> ", "- ", "![", "*a _b "])
def test_deep_nesting_does_not_crash(marker):
    assert all(isinstance(item, Line) for item in parse(marker * 300 + "word" + marker[::-1] * 300))
