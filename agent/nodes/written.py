"""The nodes that lead to a written draft: rewrite the query, gather passages, write."""

import asyncio

from agent.conversation.followups import standalone_query
from agent.conversation.rewriting import usable_query
from agent.evidence.screened import wiki_passages, with_neighbours
from agent.llm.messages import ModelUnavailable
from agent.nodes.fallback import give_up, model_unavailable
from agent.nodes.quoted import contextualize, grade
from agent.nodes.review import stream_reviewed_text
from agent.nodes.state import State, Update
from agent.nodes.writer import Writer
from agent.question import ASKED_EARLIER, Question
from agent.writing import prompts

# NEED_MORE counts only this near the start. Later on, it is a weak model repeating its prompt.
_KEYWORD_CHARACTERS = 40


async def rewrite(writer: Writer, state: State) -> Update:
    """Make the query as without a model, then let the model rewrite it if it is a follow-up."""
    update = await contextualize(state)
    question = state.question
    if update["branch"] == "smalltalk" or not (question.history or question.thread):
        return update
    messages = await asyncio.to_thread(prompts.rewrite_prompt, question, writer.model.prompt_tokens)
    try:
        reply = await writer.model.complete(messages)
    except ModelUnavailable as error:
        if error.is_down:
            update |= {"model_is_down": True, "warnings": ["model_unavailable"]}
        return update | {"tokens": error.tokens, "detail": f"{update['detail']}\n{error}"}
    if query := await asyncio.to_thread(usable_query, reply.text, question):
        # Facts about the asker are added to the query the same way as without a model.
        facts = tuple(fact for fact in question.memories if not fact.startswith(ASKED_EARLIER))
        rewritten = Question(query, question.language, memories=facts)
        query = await asyncio.to_thread(standalone_query, rewritten, state.view)
        update |= {"query": query, "detail": f"Query, rewritten by the model: {query}"}
    return update | {"tokens": reply.tokens}


async def gather(writer: Writer, state: State) -> Update:
    """Grade the hits as without a model, then collect the passages for the prompt. If there are
    none to send, the grade's own branch stands."""
    update = await grade(state)
    is_enough = update["evidence"].enough
    # When nobody asked the bot, thin evidence is not worth a call to the model.
    if state.question.strict and not is_enough:
        return update
    hits = await asyncio.to_thread(with_neighbours, state.hits, state.view)
    passages = await asyncio.to_thread(wiki_passages, hits)
    state.research.add(passages)
    if withheld := sum(len(h.chunk.blocks) for h in hits) - sum(len(p.blocks) for p in passages):
        update["detail"] += f"\nSuspicious blocks kept from the model: {withheld}"
    if writer.may_use_tools(state.question) and not is_enough:
        update["branch"] = "needs_tools"
    elif passages:
        update["branch"] = "ready"
    return update


async def write(writer: Writer, state: State) -> Update:
    """Ask the model for the answer, and stream each sentence once it has passed review."""
    if not state.research.passages:
        return {"detail": "There is no passage to write from", "branch": give_up(state)}
    may_ask = writer.may_use_tools(state.question) and not state.research.steps
    prompt = await writer.prompt(state, prompts.MAY_ASK if may_ask else "")
    draft = writer.new_draft(state, prompt)

    async def review_so_far(text: str) -> None:
        if draft.may_have_new_sentence(text):
            await asyncio.to_thread(draft.read, text)
            await stream_reviewed_text(state, draft)

    try:
        on_text = review_so_far if state.listener else None
        reply = await writer.model.complete(prompt.messages, on_text=on_text)
    except ModelUnavailable as error:
        update = model_unavailable(state, error)
        if draft.shown.text:  # streamed text cannot be taken back, so the answer must hold it
            update |= {"draft": draft, "branch": "can_quote"}
        return update
    asks_for_more = prompts.NEED_MORE in reply.text[:_KEYWORD_CHARACTERS]
    if may_ask and asks_for_more and not draft.shown.text:
        return {
            "tokens": reply.tokens,
            "detail": "The model asks for more",
            "branch": "needs_tools",
        }
    return writer.submit_draft(draft, reply)
