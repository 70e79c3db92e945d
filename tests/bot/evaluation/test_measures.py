import pytest

from agent.answer import Answer, Source, Step
from bot.evaluation.cases import Case, Result
from bot.evaluation.fitting import Trial, fit
from bot.evaluation.measures import Measure, failed_checks, holds, is_right, misses, summarise
from bot.evaluation.report import Bin, as_html, as_json
from bot.evaluation.run import Evaluation
from bot.evaluation.thresholds import parse_threshold
from rag.search.settings import SearchSettings
from storage.errors import ConfigError

DECLINED = Answer(status="abstained")
CURRENT = SearchSettings(min_confidence=0.5, unsure_confidence=0.05)


def pages(paths):
    fields = {"source": "wiki", "title": "", "section": "", "url": None, "snippet": "", "score": 0}
    return [Source(path=path, **fields) for path in paths]


def case(**fields):
    return Case(id="q", question="?", **fields)


def answered(text, cited):
    return Answer(status="answered", answer=text, sources=pages(cited))


def unsure(text, cited):
    return Answer(status="unsure", answer=text, sources=pages(cited))


def test_each_measure_is_over_its_own_questions():
    measures = summarise(
        [
            Result(case=case(pages=["a"]), found=pages("ab"), answer=answered("", "a")),
            Result(case=case(pages=["b", "z"]), found=pages("ab"), answer=answered("", "a")),
            Result(case=case(pages=["wiki:f"]), found=pages("abcdef"), answer=DECLINED),
            Result(case=case(pages=["z"]), found=[], answer=DECLINED),
            Result(case=case(pages=["a"], history=["?"]), answer=answered("", "a")),
            Result(case=case(pages=[]), answer=DECLINED, answer_ms=10),
            Result(case=case(pages=[]), answer=answered("", "a"), answer_ms=30),
            Result(case=case(pages=[], status="blocked"), answer=DECLINED),
        ]
    )
    assert {name: (round(each.value, 3), each.count) for name, each in measures.items()} == {
        "hit@1": (0.25, 4),
        "hit@3": (0.5, 4),
        "hit@5": (0.5, 4),
        "mrr": (round((1 + 1 / 2 + 1 / 6) / 4, 3), 4),
        "recall@5": (0.375, 4),
        "trusted": (0.5, 4),
        "right": (0.25, 4),
        "wrong": (0.25, 4),
        "helped": (0.25, 4),
        "follow-ups": (1, 1),
        "follow-ups-helped": (1, 1),
        "declined": (0.5, 2),
        "silent": (0.5, 2),
        "length": (0, 4),
        "checks": (0, 1),
        "answer_p50_ms": (20, 2),
        "answer_p95_ms": (29, 2),
    }


def test_an_unsure_reply_helps_and_declines_but_is_neither_right_nor_silent():
    parts = case(pages=["a"], answers=["one"], all=["one", "two"])
    results = [
        Result(case=parts, answer=unsure("one, [two](https://example.com/)", "a")),
        Result(case=parts, answer=answered("one …", "a")),
        Result(case=parts, answer=unsure("nine", "b")),
        Result(case=case(pages=[], status="abstained"), answer=unsure("nine", "a")),
        Result(case=case(pages=[], status="unsure"), answer=DECLINED),
    ]
    assert {name: (each.value, each.count) for name, each in summarise(results).items()} == {
        "trusted": (1, 1),
        "right": (1 / 3, 3),
        "wrong": (0, 3),
        "helped": (2 / 3, 3),
        "whole": (1 / 3, 3),
        "declined": (1, 2),
        "silent": (0.5, 2),
        "checks": (0.5, 2),
        "length": (5.75, 4),
    }
    assert [misses(result) for result in results] == [
        ["was unsure, but showed the answer"],
        ['is not whole: lacks "two"'],
        ["was unsure, and cited another page"],
        [],
        ["status is abstained, not unsure"],
    ]
    assert failed_checks(case(status="answered"), unsure("one", "a"))


def test_calibration_counts_the_labelled_replies_that_show_a_quote():
    def result(answer, confidence, **fields):
        return Result(
            case=case(**fields), answer=answer.model_copy(update={"confidence": confidence})
        )

    results = [
        result(answered("", "a"), 1.0, pages=["a"]),
        result(answered("", "a"), 0.8, pages=[]),
        result(unsure("", "a"), 0.3, pages=["a"]),
        result(answered("", "a"), 0.5),
        result(DECLINED, 0.0, pages=["a"]),
    ]
    assert as_json(Evaluation(results))["calibration"] == [Bin(0.3, 1, 1), Bin(0.9, 0.5, 2)]
    assert "0.50 right of 2 at confidence 0.90" in as_html(Evaluation(results), "q")


def test_right_reads_three_sources_and_2000_characters():
    wanted = case(pages=["d"], answers=["28 days", "four weeks"])
    assert is_right(wanted, answered("Four  **weeks** [1]", "abd"))
    assert not is_right(wanted, answered("28 days", "abcd"))
    assert is_right(wanted, answered("x" * 1990 + " 28 days", "d"))
    assert not is_right(wanted, answered("x" * 2000 + " 28 days", "d"))
    assert not is_right(wanted, answered("30 days", "d"))


def test_markup_is_ignored_but_a_citation_mark_is_not_a_figure():
    assert holds(
        r"Use the [travel desk](https://t.example.com) for \*.log [1]", "travel desk for *.log"
    )
    assert holds("See [the desk](https://t.example.com)", "t.example.com")
    assert holds("每年有 １５ 天", "15天")
    assert not holds("Some days [2]", "2")
    assert not holds("anything", "**")


def test_checks_name_what_failed():
    answer = answered("It is 140 EUR", "a")
    answer.trace = [Step(step=name, detail="", latency_ms=0) for name in ("retrieve", "x", "grade")]
    passing = case(expected_terms=["140"], status="answered", trace_steps=["retrieve", "grade"])
    assert failed_checks(passing, answer) == []
    failing = case(
        expected_terms=["140", "night"],
        forbidden_terms=["eur"],
        status="abstained",
        trace_steps=["grade", "retrieve"],
    )
    assert failed_checks(failing, answer) == [
        'lacks "night"',
        'shows "eur"',
        "status is answered, not abstained",
        "the trace lacks grade > retrieve",
    ]


def test_thresholds():
    measures = {"right": Measure(value=0.6, count=5)}
    assert parse_threshold("min", "right=60%").failure(measures) is None
    assert "below the minimum of 0.61" in parse_threshold("min", "right=.61").failure(measures)
    assert "above the maximum" in parse_threshold("max", "right=0.5").failure(measures)
    assert "not measured" in parse_threshold("min", "declined=0").failure(measures)
    assert parse_threshold("min", "follow-ups-helped=0.8").value == 0.8
    assert parse_threshold("max", "length=900").failure({"length": Measure(value=901, count=1)})
    for bad in ("rihgt=1", "right", "right=60", "right=nan"):
        with pytest.raises(ConfigError):
            parse_threshold("min", bad)


def test_the_fitted_threshold_lies_midway_between_the_two_kinds():
    trials = [Trial(True, True, 0.9)] * 10 + [Trial(False, False, 0.7)] * 10
    fitted = fit([*trials, Trial(False, False, None)], CURRENT)
    assert (fitted.best.right, fitted.best.declined) == (1, 1)
    assert fitted.best.threshold == pytest.approx(0.8, abs=0.011)
    assert fitted.current.declined == pytest.approx(1 / 11)
    assert f"Set it to {fitted.best.threshold}" in fitted.advice


def test_a_gain_that_rests_on_one_question_is_not_advised():
    trials = [Trial(True, True, 0.95)] * 5 + [Trial(False, False, 0.1)] * 4
    fitted = fit([*trials, Trial(False, False, 0.9)], CURRENT)
    assert fitted.best.declined > fitted.current.declined == fitted.held_out_declined
    assert "Keep it" in fitted.advice.splitlines()[0]


def test_the_unsure_threshold_is_fitted_below_the_quotes_that_still_help():
    sure = [Trial(True, True, 0.9, helps=True)] * 10
    close = [Trial(True, False, 0.3, helps=True)] * 5 + [Trial(False, False, 0.3)] * 10
    far = [Trial(False, False, 0.1)] * 10
    fitted = fit([*sure, *close, *far], CURRENT)
    assert fitted.suggested == 0.5
    assert fitted.unsure.suggested == pytest.approx(0.2, abs=0.011)
    assert (fitted.unsure.current.helped, fitted.unsure.current.silent) == (1, 0)
    assert (fitted.unsure.held_out_helped, fitted.unsure.held_out_silent) == (1, 0.5)
    assert fitted.advice.endswith(f"Set it to {fitted.unsure.suggested}.")


def test_the_unsure_figures_are_from_questions_held_out():
    trials = [Trial(True, True, 0.9, helps=True)] * 9 + [Trial(False, False, 0.2)] * 5
    unsure_fit = fit([*trials, Trial(True, False, 0.15, helps=True)], CURRENT).unsure
    assert (unsure_fit.best.helped, unsure_fit.held_out_helped) == (1, 0.9)
    assert unsure_fit.suggested == 0.05
