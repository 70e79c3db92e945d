from agent.evidence.passage import Passage
from rag.library import Hit
from rag.pages.chunking import chunk_page
from rag.parsing.markdown import parse_markdown


def passage_of(markdown):
    page = parse_markdown(f"# Travel\n\n{markdown}", path="travel.md")
    [chunk] = chunk_page(page)
    return Passage.from_hit(Hit("wiki", page.info, chunk))


def test_a_list_item_is_stated_with_its_lead_in_and_parent():
    units = passage_of("Never bring:\n\n- Pets:\n  - **Dogs**").units
    assert (units[-1].text, units[-1].statement) == ("Dogs", "Never bring Pets Dogs")


def test_a_row_names_its_columns_and_states_no_as_a_negation():
    [row] = passage_of("| City | Refundable |\n|---|---|\n| Lisbon | No |").units
    assert row.text == "City: Lisbon, Refundable: No."
    assert row.statement == "City Lisbon; not refundable"


def test_a_quote_marks_skipped_sentences():
    passage = passage_of("Book early. Fly economy. Keep receipts.")
    assert passage.quote(passage.units[::-2]) == "Book early. … Keep receipts."
