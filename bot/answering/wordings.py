"""A stored question as editors read it: its words, and the questions that it follows."""

from dataclasses import dataclass

from bot.answering.matching.exact import wording_key
from storage.conversations.tables import Turn


@dataclass(frozen=True)
class Wording:
    text: str
    follows: tuple[str, ...] = ()  # oldest first; empty if it stands alone

    @classmethod
    def of(cls, turn: Turn) -> "Wording":
        *earlier, last = turn.query.split("\n")
        if earlier and turn.query != turn.question:
            return cls(last, tuple(earlier))
        question, query = (" ".join(text.split()) for text in (turn.question, turn.query))
        # A rewritten query may hold words from a private conversation that were never shared.
        return cls(question if turn.private and query not in question else query or question)

    @property
    def whole(self) -> str:
        return "\n".join([*self.follows, self.text])

    @property
    def key(self) -> str:
        return wording_key(self.whole)
