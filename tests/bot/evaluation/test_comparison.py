import pytest

from agent.answer import Answer
from bot.evaluation.cases import Case, Result
from bot.evaluation.comparison import compare

ANSWERABLE = Case(id="a", question="?", answers=["Elm"])
UNANSWERABLE = Case(id="u", question="?", pages=[])
CHECKED = Case(id="c", question="?", forbidden_terms=["Oak"])


@pytest.mark.parametrize(
    ("case", "worse", "better"),
    [
        (ANSWERABLE, ("unsure", "Elm"), ("answered", "Elm")),
        (ANSWERABLE, ("answered", "Oak"), ("abstained", "")),
        (UNANSWERABLE, ("answered", "Elm"), ("unsure", "Elm")),
        (CHECKED, ("answered", "Oak"), ("answered", "Elm")),
    ],
)
def test_what_counts_as_better(case, worse, better):
    worse, better = (
        Result(case=case, answer=Answer(status=status, answer=text))
        for status, text in (worse, better)
    )
    comparison = compare([better, worse, worse], [worse, better, worse])
    assert [each.with_model for each in comparison.better] == [better]
    assert [each.with_model for each in comparison.worse] == [worse]
