"""The nodes that lead to a written draft: rewrite the query, gather passages, write."""

import asyncio

from agent.conversation.followups import standalone_query
from agent.conversation.rewriting import usable_query
from agent.evidence.screened import screened
from agent.llm.messages import ModelUnavailable, ToolsRefused
from agent.nodes.quoted import contextualize, grade
from agent.nodes.review import reviewing
from agent.nodes.state import State, Update
from agent.nodes.writer import Writer
from agent.question import ASKED_EARLIER, Question
from agent.review.draft import Draft
from agent.writing import prompts, reranking, selection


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
    """Fill the prompt with passages. The model decides whether they answer, so the judge does
    not read them first, unless nobody asked the bot and a call may be wasted."""
    if state.question.strict and (graded := await grade(state))["branch"] == "thin":
        return graded
    hits = await asyncio.to_thread(selection.candidates, state.query, state.hits, state.view)
    tokens, notes = 0, []
    if writer.reranks and hits[1:]:
        budget = writer.model.prompt_tokens
        messages = await asyncio.to_thread(reranking.rerank_prompt, state.query, hits, budget)
        try:
            reply = await writer.model.complete(messages)
        except ModelUnavailable as error:
            tokens, notes = error.tokens, [f"Search's order stands. {error}"]
        else:
            hits = reranking.in_named_order(hits, reply.text)
            tokens, notes = reply.tokens, ["Ordered by the model"]
    room = min((await writer.prompt(state, await writer.offer(state))).room, selection.MOST_READ)
    found = await asyncio.to_thread(selection.choose_passages, hits, state.view, room)
    passages = await asyncio.to_thread(screened, found)
    state.research.add(passages)
    if withheld := sum(len(p.blocks) for p in found) - sum(len(p.blocks) for p in passages):
        notes.append(f"Suspicious blocks kept from the model: {withheld}")
    detail = "\n".join([f"Passages for the model: {len(passages)}", *notes])
    return {"tokens": tokens, "detail": detail, "branch": "ready"}


async def write(writer: Writer, state: State) -> Update:
    """One call: the model answers, or calls tools. Sentences are reviewed as they arrive."""
    progress, tools = state.research, await writer.offer(state)
    if not (progress.passages or tools):
        return {"detail": "There is no passage to write from", "branch": "unwritten"}
    prompt = await writer.prompt(state, tools, progress.transcript if tools else ())
    progress.sent, progress.room = dict(prompt.passages), prompt.room
    asked = " ".join(dict.fromkeys([state.question.text, state.query]))
    draft = state.draft or Draft(writer.reviewer, asked)
    draft.begin(prompt.passages)
    try:
        async with reviewing(state, draft) as on_text:
            reply = await writer.model.complete(prompt.messages, tools=tools, on_text=on_text)
    except ToolsRefused as error:
        progress.is_over = True
        return {"detail": str(error), "branch": "ready"}
    except ModelUnavailable as error:
        # Streamed text cannot be taken back, so the answer must hold it.
        draft.break_off()
        return {
            "draft": draft,
            "tokens": error.tokens,
            "warnings": ["model_unavailable"],
            "detail": str(error),
            "branch": "drafted" if draft.shown.text else "unwritten",
        }
    sent = ", ".join(f"[{n}] {passage.heading}" for n, passage in prompt.passages.items())
    detail = f"{writer.model.name} used {reply.tokens} tokens on: {sent or 'no passage'}"
    update: Update = {"draft": draft, "tokens": reply.tokens, "detail": detail, "branch": "drafted"}
    if tools and reply.tool_calls:
        progress.request = reply
        return update | {"branch": "needs_tools"}
    draft.text, draft.is_cut_short = reply.text, reply.cut_short
    return update
