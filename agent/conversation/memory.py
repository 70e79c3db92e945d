"""What the bot remembers of a user: facts kept at their request, and their earlier questions."""

import hashlib
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from agent.conversation.statements import find_statements, topic_of
from agent.question import ASKED_EARLIER
from rag.safety.masking import mask_secrets
from rag.search.bm25 import rank_texts
from rag.text.subjects import subject_words
from rag.text.terms import terms
from rag.text.words import content_stems, share, strip_invisible
from storage.conversations.memories import (
    erase_memories,
    erase_memory,
    expire_memories,
    read_memories,
    save_memory,
)
from storage.conversations.tables import StoredMemory
from storage.database import Database
from storage.errors import WikiBotError

LONGEST_FACT = 500
HALF_LIFE_SECONDS = 30 * 86_400
_KEPT = {"fact": 50, "exchange": 200}
_RECALLED_FACTS = 8
_RECALLED_EXCHANGES = 2
_MIN_STRENGTH = 0.2


@dataclass(frozen=True)
class Fact:
    id: str
    text: str


class Memory:
    """Blocking. The caller decides where a memory may be used: in private replies only."""

    def __init__(self, database: Database, clock: Callable[[], float] = time.time) -> None:
        self._database = database
        self._clock = clock

    def remember(self, user: str, fact: str) -> list[str]:
        """Returns the facts that it displaces, which the user must be told: one on the same
        topic, or the oldest if there are too many."""
        fact = " ".join(strip_invisible(fact).split())
        if not fact:
            raise WikiBotError("Say what to remember, such as: I work in the Berlin office.")
        if len(fact) > LONGEST_FACT:
            raise WikiBotError(f"A memory holds at most {LONGEST_FACT} characters. Shorten it.")
        before = self.facts(user)
        statements, nothing_else = find_statements(fact)
        for statement in statements if nothing_else and len(statements) > 1 else [fact]:
            self._save(user, "fact", topic_of(statement), statement)
        after = {each.casefold() for each in self.facts(user)}
        return [each for each in before if each.casefold() not in after]

    def note_exchange(self, user: str, query: str) -> None:
        """Only the question is kept: the answer's pages may change or be restricted later."""
        query = _as_exchange(query)
        if topic := " ".join(sorted(content_stems(query))):
            self._save(user, "exchange", topic, query)

    def recall(self, user: str, question: str) -> tuple[str, ...]:
        """Facts, by relevance and then newest first, followed by related earlier questions."""
        facts = self.facts(user)
        ranked = [facts[position] for position in rank_texts(terms(question), facts)]
        return (*ranked[:_RECALLED_FACTS], *self._related_exchanges(user, question))

    def _related_exchanges(self, user: str, question: str) -> list[str]:
        """By the share of words in common: unlike a BM25 score, it can have a fixed threshold."""
        asked, subject = content_stems(question), _subject(question)
        exchanges = []
        for exchange in read_memories(self._database, user, "exchange"):
            earlier = content_stems(exchange.text)
            decay = 0.5 ** ((self._clock() - exchange.noted_at) / HALF_LIFE_SECONDS)
            strength = (share(asked, earlier) + share(earlier, asked)) / 2 * decay
            if strength >= _MIN_STRENGTH and earlier != asked and subject & _subject(exchange.text):
                exchanges.append((strength, ASKED_EARLIER + exchange.text))
        strongest = sorted(exchanges, reverse=True)[:_RECALLED_EXCHANGES]
        return [text for _, text in strongest]

    def facts(self, user: str) -> list[str]:
        """Newest first."""
        return [fact.text for fact in self.listed(user)]

    def listed(self, user: str) -> list[Fact]:
        """Newest first. An id names the text, so an old button cannot delete its replacement."""
        return [Fact(_id(m), m.text) for m in read_memories(self._database, user, "fact")]

    def forget_fact(self, user: str, fact_id: str) -> str | None:
        """Returns its text, or None if the user has no such fact."""
        for memory in read_memories(self._database, user, "fact"):
            if _id(memory) == fact_id:
                erase_memory(self._database, memory)
                return memory.text
        return None

    def exchanges(self, user: str) -> list[str]:
        """The earlier questions that are kept, newest first."""
        return [memory.text for memory in read_memories(self._database, user, "exchange")]

    def forget_exchanges(self, user: str, queries: Iterable[str]) -> None:
        texts = {mask_secrets(_as_exchange(query)) for query in queries}
        for memory in read_memories(self._database, user, "exchange"):
            if memory.text in texts:
                erase_memory(self._database, memory)

    def forget(self, user: str) -> None:
        erase_memories(self._database, user)

    def expire(self, before: float) -> None:
        expire_memories(self._database, before)

    def _save(self, user: str, kind: str, topic: str, text: str) -> None:
        memory = StoredMemory(
            user=user,
            kind=kind,
            topic=hashlib.sha256(topic.encode()).hexdigest()[:32],
            text=mask_secrets(text),
            noted_at=self._clock(),
        )
        save_memory(self._database, memory, keep=_KEPT[kind])


def _as_exchange(query: str) -> str:
    return " ".join(strip_invisible(query).split())[-LONGEST_FACT:]


def _id(memory: StoredMemory) -> str:
    return hashlib.sha256(f"{memory.topic} {memory.text}".encode()).hexdigest()[:16]


def _subject(text: str) -> set[str]:
    """Without words such as "how much" and "again", which do not make two questions related."""
    return content_stems(" ".join(word.text for word in subject_words(text)))
