"""What follows `/wiki` is a command only if it has that command's form."""

import pytest

from bot.chat.parsing import is_pause_or_hide, language_of, read_command
from tests.fakes.plain import PlainPlatform
from tests.support import WIKI


def typed(text, **fields):
    return PlainPlatform().incoming(text, kind="command", **fields)


@pytest.mark.parametrize(
    "text",
    [
        "where is the parking gate",
        "食堂几点开门",
        "forget my password, what now?",
        "forget password",
        "forget?",
        "status of the VPN?",
        "new laptop",
        "help me with leave",
        "login to the VPN fails",
        "memory upgrade for my laptop",
        "pause my pension payments",
        "resume template",
        "reindex the search cluster",
        "approved vendors",
        "approved remove from the list?",
        "gaps in my CV",
        "lint rules for Python",
        "draft a contract",
        "draft skill matrix, where is it?",
        "draft revise policy for contracts",
        "add a user to Okta?",
        "add a user to Okta",
        "add a user to Okta? Thanks.",
        "add Okta users, how?",
        "add 用户怎么加",
        "add node.js?",
        "hide my status in Slack",
        "remember my password?",
        "remember when payday is",
        'remember "A" or "B"?',
        "unhide a channel, how?",
    ],
)
def test_a_question_is_asked_whole(text):
    assert read_command(typed(text)) == ("ask", text)


@pytest.mark.parametrize(
    "text",
    [
        "forget",
        "pause off",
        "reindex CONFIRM",
        "approved accept 0a1b2c",
        "search how do I get on the VPN?",
        "ask forget",
        "draft gap How do I park?",
        "draft skill Restart billing pages: a.md, b.md",
        "draft revise 0a1b2c Can it be shorter?",
        "add https://example.com/faq?page=2",
        "add The fire drill is on Mondays",
        "add Where is the shed? Behind the office.",
        "add The form is at https://example.com/f?id=2",
        "add 消防演习在周一",
        "hide hr/pay.md",
        "hide Pay scale",
        "unhide old notes.md",
        "remember my office is Lisbon",
    ],
)
def test_a_command_in_its_form_is_one(text):
    name, _, argument = text.partition(" ")
    assert read_command(typed(text)) == (name, argument)


def test_quotes_or_a_menu_make_it_a_command():
    assert read_command(typed("add “who pays?”")) == ("add", "who pays?")
    assert read_command(typed("add who pays?", from_menu=True)) == ("add", "who pays?")


def test_a_question_has_its_own_language_and_waits_its_turn():
    assert language_of(typed("食堂几点开门")) == "zh"
    assert language_of(typed("ask", context=("食堂几点开门",))) == "zh"
    assert is_pause_or_hide(typed("pause")) and not is_pause_or_hide(typed("pause my pension"))


async def test_a_question_erases_stores_and_hides_nothing(start_chat):
    pages = WIKI | {"faq.md": "# Who pays for parking?\n\nThe company pays.\n"}
    chat = await start_chat(pages, admins=["slack:U1"])
    await chat.command("remember I work in Lisbon")
    assert "Elm Street" in await chat.command("where is the parking gate?")
    assert "erased" not in await chat.command("forget my password, what now?")
    assert '/wiki remember "…"' in await chat.command("remember my badge number?")
    assert '/wiki add "…"' in await chat.command("add a user to Okta")
    assert '/wiki hide "…"' in await chat.command("hide parking?")
    memory = await chat.command("memory")
    assert "Lisbon" in memory and "badge" not in memory
    assert await chat.bot.services.moderation.hidden() == []

    for text in ("add Okta user", "hide Who pays for parking?"):
        reply = await chat.command(text, user="U2")
        assert reply and "Only admins" not in reply and "in quotes" not in reply
    assert "Only admins" in await chat.command("add The gate is shut.", user="U2")
    assert "Hid" in await chat.command("hide Who pays for parking?")
    assert "Hid" in await chat.command("hide parking")
