from rag.text.sentences import sentence_ranges


def test_sentences_do_not_end_at_abbreviations_or_inside_markup():
    sentences = [
        "Ask Dr. Okafor, e.g. By mail, about v2.1. ",
        "See [Forms. All of them](https://example.com/a.B). ",
        "**Mind this. And this.** ",
        "Run `make. Now`! ",
        "先登录。",
        "再提交？",
    ]
    text = "".join(sentences)
    assert [text[start:end] for start, end in sentence_ranges(text)] == sentences
