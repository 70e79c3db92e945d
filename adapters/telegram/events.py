"""Converts Telegram's updates to `Incoming` messages."""

from telegram import (
    CallbackQuery,
    Chat,
    MaybeInaccessibleMessage,
    Message,
    MessageEntity,
    Update,
    User,
)

from adapters.incoming import conversation_of_post, kind_and_text, should_handle_edit
from bot.messaging.messages import Address, Incoming
from bot.messaging.platform import Receiver

_QUOTED_LENGTH = 2000
# Accepted in a group without `@bot`. A bare `/pause` or `/add` may be meant for another bot.
_UNADDRESSED_COMMANDS = ("ask", "help", "search")


async def from_update(update: Update, me: User, receiver: Receiver) -> Incoming | None:
    if update.callback_query:
        return await _from_button(update.callback_query, receiver)
    message = update.message or update.edited_message
    if message is None:
        return None
    incoming = await _from_message(message, me, receiver)
    if incoming and update.edited_message:
        sent = message.date.timestamp()
        return incoming if should_handle_edit(sent, addressed=incoming.addressed) else None
    return incoming


async def _from_message(message: Message, me: User, receiver: Receiver) -> Incoming | None:
    user = _author(message)
    direct = message.chat.type == Chat.PRIVATE
    written = message.text or message.caption or ""
    attached = bool(message.effective_attachment) and not message.sticker
    if user is None or not (written or attached):
        return None
    entities = message.parse_entities() if message.text else message.parse_caption_entities()
    mentions = [entity for entity in entities if entity.type in ("mention", "text_mention")]
    bot_mentions = [e for e in mentions if e.user == me or entities[e].lower() == me.name.lower()]
    replied = _replied(message)
    replies_to_me = replied is not None and replied.from_user == me
    addressed = direct or bool(bot_mentions) or replies_to_me
    kind, text = kind_and_text(_remove_entities(written, bot_mentions), addressed=addressed)
    if word := next((entities[e] for e in entities if _is_leading_command(e)), None):
        command = _command(word, me, direct=direct)
        if command is None:
            return None
        kind, text, addressed = "command", (command + written[len(word) :]).strip(), True
    replied_user = _author(replied) if replied else None
    address = _address(message, user, {"message": str(message.message_id)})
    if replied and replied_user:
        # The Bot API cannot read a chat's history, so this is the only context available.
        quoted = (replied.text or replied.caption or "")[:_QUOTED_LENGTH]
        address.details.update(quoted_user=replied_user, quoted_text=quoted)
    return Incoming(
        id=str(message.message_id),
        address=address,
        conversation=await _conversation(address, replied or message, receiver),
        kind=kind,
        text=text,
        addressed=addressed,
        in_thread=replied is not None,
        to_others=len(mentions) > len(bot_mentions)
        or (replied is not None and not replies_to_me and replied_user != user),
        has_attachment=attached,
        user_name=message.from_user.full_name if message.from_user else "",
        locale=(message.from_user and message.from_user.language_code) or "",
    )


async def _from_button(query: CallbackQuery, receiver: Receiver) -> Incoming | None:
    message = query.message
    if message is None or not query.data:
        return None
    details = {"message": str(message.message_id), "callback": query.id}
    address = _address(message, str(query.from_user.id), details)
    return Incoming(
        id=f"button:{query.id}",
        address=address,
        conversation=await _conversation(address, message, receiver),
        kind="button",
        text=query.data,
        in_thread=True,
        user_name=query.from_user.full_name,
        locale=query.from_user.language_code or "",
    )


def _author(message: Message) -> str | None:
    """Return the id of the person who wrote it, or None if no person did."""
    if message.is_automatic_forward:
        return None
    if message.sender_chat:
        # Not the bare id: a private reply to that would go to the whole group.
        return f"anonymous{message.sender_chat.id}"
    user = message.from_user
    return str(user.id) if user and not user.is_bot else None


def _replied(message: Message) -> Message | None:
    """In a topic, a message that replies to nothing arrives as a reply to the first one."""
    replied = message.reply_to_message
    if replied is None or replied.forum_topic_created:
        return None
    opens_topic = message.is_topic_message and replied.message_id == message.message_thread_id
    return None if opens_topic else replied


def _address(message: MaybeInaccessibleMessage, user: str, details: dict[str, str]) -> Address:
    # Outside a topic, `message_thread_id` only names the root of a reply chain.
    topic = isinstance(message, Message) and message.is_topic_message and message.message_thread_id
    return Address(
        platform="telegram",
        channel=str(message.chat.id),
        thread=str(topic) if topic else None,
        user=user,
        reach="direct" if message.chat.type == Chat.PRIVATE else "channel",
        details=details,
    )


async def _conversation(
    address: Address, message: MaybeInaccessibleMessage, receiver: Receiver
) -> str:
    """A topic or a private chat is one session. Elsewhere a chain of replies is."""
    if address.thread:
        return f"{address.channel}:topic:{address.thread}"
    if address.private:
        return address.channel
    if isinstance(message, Message) and message.from_user == message.get_bot().bot:
        known = await conversation_of_post(receiver, address, message.message_id)
    else:
        known = await receiver.conversation_of("telegram", address.channel, str(message.message_id))
    return known or f"{address.channel}:{message.message_id}"


def _is_leading_command(entity: MessageEntity) -> bool:
    return entity.type == MessageEntity.BOT_COMMAND and entity.offset == 0


def _command(word: str, me: User, *, direct: bool) -> str | None:
    """Return what `/search` or `/wiki@bot` stands for after `/wiki`; None if it is not ours."""
    name, _, target = word.removeprefix("/").lower().partition("@")
    if target and f"@{target}" != me.name.lower():
        return None
    if name == "wiki":
        return ""
    if name == "start":
        return "help" if direct or target else None
    return name if name in _UNADDRESSED_COMMANDS or direct or target else None


def _remove_entities(text: str, entities: list[MessageEntity]) -> str:
    units = text.encode("utf-16-le")  # entity offsets count UTF-16 code units
    for entity in sorted(entities, key=lambda entity: -entity.offset):
        units = units[: 2 * entity.offset] + units[2 * (entity.offset + entity.length) :]
    return units.decode("utf-16-le")
