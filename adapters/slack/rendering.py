"""Renders a reply as Slack messages."""

import re
from dataclasses import dataclass
from typing import Any

from adapters.markup import slack
from adapters.markup.document import Code, Line
from adapters.markup.splitting import split, utf16_length
from adapters.markup.writing import MAX_MENTIONS, plain_text
from bot.messaging.messages import Button, Reply

_SECTION_LIMIT = 3000
_EDIT_LIMIT_BYTES = 4000  # for the `text` of chat.update
_LABEL_LIMIT = 75
_BUTTON_LIMIT = 25


@dataclass(frozen=True)
class Part:
    mrkdwn: str
    plain: str
    buttons: tuple[Button, ...] = ()
    brief: bool = False

    def formatted(self) -> dict[str, Any]:
        # Without `verbatim`, Slack turns "@here" into a ping.
        text = {"type": "mrkdwn", "text": self.mrkdwn, "verbatim": True}
        blocks: list[dict[str, Any]] = [{"type": "section", "text": text, "expand": True}]
        if self.buttons:
            elements = [_button(button, number) for number, button in enumerate(self.buttons)]
            blocks.append({"type": "actions", "elements": elements})
        return {"text": self.mrkdwn, "blocks": blocks}

    def unformatted(self) -> dict[str, Any]:
        return {"text": self.plain, "blocks": []}


def render(reply: Reply) -> list[Part]:
    targets = [target for target in reply.notify if re.fullmatch(r"\w+", target)]
    pings = " ".join(map(_ping, targets[:MAX_MENTIONS]))
    prefix = pings + "\n" if pings else ""

    def share(item: Line | Code) -> float:
        mrkdwn, plain = slack.write([item]), slack.escape(plain_text([item]))
        size = max(len(mrkdwn.encode()), len(plain.encode()))
        return max(
            (utf16_length(mrkdwn) + 1) / (_SECTION_LIMIT - len(prefix)),
            (size + 1) / (_EDIT_LIMIT_BYTES - len(prefix.encode())),
        )

    documents = split(reply.markdown, share)
    return [
        Part(
            mrkdwn=(prefix if number == 1 else "") + slack.write(document),
            plain=(prefix if number == 1 else "") + slack.escape(plain_text(document)),
            buttons=reply.buttons[:_BUTTON_LIMIT] if number == len(documents) else (),
            brief=reply.brief,
        )
        for number, document in enumerate(documents, 1)
    ]


def _ping(target: str) -> str:
    return f"<!subteam^{target}>" if target.startswith("S") else f"<@{target}>"


def _button(button: Button, number: int) -> dict[str, Any]:
    return {
        "type": "button",
        "text": {"type": "plain_text", "text": button.label[:_LABEL_LIMIT]},
        "action_id": f"wikibot-{number}",
        "value": button.action,
    }
