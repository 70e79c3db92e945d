"""What the model is given to read. No model is involved."""

from agent.writing.prompts import passage_tokens
from agent.writing.selection import candidates, choose_passages
from rag.library import Hit
from rag.pages.chunking import chunk_page
from rag.parsing.markdown import parse_markdown

STEPS = "\n".join(
    f"{n}. Turn dial {n} a quarter to the left, and wait until its lamp stops blinking."
    for n in range(1, 31)
)
PAGE = parse_markdown(
    f"# Boiler\n\n## Restart\n\nTo restart it:\n\n{STEPS}\n\n"
    + "".join(f"## Valve {n}\n\nValve {n} is in the cellar.\n\n" for n in range(1, 7)),
    path="boiler.md",
)
HITS = [Hit("wiki", PAGE.info, chunk) for chunk in chunk_page(PAGE)]
FIRST_STEPS, MIDDLE_STEPS, LAST_STEPS, *VALVES = HITS


class OnePage:
    def page(self, source, path):
        return PAGE

    def chunks(self, source, path):
        return [hit.chunk for hit in HITS]

    def retrieve(self, query, **options):
        return VALVES[3:]


def test_a_chunk_brings_its_whole_procedure_once():
    procedure, valve = choose_passages([MIDDLE_STEPS, VALVES[0], LAST_STEPS], OnePage(), 3000)
    assert procedure.markdown == f"To restart it:\n\n{STEPS}"
    assert valve.heading == "Boiler > Valve 1"


def test_a_procedure_that_has_no_room_is_cut_with_a_mark_and_keeps_its_lead_in():
    passages = choose_passages([MIDDLE_STEPS, LAST_STEPS, *VALVES], OnePage(), 450)
    text = passages[0].markdown
    assert text.startswith("To restart it:\n\n…\n\n1") and text.endswith("blinking.\n\n…")
    assert "dial 15 " in text and "dial 30 " not in text
    assert len(passages) > 1 and sum(map(passage_tokens, passages)) <= 450


def test_further_matches_follow_the_hits():
    question = "which valve of the boiler leaks onto the floor?"
    assert candidates(question, [VALVES[5], VALVES[0]], OnePage()) == [
        *(VALVES[5], VALVES[0], VALVES[3], VALVES[4])
    ]


def test_a_question_about_a_page_as_a_whole_gets_all_of_it():
    found = candidates("summarise the boiler page", VALVES[5:], OnePage())
    assert found == [VALVES[5], *HITS[:-1]]
