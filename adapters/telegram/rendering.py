"""Renders a reply as Telegram messages."""

import re
from dataclasses import dataclass

from adapters.markup import telegram
from adapters.markup.document import Code, Document, Line
from adapters.markup.splitting import split, utf16_length
from adapters.markup.writing import MAX_MENTIONS, plain_text
from bot.messaging.messages import Button, Reply

_TEXT_LIMIT = 4096
_ENTITY_LIMIT = 100  # past it, Telegram silently drops links
NAME_LENGTH = 30
_PING_LENGTH = 50 + 5 * NAME_LENGTH  # a link around a name, escaped


@dataclass(frozen=True)
class Part:
    html: str
    plain: str
    buttons: tuple[Button, ...] = ()
    notify: tuple[str, ...] = ()
    brief: bool = False


def render(reply: Reply) -> list[Part]:
    notify = tuple(one for one in reply.notify if re.fullmatch(r"@?\w+", one))[:MAX_MENTIONS]

    def share(item: Line | Code) -> float:
        html = telegram.write([item])
        length = max(utf16_length(html), utf16_length(_plain([item]))) + 1
        return max(
            length / (_TEXT_LIMIT - _PING_LENGTH * len(notify)),
            html.count("</") / (_ENTITY_LIMIT - len(notify)),
        )

    documents = split(reply.markdown, share)
    return [
        Part(
            html=telegram.write(document),
            plain=_plain(document),
            buttons=reply.buttons if number == len(documents) else (),
            notify=notify if number == 1 else (),
            brief=reply.brief and len(documents) == 1,
        )
        for number, document in enumerate(documents, 1)
    ]


def _plain(document: Document) -> str:
    return telegram.break_mentions(plain_text(document))
