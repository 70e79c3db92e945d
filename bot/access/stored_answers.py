"""Checking a stored answer again whenever it is read."""

from collections.abc import Iterable

from agent.answer import Answer, Source
from agent.question import Turn as EarlierTurn
from bot.i18n import catalogue
from rag.library import View
from storage.conversations.tables import Turn


def wiki_sources(sources: Iterable[Source]) -> list[Source]:
    """Leave out what a tool said, which has no page."""
    return [each for each in sources if not each.source.startswith("tool:")]


def is_visible(answer: Answer, view: View) -> bool:
    return all(view.info(each.source, each.path) for each in wiki_sources(answer.sources))


def reread(turn: Turn, view: View) -> Answer:
    """The answer with everything removed that this audience may not see now."""
    answer = Answer.model_validate(turn.answer)
    visible = is_visible(answer, view)
    if not visible:
        text = catalogue.text("withdrawn", turn.language)
        answer = answer.model_copy(update={"answer": text, "sources": [], "status": "abstained"})
    answer.related = [each for each in answer.related if view.info(each.source, each.path)]
    if not (visible and all(view.info(source, path) for source, path in turn.consulted)):
        answer.trace = [step.model_copy(update={"detail": ""}) for step in answer.trace]
    return answer


def as_history(turns: Iterable[Turn], view: View) -> tuple[EarlierTurn, ...]:
    history = []
    for turn in turns:
        if turn.status not in ("answered", "abstained"):
            continue
        answer = reread(turn, view)
        sources = wiki_sources(answer.sources)
        # A rewritten query can hold words of the pages before it.
        query = turn.query if answer.status == turn.status else turn.question
        text = answer.answer if answer.status == "answered" else ""
        pages = tuple((each.source, each.path) for each in sources)
        history.append(EarlierTurn(turn.question, query, text, pages))
    return tuple(history)
