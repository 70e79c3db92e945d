"""Whether a message is meant for the bot."""

import re
import time
from typing import Literal

from bot.answering.understanding import FOLLOW_UP_SECONDS
from bot.config.settings import Config
from bot.messaging.channels import settings_at
from bot.messaging.messages import Incoming, session_key
from rag.text.wordlists import any_of, word_list
from storage.conversations import sessions, turns
from storage.database import Database

Role = Literal["asked", "overheard", "ignored"]
"""An overheard message needs a higher confidence to be answered, and otherwise gets no reply."""


def _any(name: str, language: str = "en") -> str:
    return f"({any_of(word_list(name, language))})"


# Stricter about verbs than `splitting.is_question`, since a mistake here interrupts people.
_QUESTION = re.compile(
    rf"\?(?!\w+=)|？|{_any('question_particles', 'zh')}\W*$|{_any('interrogatives', 'zh')}"
    rf"|^\W*{_any('question_openers')}\b"
    rf"|^\W*({_any('question_lead_ins')}\W+){{0,3}}"
    rf"({_any('question_words')}|{_any('question_verbs')} {_any('question_subjects')})\b",
    re.IGNORECASE,
)


def looks_like_question(text: str) -> bool:
    return bool(_QUESTION.search(text))


async def role_of(config: Config, database: Database, incoming: Incoming) -> Role:
    if incoming.from_bot and await _has_answered_a_bot(config, database, incoming):
        return "ignored"
    if incoming.addressed:
        return "asked"
    address = incoming.address
    session = await database.call(sessions.find, session_key(incoming))
    helping = settings_at(config, address).mode == "help"
    new_in_help_channel = helping and not (incoming.in_thread or incoming.to_others)
    if session is None or session.listening_to is None:
        return "overheard" if new_in_help_channel else "ignored"
    question = looks_like_question(incoming.text)
    if session.listening_to == address.asker and not incoming.to_others:
        recent = time.time() - session.updated_at < FOLLOW_UP_SECONDS
        return "asked" if question and recent else "overheard"
    # Someone else has joined in, so later messages are probably between people.
    await database.call(sessions.listen_to, session.id, None)
    return (
        "overheard" if new_in_help_channel or (question and not incoming.to_others) else "ignored"
    )


async def _has_answered_a_bot(config: Config, database: Database, incoming: Incoming) -> bool:
    """Bots get one answer in a thread, so that none can keep a conversation with ours going."""
    session = await database.call(sessions.find, session_key(incoming))
    earlier = await database.call(turns.of_session, session.id) if session else []
    return any(turn.user.partition(":")[2] in config.slack.bots for turn in earlier)
