"""The graph with no language model."""

import subprocess
import sys

import pytest

from agent.nodes import quoted as nodes
from agent.question import Turn
from tests.agent.wiki import BERLIN, BERLIN_RATE
from tests.support import ROOT


async def test_an_answer_is_quoted_checked_and_traced(asker):
    ask = asker()
    answer = await ask(BERLIN)
    assert BERLIN_RATE in answer.answer
    assert (answer.mode, answer.review, answer.tokens) == ("quoted", "passed", 0)
    assert ask.path == "contextualize retrieve grade answer review"
    assert BERLIN in answer.trace[0].detail
    assert "wiki/travel.md" in answer.trace[1].detail
    assert ("wiki", "travel.md") in ask.outcome.consulted


async def test_a_near_miss_is_unsure(asker):
    ask = asker()
    answer = await ask("What is the hotel allowance in Madrid?")
    assert ask.path == "contextualize retrieve grade answer review"
    assert (answer.status, answer.sources[0].path) == ("unsure", "travel.md")


async def test_thin_evidence_gives_the_nearest_pages(asker):
    ask = asker()
    answer = await ask("Which airline gives the best hotel miles in Peru?")
    assert ask.path == "contextualize retrieve grade abstain"
    assert answer.related[0].path == "travel.md"


async def test_a_follow_up_is_searched_with_its_topic(asker):
    answer = await asker()("And in Lisbon?", history=(Turn(BERLIN, BERLIN, BERLIN_RATE),))
    assert "115 EUR" in answer.answer


@pytest.mark.parametrize("spoil", [("140", "14"), ("140", "40"), ("Berlin is", "Berlin is not")])
async def test_a_quote_that_is_not_in_its_page_is_never_shown(asker, monkeypatch, spoil):
    honest = nodes.quoted_answer

    def misquoting(evidence):
        text, sources = honest(evidence)
        sources[0].snippet = sources[0].snippet.replace(*spoil)
        return text.replace(*spoil), sources

    monkeypatch.setattr(nodes, "quoted_answer", misquoting)
    answer = await asker()(BERLIN)
    assert (answer.status, answer.review) == ("abstained", "failed")


def test_the_model_client_is_not_imported_without_a_model():
    program = (
        "import sys; from agent.graph import *; from rag.models.settings import ModelSettings;"
        "Agent(LlmSettings(), ToolSettings(), Models(ModelSettings()));"
        "print({'openai', 'langchain_openai', 'mcp'} & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert run.stdout.strip() == "set()", run.stderr
