"""Random pages for property tests."""

from hypothesis import strategies as st

from rag.parsing.markdown import parse_markdown

word = st.sampled_from(
    [
        *["lamp", "Desk", "e.g.", "3.5", "[1]", "café", "会议室在三楼。", "报销，", "x" * 70],
        *["**Bold. Words**", "`a. B`", "[The form. Here](https://example.com/a_(b))"],
    ]
)
sentence = st.tuples(st.lists(word, min_size=1, max_size=30), st.sampled_from(".?:;"))
line = st.lists(sentence, min_size=1, max_size=4).map(
    lambda sentences: " ".join(f"Now {' '.join(words)}{end}" for words, end in sentences)
)
lines = st.lists(line, min_size=1, max_size=6)
items = st.lists(st.tuples(st.sampled_from(["- ", "1. ", "   - "]), line), min_size=1, max_size=6)
block = st.one_of(
    lines.map(" ".join),
    items.map(lambda marked: "\n".join(mark + text for mark, text in marked)),
    lines.map(
        lambda rows: "| Key | Value |\n|---|---|\n" + "".join(f"| k | {r} |\n" for r in rows)
    ),
    lines.map(lambda code: "```\n" + "\n".join(code) + "\n```"),
    st.sampled_from(["## Part", "### Detail", "**Label**", "Why is that?"]),
)
pages = st.lists(block, min_size=1, max_size=6).map(
    lambda blocks: parse_markdown("\n\n".join(["# Title", *blocks]), path="page.md")
)
