"""A stored question as editors read it: its words, and the questions that it follows."""

from dataclasses import dataclass

from agent.answer import Answer
from bot.answering.matching.exact import content_words, wording_key
from rag.text.wordlists import word_list
from rag.text.words import words
from storage.conversations.tables import STANDS_ALONE, SUBQUESTIONS, Turn

_REFERENCES = word_list("references", "en", "zh")  # such as "it"


@dataclass(frozen=True)
class Wording:
    text: str
    follows: tuple[str, ...] = ()  # oldest first; empty if it stands alone

    @classmethod
    def of(cls, turn: Turn) -> "Wording":
        *earlier, last = turn.query.split("\n")
        if own := {each["lines"][-1] for each in turn.answer.get(SUBQUESTIONS, ())}:
            return cls(" ".join(turn.question.split()), tuple(e for e in earlier if e not in own))
        if earlier and turn.query != turn.question:
            return cls(last, () if turn.answer.get(STANDS_ALONE) else tuple(earlier))
        question, query = (" ".join(text.split()) for text in (turn.question, turn.query))
        # A rewritten query may hold words from a private conversation that were never shared.
        return cls(question if turn.private and query not in question else query or question)

    @property
    def whole(self) -> str:
        return "\n".join([*self.follows, self.text])

    @property
    def key(self) -> str:
        return wording_key(self.whole)


def separate_questions(turn: Turn) -> list[Turn]:
    """A turn for each question of a message that has several, with an id such as `ID.0` and none
    of the reply. They are never stored."""
    found = []
    for number, each in enumerate(turn.answer.get(SUBQUESTIONS, ())):
        answer = Answer(status="abstained" if each["is_open"] else "answered")
        own = {
            "id": f"{turn.id}.{number}",
            "question": each["lines"][-1],
            "query": "\n".join(each["lines"]),
            "answer": answer.model_dump(),
            "status": answer.status,
        }
        found.append(Turn(**turn.model_dump() | own))
    return found


def stored_id(turn_id: str) -> str:
    """Of the turn that a separate question comes from."""
    return turn_id.partition(".")[0]


def may_stand_alone(question: str) -> bool:
    return len(content_words(question)) > 1 and _REFERENCES.isdisjoint(words(question))
