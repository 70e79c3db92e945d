"""Whether what follows `/wiki` is a command or a question.

It is a command only if it has that command's form. In doubt it is a question, which changes
nothing.
"""

import re

from bot.chat.threads import looks_like_question
from bot.i18n import catalogue
from bot.messaging.messages import Incoming
from bot.messaging.platform import COMMANDS

# These take any words, and store or hide something.
FREE_TEXT = frozenset({"add", "hide", "remember", "unhide"})

_ARGUMENTS = {
    "approved": r"(accept|remove)\s+\w+|accept\s+[0-9a-f]{12}\s.+",
    "ask": r".+",
    "draft": r"gap\s.+|(overview|skill)\s.*[^?？]|show\s+\w+|revise\s+[0-9a-f]+\s.+",
    "pause": "off",
    "reindex": "confirm",
    "search": r".+",
}
_QUOTED = re.compile(r'["“「]([^"“”「」]+)["”」]')
_LINK_OR_PATH = re.compile(r"<?\w+://\S*[^\s?？]|[\w-]+([/.][\w-]+)+")
_FULL_STOPS = (".", "。", "!", "！")


def split_command(text: str) -> tuple[str, str]:
    name, argument, *_ = *re.split(r"\s+", text.strip(), maxsplit=1), ""
    return name.lower() or "help", argument


def read_command(incoming: Incoming, *, may_run: bool = True) -> tuple[str, str]:
    """The command's name and argument, which for a question are `ask` and the whole text.

    `may_run` tells whether the sender is allowed the command that the first word names.
    """
    name, argument = split_command(incoming.text)
    if name in FREE_TEXT and (quoted := _QUOTED.fullmatch(argument)):
        return name, quoted[1]
    if name in COMMANDS and (incoming.from_menu or not argument or _fits(name, argument, may_run)):
        return name, argument
    return "ask", incoming.text.strip()


def _fits(name: str, argument: str, may_run: bool) -> bool:
    if name not in FREE_TEXT:
        form = _ARGUMENTS.get(name)
        return bool(form and re.fullmatch(form, argument, re.IGNORECASE | re.DOTALL))
    if _LINK_OR_PATH.fullmatch(argument):
        return True
    # In "add a user to Okta" the words go on from the verb. A note or a title starts anew.
    goes_on = argument[0].islower()
    if not goes_on and argument.endswith(_FULL_STOPS):
        return True
    if not may_run or looks_like_question(argument):
        return False
    return not goes_on or name in ("remember", "unhide")


def is_pause_or_hide(incoming: Incoming) -> bool:
    """These commands stop wiki text from going out, so they skip the queue."""
    if incoming.kind != "command":
        return False
    # Whether the words after `hide` name a page is known only later.
    return read_command(incoming)[0] == "pause" or split_command(incoming.text)[0] == "hide"


def language_of(incoming: Incoming) -> str:
    if incoming.kind == "button":  # its action ends with the language of its message
        return catalogue.language_of("", incoming.locale or incoming.text.rpartition(" ")[2])
    name, argument = split_command(incoming.text)
    words = argument if incoming.kind == "command" and name in COMMANDS else incoming.text
    words = words or "".join(incoming.context[-1:])
    return catalogue.language_of(words[:2000], incoming.locale)
