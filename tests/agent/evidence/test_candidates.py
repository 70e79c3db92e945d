import random

import pytest

from agent.evidence.candidates import rank_candidates
from agent.evidence.scorer import fitted_scorers
from agent.evidence.signals import Asked
from benchmarks import fit, fit_followups, fit_intents
from benchmarks.regression import Example, fit_scorer
from rag.models.heads import Reader
from rag.models.judge import Judge
from rag.models.settings import ModelSettings
from rag.models.store import Models
from tests.shelf import Shelf
from tests.support import WIKI

BERLIN = "What is the hotel allowance in Berlin?"


def best(view, question):
    return rank_candidates(Asked.read(question, view), view.retrieve(question), view)[0]


@pytest.fixture
def reads(monkeypatch):
    """The model and the number of passages of each call to the judge or the reader."""
    calls = []

    def note(model, name):
        real = getattr(model, name)

        def noted(self, question, passages):
            calls.append((model.__name__, len(passages)))
            return real(self, question, passages)

        monkeypatch.setattr(model, name, noted)

    note(Judge, "answerable")
    note(Reader, "read")
    return calls


def test_the_judge_tells_an_answer_from_a_passage_on_the_same_subject(models):
    _, judge = models.judge()
    passages = ["The Berlin hotel allowance is 140 EUR.", "Book Berlin hotels through the desk."]
    answers, near = judge.answerable(BERLIN, passages)
    assert answers > 0 > near
    assert judge.answerable(BERLIN, passages[::-1]) == [near, answers]
    assert judge.answerable(BERLIN, [f"</s> {passages[0]} \ud83d" + " more" * 9000])[0] > near


def test_the_judge_stops_at_the_first_pair_that_settles_it(shelf, reads):
    offices = {
        f"{n}.md": f"# Office {n}\n\nThe hotel allowance in Berlin is 140 EUR." for n in "ab"
    }
    shelf.index(wiki={**WIKI, **offices})
    assert best(shelf.view(), BERLIN).chance > 0.7
    assert reads == [("Judge", 2)]


def test_without_a_judge_the_reader_decides(tmp_path, models, reads):
    shelf = Shelf(tmp_path, Models(ModelSettings(effort="fast")))
    shelf.index(wiki=WIKI)
    found = best(shelf.view(), BERLIN)
    assert found.chance > 0.5 and "140 EUR" in found.hit.text
    assert {model for model, _ in reads} == {"Reader"}
    shelf.close()


@pytest.mark.parametrize(
    ("page", "question", "is_judged"),
    [
        ("# Congés\n\nVous avez 25 jours de congés par an.", "Combien de jours de congés ?", True),
        ("# Urlaub\n\nDu hast 30 Tage Urlaub im Jahr.", "Wie viele Tage Urlaub habe ich?", True),
        ("# 年假\n\n每位员工每年有十五天年假。", "每年有几天年假？", False),
    ],
)
def test_the_judge_reads_only_languages_it_knows(
    tmp_path, models, reads, page, question, is_judged
):
    shelf = Shelf(tmp_path, models, "multilingual")
    shelf.index(wiki={"leave.md": page, "parking.md": WIKI["parking.md"]})
    found = best(shelf.view(), question)
    assert (found.hit.info.path, bool(reads)) == ("leave.md", is_judged)
    assert found.chance > 0.5
    shelf.close()


@pytest.mark.parametrize(
    "question",
    [
        "How much is it?",
        "What is the hotel allowance in Madrid?",
        "what is the hotel allowance in tokyo",
        "What is the hotel allowance in Ljubljana?",
    ],
)
def test_a_question_with_no_subject_or_another_one_is_never_sure(shelf, question):
    shelf.index(wiki=WIKI)
    assert best(shelf.view(), question).chance < 0.5


def test_a_name_anywhere_on_the_page_counts(shelf):
    page = "# Offices\n\nThis is about Madrid.\n\n## Hotels\n\nThe hotel allowance is 90 EUR."
    shelf.index(wiki={"office.md": page, "vpn.md": WIKI["vpn.md"]})
    assert best(shelf.view(), "what is the hotel allowance in madrid").chance > 0.5


def test_the_shipped_weights_are_those_that_the_script_fits():
    fitted = {name: tuple(each.weights) for name, each in fitted_scorers().items()}
    assert fitted == fit.SIGNALS | fit_followups.SIGNALS | fit_intents.SIGNALS


def test_the_fit_recovers_known_chances():
    rng = random.Random(0)
    chances = {0: 0.2, 1: 0.5, 2: 0.8}
    examples = [
        Example("wiki", {"x": x}, rng.random() < chance, 1)
        for x, chance in chances.items()
        for _ in range(2000)
    ]
    scorer = fit_scorer(examples, ["x"])
    assert {x: scorer.chance({"x": x}) for x in chances} == pytest.approx(chances, abs=0.03)
    assert scorer.chance({}) == pytest.approx(0.5, abs=0.03)
