"""Going back to quoting when the model fails, or nothing that it wrote passes review."""

from agent.answer import Answer
from agent.llm.messages import ModelUnavailable
from agent.nodes.quoted import answer, describe_quotes
from agent.nodes.state import Branch, State, Update
from agent.quoting.compose import quoted_answer


def give_up(state: State) -> Branch:
    """The branch of a node that has no written answer."""
    return "can_quote" if state.evidence and state.evidence.quotes else "no_answer"


def model_unavailable(state: State, error: ModelUnavailable) -> Update:
    return {
        "tokens": error.tokens,
        "warnings": ["model_unavailable"],
        "detail": str(error),
        "branch": give_up(state),
    }


async def quote(state: State) -> Update:
    """Quote the wiki in place of a written answer. Sentences already streamed stay in front."""
    assert state.evidence
    if not (state.draft and (shown := state.draft.shown).text):
        return await answer(state)
    quotes = state.evidence.quotes if state.evidence.enough else ()
    text, cited = quoted_answer(quotes, first_mark=len(shown.sources) + 1)
    sources = [*shown.sources, *cited]
    quoted = Answer(
        answer=f"{shown.text}\n\n{text}".rstrip(),
        status="answered",
        mode="generated",
        confidence=state.evidence.confidence,
        review=state.answer.review if state.answer else None,
        sources=sources,
    )
    return {"answer": quoted, "detail": describe_quotes(sources)}
