"""Building posts, and the outbox rows that queue them."""

import time

from agent.answer import Answer
from bot.config.settings import Config
from bot.i18n import catalogue
from bot.messaging.messages import Address, Incoming, Post
from bot.messaging.wording import answer_reply, button
from storage.conversations.tables import ANSWER_STATUSES, Turn
from storage.queues.tables import Outbox

NOTICE = "notice "  # starts the outbox key of a notice
VOTES = ("helpful", "not_helpful")  # the names of their buttons


def outbox_row(key: str, conversation: str, post: Post) -> Outbox:
    return Outbox(
        key=key,
        platform=post.address.platform,
        channel=post.address.channel,
        conversation=conversation,
        user=post.address.asker,
        address=post.address.model_dump(),
        reply=post.reply.model_dump(),
        turn_id=post.turn_id,
        created_at=time.time(),
    )


def reply_key(incoming: Incoming, position: int = 0) -> str:
    return f"{incoming.address.platform}:{incoming.address.channel}:{incoming.id}:{position}"


def helpers_of(config: Config, address: Address) -> list[str]:
    """The users and groups to mention when someone asks for a person, by the platform's ids."""
    chosen = config.channel(address.platform, address.channel).helpers
    entries = config.helpers if chosen is None else chosen
    return [each.partition(":")[2] for each in entries if each.startswith(f"{address.platform}:")]


def turn_post(config: Config, turn: Turn, *, unread_attachment: bool = False) -> Post:
    address, answer = Address.model_validate(turn.address), Answer.model_validate(turn.answer)
    names = [*VOTES] if turn.status in ("answered", "unsure") else []
    # A helper who is mentioned in a private conversation would not see it.
    has_helpers = not turn.private and bool(helpers_of(config, address))
    if turn.superseded:  # a new turn is superseded only if its tool call waits for an admin
        names = ["allow"]
    elif turn.status == "abstained" and turn.private:
        names = ["share"]
    elif turn.status == "unsure" and not has_helpers:
        names.append("share")
        answer.warnings.append(catalogue.text("unsure.tell_editors", turn.language))
    if turn.status in ANSWER_STATUSES and has_helpers:
        names.append("person")
    if unread_attachment:
        answer.warnings.append(catalogue.text("attachment", turn.language))
    buttons = [button(name, turn.id, turn.language) for name in names]
    return Post(
        address=address, reply=answer_reply(answer, turn.language, buttons), turn_id=turn.id
    )
