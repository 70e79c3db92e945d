"""Which session a message belongs to, and whether it is meant for the bot."""

import re
import time
from typing import Literal

from bot.messaging.messages import Incoming
from bot.services import Services
from storage.conversations import sessions

Role = Literal["asked", "overheard", "ignored"]
"""An overheard message is answered only with more confidence, and otherwise passed over."""

_ATTENTION_SECONDS = 3600  # a Telegram topic is one thread for ever
_QUESTION = re.compile(
    r"[?？]|[吗呢]\W*$|什么|怎么|哪|多少|如何"
    r"|^\W*(and|wh(at|en|ere|ich|o|y)|how|is|are|do|does|can|could|should)\b",
    re.IGNORECASE,
)


def session_key(incoming: Incoming) -> str:
    """A private session is never the thread's, even if the platform names both alike."""
    address = incoming.address
    key = f"{address.platform}:{incoming.conversation}"
    return f"{key} {address.user}" if address.private else key


async def role_of(services: Services, incoming: Incoming) -> Role:
    if incoming.addressed:
        return "asked"
    address = incoming.address
    session = await services.database.call(sessions.find, session_key(incoming))
    helping = services.config.channel(address.platform, address.channel).mode == "help"
    opening = helping and not (incoming.in_thread or incoming.to_others)
    if session is None or session.listening_to is None:
        return "overheard" if opening else "ignored"
    question = bool(_QUESTION.search(incoming.text))
    if session.listening_to == address.asker and not incoming.to_others:
        recent = time.time() - session.updated_at < _ATTENTION_SECONDS
        return "asked" if question and recent else "overheard"
    # Someone else has joined in, so from here on people talk with each other.
    await services.database.call(sessions.listen_to, session.id, None)
    return "overheard" if opening or (question and not incoming.to_others) else "ignored"
