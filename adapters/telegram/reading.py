"""The text that a person sees in a Telegram message."""

from telegram import Message, MessageEntity, User

from adapters.incoming import join_lines


def entities_of(message: Message) -> dict[MessageEntity, str]:
    return message.parse_entities() if message.text else message.parse_caption_entities()


def mentions_me(entity: MessageEntity, words: str, me: User) -> bool:
    return entity.user == me or (entity.type == "mention" and words.lower() == me.name.lower())


def plain_text(message: Message, me: User) -> str:
    """Its text or caption, without the bot's mention and with the address of each link."""
    # Entity offsets count UTF-16 code units. Going backwards keeps the earlier ones valid.
    units = (message.text or message.caption or "").encode("utf-16-le")
    for entity, words in sorted(entities_of(message).items(), key=lambda each: -each[0].offset):
        start, end = 2 * entity.offset, 2 * (entity.offset + entity.length)
        if mentions_me(entity, words, me):
            units = units[:start] + units[end:]
        elif entity.url and entity.url != words:
            units = units[:end] + f" ({entity.url})".encode("utf-16-le") + units[end:]
    return units.decode("utf-16-le", errors="replace").strip()


def extras_of(message: Message) -> str:
    """The words of a poll, a checklist or a place, none of which has a text."""
    lines = []
    if poll := message.poll:
        lines += [poll.question, *(option.text for option in poll.options)]
    if checklist := message.checklist:
        lines += [checklist.title, *(task.text for task in checklist.tasks)]
    if venue := message.venue:
        lines += [venue.title, venue.address]
    return join_lines(lines)


def whole_text(message: Message, me: User) -> str:
    return join_lines([plain_text(message, me), extras_of(message)])
