import re
from collections import Counter

from hypothesis import given, settings

from rag.pages.chunking import CHUNK_SIZE, chunk_page
from rag.parsing.markdown import parse_markdown
from rag.text.sentences import reading_length
from tests.pages import pages


def letters(text):
    return Counter(re.findall(r"\w", text))


@given(pages)
@settings(max_examples=40)
def test_chunking_loses_nothing_and_keeps_code_and_headers(page):
    chunks = chunk_page(page)
    blocks = [block for section in page.sections for block in section.blocks]
    parts = [part for chunk in chunks for part in chunk.blocks]
    assert letters("".join(b.markdown for b in blocks)) <= letters(
        "".join(p.markdown for p in parts)
    )
    assert {h for s in page.sections for h in s.headings} == {h for c in chunks for h in c.headings}
    assert [b for b in blocks if b.kind == "code"] == [p for p in parts if p.kind == "code"]
    assert all(part.markdown.startswith("| Key |") for part in parts if part.kind == "table")
    assert all(
        reading_length(p.markdown) < 1.5 * CHUNK_SIZE for p in parts if p.kind == "paragraph"
    )


def test_a_question_stays_with_its_answer():
    faq = "".join(f"**Is shelf {n} free?**\n\n{'It holds cables. ' * 12}\n\n" for n in range(20))
    chunks = chunk_page(parse_markdown(f"# FAQ\n\n{faq}", path="faq.md"))
    assert len(chunks) > 3
    assert all(chunk.markdown.startswith("**Is shelf") for chunk in chunks)
