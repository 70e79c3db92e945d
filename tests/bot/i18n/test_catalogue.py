from string import Formatter

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.app.commands import command_table
from bot.i18n import catalogue
from bot.messaging.platform import COMMANDS


def fields(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name}


def test_chinese_has_every_message_with_the_same_placeholders():
    english, chinese = (catalogue.languages()[code] for code in ("en", "zh"))
    assert {k: fields(v) for k, v in chinese.items()} == {k: fields(v) for k, v in english.items()}


def test_every_command_has_a_handler_and_a_description(open_services):
    assert COMMANDS.keys() == {"ask", *command_table(open_services(index=False)).commands}
    assert all(catalogue.text(f"command.{name}", "en") for name in COMMANDS)


@pytest.mark.parametrize(
    ("message", "locale", "expected"),
    [
        ("How do I get on the VPN?", "zh-CN", "en"),
        ("staging VPN 怎么连？", "en-US", "zh"),
        ("What does the word 报销 mean on the expenses page of our wiki?", "", "en"),
        ("経費はどこですか", "", "en"),
        ("", "zh-TW", "zh"),
        ("", "fr", "en"),
    ],
)
def test_the_language_follows_the_asker(message, locale, expected):
    assert catalogue.language_of(message, locale) == expected


@given(st.text("ab1 *_`[]()<>!#&;|~\\-+=.:", min_size=1).map(str.strip).filter(bool))
@example("1.")
def test_escaped_text_stays_text(words):
    opening, inline, _ = MarkdownIt().enable("strikethrough").parse(catalogue.escape(words))
    assert opening.type == "paragraph_open"
    assert {child.type for child in inline.children} == {"text"}
    assert "".join(child.content for child in inline.children) == words
