"""For `wikibot doctor`: one real question of the wiki, through the language model and review."""

import asyncio
import time

from agent.answer import Answer
from agent.question import Question
from bot.access.audiences import LOCAL_USER
from bot.access.views import Views
from bot.admin.checks import Check
from bot.answering.agent_runner import AgentRunner
from bot.answering.suggestions import suggest
from bot.i18n.catalogue import language_of
from bot.messaging.messages import direct_address
from bot.messaging.wording import excerpt
from rag.library import View

_NAME = "Written answer"
_MEASURE_IT = "`wikibot eval --compare` shows how often that happens."


async def ask_trial_question(views: Views, agents: AgentRunner) -> Check:
    """Nothing is stored, and the model sees no page that `wikibot ask` would not send it."""
    if not await asyncio.to_thread(views.has_index):
        return Check(_NAME, None, "Not tried, as there is no index. Run `wikibot index`.")
    view = await views.of(direct_address(LOCAL_USER))
    if not (text := await asyncio.to_thread(_question, view)):
        fix = "Try `wikibot ask --as USER`."
        return Check(_NAME, None, f"Not tried, as no page is open to {LOCAL_USER}. {fix}")
    agent = agents.agent
    assert agent.model
    await asyncio.to_thread(agent.warm_up)
    started = time.perf_counter()
    answer = (await agent.ask(Question(text, language_of(text)), view)).answer
    cost = f'"{text}" took {time.perf_counter() - started:.1f} s and {answer.tokens} tokens.'
    if "model_unavailable" in answer.warnings:
        # The trace has the error, which names the host.
        causes = [step.detail for step in answer.trace if agent.model.host in step.detail]
        return Check(_NAME, False, " ".join([cost, "The model failed.", *causes[-1:]]))
    ok, verdict = _verdict(answer)
    return Check(_NAME, ok, f"{cost} {verdict}")


def _question(view: View) -> str | None:
    """One that the wiki is known to answer, or else a page's title."""
    if suggestions := suggest(view, "en"):
        return suggestions[0].question
    titles = (info.title for source, info in view.pages() if view.chunks(source, info.path))
    return next(titles, None)


def _verdict(answer: Answer) -> tuple[bool | None, str]:
    if answer.review == "failed" or "model_unchecked" in answer.warnings:
        return None, f"Review kept none of what the model wrote. {_MEASURE_IT}"
    if answer.mode != "generated":
        return None, f"The model wrote no answer. {_MEASURE_IT}"
    how = "as written" if answer.review == "passed" else "with changes"
    return True, f"Review kept the answer {how}: {excerpt(answer.answer, 160)}"
