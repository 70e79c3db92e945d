"""What the judge cannot check waits for one call to the language model."""

import pytest

from agent.llm.model import ChatModel
from agent.review.by_model import check_with_model
from agent.review.reviewer import Reviewer
from agent.review.verdict import UNCHECKED, UNSUPPORTED
from agent.settings import LlmSettings
from agent.writing.composer import Composer
from rag.models.settings import ModelSettings
from rag.models.store import Models
from tests.agent.review.pages import CHINESE, ENGLISH, GERMAN, JAPANESE, numbered
from tests.fakes.llm import FakeLlm, Say, prompt_of

DRAFT = "酒水不可以报销[1]。公司每周五提供晚餐[1]。"


async def checked(verdicts, reply, **settings):
    with FakeLlm(reply) as llm:
        model = ChatModel(LlmSettings(base_url=llm.url, model="scripted", **settings))
        verdicts, tokens = await check_with_model(model, verdicts, "酒水能报销吗？")
        await model.close()
    return verdicts, tokens, llm.requests


@pytest.mark.parametrize(
    ("page", "sentence"),
    [
        (CHINESE, "报销申请需要在30天内提交给财务部"),
        (CHINESE, "酒水可以报销"),
        (CHINESE, "The company provides lunch on Fridays"),
        (ENGLISH, "承包商可以使用公司卡"),
        (GERMAN, "Das Frühstück ist in der Pauschale enthalten"),
        (JAPANESE, "お酒は精算できます"),
    ],
)
def test_another_language_waits_and_is_not_shown(reviewer, page, sentence):
    [verdict] = reviewer.review(f"{sentence} [1].", numbered(page))
    assert verdict.is_pending and verdict.support and not Composer([verdict]).text


@pytest.mark.parametrize(
    ("question", "sentence", "is_pending"),
    [
        ("Wie lang ist die Frist?", "Bitte binnen 30 Tagen einreichen", True),
        ("do I have to do it within 30 days?", "Yes, submit claims within 30 days", False),
    ],
)
def test_the_language_of_short_texts(reviewer, question, sentence, is_pending):
    [verdict] = reviewer.review(f"{sentence} [1].", numbered(ENGLISH), question)
    assert (bool(verdict.fault), verdict.is_pending) == (is_pending, is_pending)


@pytest.mark.parametrize(
    ("page", "sentence"),
    [
        (CHINESE, "报销申请必须在六十天内提交给财务部"),
        (CHINESE, "请到 evil.example.net 提交报销申请"),
        (ENGLISH, "请在60天内提交申请"),
        (ENGLISH, "Die Frist für den Antrag ist 60 Tage"),
    ],
)
def test_the_exact_checks_hold_in_any_language(reviewer, page, sentence):
    [verdict] = reviewer.review(f"{sentence} [1].", numbered(page))
    assert verdict.fault and not verdict.is_pending


@pytest.mark.parametrize(
    ("page", "sentence"), [(CHINESE, "酒水不能报销。"), (JAPANESE, "お酒は精算できません。")]
)
async def test_a_whole_sentence_of_the_page_costs_no_call(reviewer, page, sentence):
    verdicts, tokens, requests = await checked(
        reviewer.review(f"{sentence}[1]", numbered(page)), ""
    )
    assert [verdict.fault for verdict in verdicts] == [None] and not tokens and not requests


@pytest.mark.parametrize(
    ("reply", "faults"),
    [
        ("S1: supported\nS2: unsupported", [None, UNSUPPORTED]),
        ("- **S2**: Not supported, it says lunch\n- **S1**: Supported.", [None, UNSUPPORTED]),
        ("S1: supported", [None, UNCHECKED]),
        ("S1: supported\nS1: unsupported\nS2: supported in part", [UNSUPPORTED, UNCHECKED]),
        ("All of it is supported.", [UNCHECKED, UNCHECKED]),
        (DRAFT, [UNCHECKED, UNCHECKED]),
        (Say("No.", status=400), [UNCHECKED, UNCHECKED]),
    ],
)
async def test_one_call_decides_and_only_a_clear_yes_passes(reviewer, reply, faults):
    verdicts, _, [request] = await checked(reviewer.review(DRAFT, numbered(CHINESE)), reply)
    assert [verdict.fault for verdict in verdicts] == faults
    prompt = prompt_of(request)
    assert prompt.count("每周五提供午餐") == 1 and "酒水能报销吗" in prompt
    assert "S2: 公司每周五提供晚餐。 [1]" in prompt


async def test_the_model_may_find_that_a_sentence_only_names_a_gap(reviewer):
    verdicts = reviewer.review(
        "Das Wiki sagt nicht, ob das Taxi erlaubt ist [1].", numbered(GERMAN)
    )
    [verdict], tokens, _ = await checked(verdicts, "S1: gap")
    assert (verdict.fault, verdict.aside, verdict.support, tokens) == (None, "gap", (), 100)


async def test_what_does_not_fit_the_context_stays_unchecked(reviewer):
    pages = numbered(CHINESE, "# 长页\n\n" + "会议室需要提前预订。" * 100)
    verdicts = reviewer.review("酒水不可以报销[1]。会议室要先预订[2]。", pages)
    verdicts, _, _ = await checked(verdicts, "S1: supported\nS2: supported", context_tokens=1400)
    assert [verdict.fault for verdict in verdicts] == [None, UNCHECKED]


def test_review_with_model_sends_every_sentence_that_passes_the_exact_checks(review_models):
    reviewer = Reviewer(review_models, LlmSettings(review_with_model=True))
    text = "You may keep your air miles [1]. Claims take 31 days [1]."
    copied, wrong = reviewer.review(text, numbered(ENGLISH))
    assert copied.is_pending and wrong.fault and not wrong.is_pending


def test_until_the_judge_is_there_nothing_reworded_passes_unchecked(tmp_path, review_models):
    models = Models(ModelSettings(folder=tmp_path, effort="fast"))
    reviewer = Reviewer(models, LlmSettings(review_model=""))
    text = "You may keep your air miles [1]. Contractors can use the company card [1]."
    assert [v.is_pending for v in reviewer.review(text, numbered(ENGLISH))] == [False, True]

    for judge in review_models.folder.glob(f"flan-t5-base-{'[0-9a-f]' * 8}"):
        (tmp_path / judge.name).symlink_to(judge)
    assert [v.fault for v in reviewer.review(text, numbered(ENGLISH))] == [None, UNSUPPORTED]
    assert models.judge() is None
