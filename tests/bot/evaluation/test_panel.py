import pytest

from bot.evaluation.cases import Case, Result
from bot.evaluation.panel import alpha, score, summarise_panel


@pytest.mark.parametrize(
    ("useful", "precision"),
    [([1, 0], 1), ([0, 1], 1 / 2), ([1, 0, 1, 0], (1 + 2 / 3) / 2), ([0, 0], 0), ([], 0)],
)
def test_context_precision_is_the_mean_precision_at_the_useful_places(useful, precision):
    assert score("context_precision", useful) == pytest.approx(precision)


def test_alpha_matches_a_published_example():
    # The three coders of Wikipedia's article on Krippendorff's alpha, as interval data.
    units = [(2, 2), (1, 1), (3, 3), (3, 3, 4), (4, 4, 4), (1, 3), (2, 2), (1, 1), (1, 1)]
    assert alpha([*units, (3, 3), (3, 3), (3, 4)]) == pytest.approx(0.811, abs=5e-4)
    assert alpha([(1, 1), (0, 0)]) == 1
    assert alpha([(1, 1), (1, 1)]) is None


def test_a_missing_verdict_is_neither_agreement_nor_disagreement():
    case = Case(id="q", question="?")
    both = Result(case=case, verdicts={"faithfulness": {"a": [1, 1, 0, 0], "b": [1, 1, 1, 0]}})
    alone = Result(case=case, verdicts={"faithfulness": {"a": [1]}})
    panel = summarise_panel([both, alone])["faithfulness"]
    assert (panel.scores, panel.verdicts, panel.agreement) == ({"a": 0.75, "b": 0.75}, 4, 0.75)
    assert summarise_panel([alone]) == {}
