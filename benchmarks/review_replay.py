"""Labelled sentences through the whole bot, whose passages differ from the labelled ones."""

import asyncio
import re
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import Any

from agent.graph import Agent
from agent.question import Question
from agent.review.claims import take_marks
from agent.review.openers import split_opener
from agent.settings import LlmSettings, ToolSettings
from agent.writing.draft import NO_ANSWER
from benchmarks.quality import indexed
from benchmarks.question_sets import QuestionSet
from benchmarks.review_sets import Sentence
from bot.access.audiences import LOCAL_USER
from rag.models.store import Models
from rag.pages.plain import plain_text
from rag.text.words import content_stems, share, words
from tests.fakes.llm import FakeLlm, prompt_of

_PASSAGE = re.compile(r"^\[(\d+)\] (.*?)</passage>", re.MULTILINE | re.DOTALL)
_SAME_PASSAGE = 0.8  # the share of a labelled passage that must be in the one that was sent


async def replay(
    sentences: Sequence[Sentence], wiki: QuestionSet, models: Models
) -> list[tuple[Sentence, bool]]:
    """Whether each sentence is shown, when a scripted model writes all those of a question and
    repairs none. One whose passage search did not find is left out."""
    outcomes = []
    async with indexed(wiki, models) as services:
        view = await services.direct.view(LOCAL_USER)
        for question, group in groupby(sentences, key=lambda each: each.question):
            written: list[Sentence] = []
            with FakeLlm(partial(_draft, list(group), written), NO_ANSWER) as llm:
                settings = LlmSettings(base_url=llm.url, model="scripted")
                agent = Agent(settings, ToolSettings(), models)
                await asyncio.to_thread(agent.warm_up)
                answer = (await agent.ask(Question(question), view)).answer
                await agent.close()
            shown = _bare(answer.answer) if answer.mode == "generated" else ""
            outcomes += [(each, _bare(split_opener(each.text)[1]) in shown) for each in written]
    return outcomes


def _draft(sentences: Sequence[Sentence], written: list[Sentence], request: dict[str, Any]) -> str:
    sent = {mark: content_stems(text) for mark, text in _PASSAGE.findall(prompt_of(request))}
    paragraphs = []
    for sentence in sentences:
        [(_, own)] = take_marks(sentence.text)[1]
        stems = content_stems(sentence.passages[own].text)
        shares = {mark: share(stems, each) for mark, each in sent.items()}
        if max(shares.values(), default=0) >= _SAME_PASSAGE:
            mark = max(shares, key=shares.__getitem__)
            paragraphs.append(sentence.text.replace(f"[{own}]", f"[{mark}]"))
            written.append(sentence)
    return "\n\n".join(paragraphs) or NO_ANSWER


def _bare(markdown: str) -> str:
    return " ".join(words(plain_text(take_marks(markdown)[0])))
