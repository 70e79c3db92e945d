"""Building posts, and the outbox rows that queue them."""

import time

from agent.answer import Answer
from bot.config.settings import Config
from bot.i18n import catalogue
from bot.messaging.channels import settings_at
from bot.messaging.messages import Address, Incoming, Post
from bot.messaging.wording import answer_reply, button
from storage.conversations.tables import (
    ANSWER_STATUSES,
    CALLS_HELPERS,
    IS_RETRY,
    OFFERS_FACT,
    OFFERS_PERSON,
    Turn,
)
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
    chosen = settings_at(config, address).helpers
    entries = config.helpers if chosen is None else chosen
    return [each.partition(":")[2] for each in entries if each.startswith(f"{address.platform}:")]


def turn_post(config: Config, turn: Turn, *, unread_attachment: bool = False) -> Post:
    address, answer = Address.model_validate(turn.address), Answer.model_validate(turn.answer)
    helpers = helpers_of(config, address)
    names = _button_names(turn, has_helpers=bool(helpers))
    if turn.status == "unsure" and "share" in names:
        answer.warnings.append(catalogue.text("unsure.tell_editors", turn.language))
    if unread_attachment:
        answer.warnings.append(catalogue.text("attachment", turn.language))
    reply = answer_reply(answer, turn.language, [button(n, turn.id, turn.language) for n in names])
    if turn.answer.get(CALLS_HELPERS):
        reply = reply.model_copy(update={"notify": (*helpers,)})
    return Post(address=address, reply=reply, turn_id=turn.id)


def _button_names(turn: Turn, *, has_helpers: bool) -> list[str]:
    names = [*VOTES] if turn.status in ("answered", "unsure") else []
    is_retry = turn.answer.get(IS_RETRY)
    is_open = turn.status == "unsure" or (turn.private and turn.answer.get("partial"))
    if turn.superseded and not is_retry:  # its tool call waits for an admin
        names = ["allow"]
    elif turn.status == "abstained" and turn.private and not is_retry:
        names = ["share"]
    elif is_open and (turn.private or not has_helpers) and not is_retry:
        names.append("share")
    is_settled = turn.private and turn.status == "answered"
    if has_helpers and turn.status in ANSWER_STATUSES and not is_settled:
        names.append("person")
    if turn.answer.get(OFFERS_PERSON):
        names.append("pass_on")
    if turn.answer.get(OFFERS_FACT):
        names.append("keep")
    return names
