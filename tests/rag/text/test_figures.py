import pytest

from rag.text.figures import find_figures


@pytest.mark.parametrize(
    "spellings",
    [
        ["1,500", "1500.00", "1.5 thousand", "one thousand five hundred", "一千五百元"],
        ["25", "twenty-five", "25th", "二十五天"],
        ["12万", "120,000", "十二万元"],
    ],
)
def test_a_figure_is_the_same_however_it_is_written(spellings):
    values = [[figure.value for figure in find_figures(text)] for text in spellings]
    assert values == [values[0]] * len(spellings) and len(values[0]) == 1


@pytest.mark.parametrize(
    "spellings",
    [
        ["two weeks", "14 days", "十四天"],
        ["€1.5k", "1,500 EUR", "EUR 1500"],
        ["2.5yrs", "30 months"],
    ],
)
def test_an_amount_is_the_same_in_any_unit(spellings):
    found = {(f.kind, f.amount) for text in spellings for f in find_figures(text)}
    assert len(found) == 1 and all(*found)
