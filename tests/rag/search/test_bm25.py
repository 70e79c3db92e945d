import pytest

from rag.search.bm25 import rank_texts
from rag.search.snippets import snippet
from rag.text.terms import terms


@pytest.mark.parametrize(
    ("query", "texts", "order"),
    [
        # Okapi's own IDF is zero for a term in one of two texts, and negative for one in both.
        ("bicycle", ["My locker is blue", "My bicycle is red"], [1, 0]),
        ("desk", ["The desk is by the north window", "A desk"], [1, 0]),
        ("blue bicycle", ["Blue locker", "Blue mug", "Red bicycle"], [2, 0, 1]),
        ("停车", ["食堂在二楼", "停车场在北门"], [1, 0]),
        ("zoo", ["A desk", "A lamp"], [0, 1]),
        ("the", ["the", ""], [0, 1]),
        ("desk", [], []),
    ],
)
def test_a_few_texts_are_ranked(query, texts, order):
    assert rank_texts(terms(query), texts) == order


def test_the_given_rarity_decides():
    texts = ["The hotel", "The taxi"]
    assert rank_texts(["hotel", "taxi"], texts, {"hotel": 1, "taxi": 2}.get) == [1, 0]
    assert rank_texts(["hotel", "taxi"], texts, {"hotel": 2, "taxi": 1}.get) == [0, 1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Cards are blue. Leave cars outside.\nAsk Ann.", "Leave cars outside. Ask Ann."),
        ("Nothing matches. Not here.", "Nothing matches. Not here."),
        ("", ""),
    ],
)
def test_a_snippet_starts_at_the_best_sentence(text, expected):
    assert snippet(text, {"car": 1.0}) == expected
