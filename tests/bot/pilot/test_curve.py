import pytest

from bot.pilot.curve import curve, wilson


@pytest.mark.parametrize(
    ("right", "total", "interval"),
    [(0, 10, (0, 0.278)), (5, 10, (0.237, 0.763)), (10, 10, (0.722, 1)), (81, 263, (0.255, 0.366))],
)
def test_the_interval_is_wilsons(right, total, interval):
    assert wilson(right, total) == interval


def test_an_answer_counts_up_to_its_own_confidence_and_is_judged_only_if_marked():
    points = {each.threshold: each for each in curve([(0.57, True), (0.9, None), (0.3, False)])}
    counts = {key: (each.answered, each.marked, each.right) for key, each in points.items()}
    assert (counts[0.3], counts[0.57], counts[0.58]) == ((3, 2, 1), (2, 1, 1), (1, 0, 0))
    assert (points[0.58].low, points[1].answered) == (None, 0)


def test_marks_on_the_best_answers_do_not_vouch_for_the_rest():
    points = {each.threshold: each for each in curve([(0.9, True)] * 5 + [(0.3, None)] * 5)}
    assert (points[0.9].low, points[0.9].high) == (0.566, 1)
    assert (points[0.3].low, points[0.3].high) == (0.237, 1)
