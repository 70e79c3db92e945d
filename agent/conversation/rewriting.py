"""Deciding whether a model's rewriting of a follow-up may be searched."""

from agent.question import Question
from agent.review.claims import take_marks
from agent.review.figures import unknown_figures
from agent.review.names import unknown_names
from agent.review.signals import is_negative
from rag.text.words import content_stems, share

_LONGEST = 300


def usable_query(reply: str, question: Question) -> str | None:
    """The query, or None if the model answered, wrote too much or changed the subject."""
    lines = reply.strip().splitlines()
    if len(lines) != 1 or len(reply) > _LONGEST or take_marks(reply)[1] or "_ANSWER" in reply:
        return None
    query = lines[0].removeprefix("Query:").strip(" \"'`“”")
    written, asked = content_stems(query), content_stems(question.text)
    earlier = [f"{turn.query} {turn.answer}" for turn in question.history[-2:]]
    known = asked | content_stems(" ".join([*earlier, *question.thread]))
    lost = [*unknown_names(question.text, query), *unknown_figures(question.text, [], query)]
    keeps_names = not lost and (is_negative(query) or not is_negative(question.text))
    keeps_subject = len(asked) < 3 or share(asked, written) >= 0.3
    return query if written & known and keeps_names and keeps_subject else None
