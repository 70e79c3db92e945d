"""What a reply leaves open."""

from collections.abc import Sequence

from agent.evidence.reading import Reading
from agent.nodes.state import State
from agent.question import Subquestion
from agent.writing.draft import Draft
from rag.text.words import content_stems


def subquestions(state: State) -> tuple[Subquestion, ...]:
    """Empty unless the message has several questions."""
    if len(state.readings) < 2:
        return ()
    answer = state.answer
    if answer and answer.sources and state.parts:
        are_open = [part.status != "answered" for part in state.parts]
    elif draft := _draft_with_gap(state):
        are_open = _named_as_missing([each.lines[-1] for each in state.readings], draft)
    else:
        are_open = [not answer or answer.status != "answered"] * len(state.readings)
    return tuple(
        Subquestion(each.lines[-1:] if is_open and _is_new_topic(each) else each.lines, is_open)
        for each, is_open in zip(state.readings, are_open, strict=False)
    )


def is_open_and_alone(state: State) -> bool:
    """Whether the one question got no sure answer, and needs none of those it was read with."""
    is_sure = state.answer and state.answer.status == "answered"
    return not is_sure and len(state.readings) == 1 and _is_new_topic(state.readings[0])


def is_partial(state: State) -> bool:
    return bool(_draft_with_gap(state)) or len({each.is_open for each in subquestions(state)}) > 1


def _is_new_topic(reading: Reading) -> bool:
    """A question that the wiki cannot answer finds more together with any earlier one, so that it
    was read with them does not make it a follow-up."""
    return reading.depends < 0.5


def _draft_with_gap(state: State) -> Draft | None:
    is_written = state.answer and state.answer.mode == "generated"
    return state.draft if is_written and state.draft and state.draft.has_gap else None


def _named_as_missing(questions: Sequence[str], draft: Draft) -> list[bool]:
    """The model says in its own words what the wiki lacks. If they fit no question, all count."""
    unsupported = (v for v in draft.verdicts if v.aside or v.fault or not v.support)
    said = content_stems(" ".join(verdict.content.text for verdict in unsupported))
    stems = [content_stems(question) for question in questions]
    telling = said - set.intersection(*stems)
    named = [bool(each & telling) for each in stems]
    return named if any(named) else [True] * len(questions)
