"""Going back to quoting when the model fails, or nothing that it wrote passes review."""

from dataclasses import replace

from agent.answer import Answer
from agent.llm.messages import ModelUnavailable
from agent.nodes.quoted import describe_quotes
from agent.nodes.state import Branch, State, Update
from agent.quoting.compose import quoted_answer
from agent.review.composer import Composer


def give_up(state: State) -> Branch:
    """The branch of a node that has no written answer."""
    return "can_quote" if state.evidence and state.evidence.enough else "no_answer"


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
    shown = state.draft.shown if state.draft else Composer()
    parts, sources = [shown.text] if shown.text else [], shown.sources
    for each in state.evidence.quotes if state.evidence.enough else ():
        text, [source] = quoted_answer(replace(state.evidence, quotes=(each,)))
        sources.append(source.model_copy(update={"n": len(sources) + 1}))
        parts.append(f"{text.removesuffix('[1]')}[{len(sources)}]")
    quoted = Answer(
        answer="\n\n".join(parts),
        status="answered",
        mode="generated" if shown.text else "quoted",
        confidence=state.evidence.confidence,
        review=state.answer.review if state.answer else None,
        sources=sources,
    )
    return {"answer": quoted, "detail": describe_quotes(sources)}
