"""Renders a reply as Discord messages."""

from dataclasses import dataclass

from adapters.markup import discord
from adapters.markup.splitting import split, utf16_length
from adapters.markup.writing import MAX_MENTIONS
from bot.messaging.messages import Button, Reply

_CONTENT_LIMIT = 2000
_PING_LENGTH = 25
_BUTTON_LIMIT = 25


@dataclass(frozen=True)
class Part:
    content: str
    number: int = 1
    buttons: tuple[Button, ...] = ()
    notify: tuple[int, ...] = ()
    brief: bool = False


def render(reply: Reply) -> list[Part]:
    notify = tuple(int(target) for target in reply.notify if target.isdecimal())[:MAX_MENTIONS]
    limit = _CONTENT_LIMIT - _PING_LENGTH * len(notify)
    documents = split(
        reply.markdown, lambda item: (utf16_length(discord.write([item])) + 1) / limit
    )
    # Discord refuses a message in which two buttons share an action.
    buttons = tuple({button.action: button for button in reply.buttons}.values())
    return [
        Part(
            content=discord.write(document),
            number=number,
            buttons=buttons[:_BUTTON_LIMIT] if number == len(documents) else (),
            notify=notify if number == 1 else (),
            brief=reply.brief,
        )
        for number, document in enumerate(documents, 1)
    ]
