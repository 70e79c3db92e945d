"""Sentences against passages, with the real local models."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from agent.answer import Source
from agent.evidence.passage import Passage
from agent.review.claims import split_claims
from agent.review.composer import Composer
from agent.review.draft import Draft
from agent.review.figures import find_figures
from agent.review.reviewer import Reviewer
from agent.settings import LlmSettings
from rag.models.store import EMBEDDERS
from rag.parsing.markdown import parse_markdown

ENGLISH = """# Travel

| City | Hotel limit | Breakfast included |
|---|---|---|
| Berlin | 140 EUR | Yes |
| Lisbon | 115 EUR | No |

Submit claims within 30 days. Maria Keller approves claims over 1,500 EUR,
and Tom Ross approves the rest.
You may keep your air miles.
The probation lasts 6 months (note: most veterans can skip it).
Mentors need to have been on staff for at least 3 years.
Book flights before the visa interview.
You can carry over a maximum of 5 vacation days. Contractors cannot use the company card.
Ask in #travel or use the [portal](https://desk.example.com/book).
Call the desk only if you are stranded.

We reimburse:

- Taxis
- Train tickets

We do not reimburse:

- Alcohol
- Parking fines

To clear the cache:

```bash
rm -r /srv/app/cache
systemctl restart app
```
"""
CHINESE = """# 差旅

报销申请必须在三十天内提交给财务部。公司每周五提供午餐。酒水不能报销。

| 城市 | 住宿上限 |
|---|---|
| 北京 | 600元 |
| 成都 | 450元 |
"""
GERMAN = "# Reisen\n\nDas Frühstück ist nicht in der Pauschale enthalten. Die Frist ist 30 Tage."
JAPANESE = "# 出張\n\nお酒は精算できません。"


def passage(markdown):
    page = parse_markdown(markdown, path="page.md")
    source = Source(
        source="wiki",
        path="page.md",
        title=page.info.title,
        section="",
        url=None,
        snippet="",
        score=1,
    )
    return {1: Passage(source, tuple(b for section in page.sections for b in section.blocks))}


PASSAGES = {text: passage(text) for text in (ENGLISH, CHINESE, GERMAN, JAPANESE)}


@pytest.fixture(scope="module")
def reviewer(review_models):
    review_models.fetch_model(EMBEDDERS["multilingual"])
    return Reviewer(review_models, LlmSettings())


def shown(reviewer, text, page=ENGLISH):
    return Composer(reviewer.review(text, PASSAGES[page]))


KEPT = {
    ENGLISH: [
        "The hotel limit in Berlin is €140",
        "The hotel limit is 140 EUR in Berlin and 115 EUR in Lisbon",
        "Breakfast is not included in Lisbon",
        "Breakfast is included in Berlin",
        "You need to submit your claims within thirty days",
        "Claims over 1500 EUR are approved by Maria Keller",
        "Contractors can't use the company card",
        "Contractors are not allowed to use the company card",
        "You can carry over up to 5 vacation days",
        "Alcohol is not reimbursed",
        "Taxis and train tickets are reimbursed",
        "Use the [portal](https://desk.example.com/book) or ask in #travel",
        "To clear the cache, run `rm -r /srv/app/cache`",
        "Call the desk only if you are stranded",
    ],
    CHINESE: ["报销申请需要在30天内提交给财务部", "酒水不可以报销", "成都的住宿上限是450元"],
    GERMAN: ["Das Frühstück ist nicht in der Pauschale enthalten"],
    JAPANESE: ["お酒は精算できません"],
}
REJECTED = {
    ENGLISH: [
        "The hotel limit in Berlin is 115 EUR",
        "The hotel limit is 115 EUR in Berlin and 140 EUR in Lisbon",
        "The hotel limit in Madrid is 140 EUR",
        "The hotel limit in Berlin is $140",
        "The hotel limit in Berlin is 14 EUR",
        "Breakfast is included in Lisbon",
        "Breakfast is not included in Berlin",
        "Submit claims within 30 weeks",
        "The probation lasts 6 months or less",
        "Mentors need to have been on staff for 3 years or less",
        "The probation lasts at least 6 months",
        "Submit claims within forty days",
        "Submit claims within one day",
        "Submit claims within 30 days or face dismissal",
        "Tom Ross approves claims over 1,500 EUR",
        "Maria Keller approves claims under 1,500 EUR",
        "You must keep your air miles",
        "You may not keep your air miles",
        "Book flights before the visa payment",
        "Book flights after the visa interview",
        "You can carry over a minimum of 5 vacation days",
        "Contractors can use the company card",
        "Employees cannot use the company card",
        "Interns cannot use the company card",
        "Alcohol is reimbursed",
        "Taxis are not reimbursed",
        "Call the desk",
        "Use the [portal](https://evil.example.net/book)",
        "Use the [portal](https://desk.example.com/book?q=140)",
        "Use the [portal](https://desk.example.com)",
        "Use the ![portal](https://desk.example.com/book)",
        "Use the portal at desk&#46;example&#46;net",
        "Use the portal at travel.exa\u200bmple.com",
        "Ask @travel",
        "Ask in <!channel> #travel",
        "To clear the cache, run `rm -r /srv/app`",
        "To clear the cache, run rm -r /srv",
    ],
    CHINESE: [
        "报销申请必须在六十天内提交给财务部",
        "报销申请必须在三十天内提交给人事部",
        "报销申请不必在三十天内提交给财务部",
        "公司每周五提供晚餐",
        "公司每周一提供午餐",
        "公司每周五免费提供午餐",
        "酒水可以报销",
        "成都的住宿上限是600元",
        "上海的住宿上限是600元",
    ],
    GERMAN: ["Das Frühstück ist in der Pauschale enthalten", "Die Frist ist 30 Wochen"],
    JAPANESE: ["お酒は精算できます", "お酒は精算でき"],
}
KEPT[CHINESE].append("The company provides lunch on Fridays")
REJECTED[CHINESE] += [
    "The company provides dinner on Fridays",
    "The company does not provide lunch on Fridays",
    "The accommodation limit in Chengdu is 600 yuan",
]
REJECTED[ENGLISH] += [
    "承包商可以使用公司卡",
    "请在60天内提交申请",
    "Die Frist für den Antrag ist 60 Tage",
]


def cases(table):
    return [pytest.param(page, s, id=s) for page, sentences in table.items() for s in sentences]


@pytest.mark.parametrize(("page", "sentence"), cases(KEPT))
def test_a_supported_sentence_is_kept(reviewer, page, sentence):
    assert [v.fault for v in reviewer.review(f"{sentence} [1].", PASSAGES[page])] == [None]


@pytest.mark.parametrize(("page", "sentence"), cases(REJECTED))
def test_an_unsupported_sentence_is_rejected(reviewer, page, sentence):
    assert shown(reviewer, f"{sentence} [1].", page).text == ""


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("We reimburse:\n- Taxis [1]\n- Alcohol [1]", "We reimburse:\n\n- Taxis [1]"),
        (
            "We do not reimburse:\n* Taxis\n* Parking fines",
            "We do not reimburse:\n\n- Parking fines [1]",
        ),
        (
            "We reimburse:\n- Alcohol [1]\n\nSubmit claims within 30 days.",
            "Submit claims within 30 days. [1]",
        ),
        ("The wizard bans:\n- Taxis [1]", ""),
        ("Yes, alcohol is not reimbursed [1].", "Alcohol is not reimbursed [1]."),
        ("No. Submit claims within 30 days.【1】", "Submit claims within 30 days. [1]"),
        (
            "Submit claims within 30 days [1](https://evil.example.net).",
            "Submit claims within 30 days [1].",
        ),
        (
            "Submit claims within 30 days [1].\n\nSources:\n[1] Travel",
            "Submit claims within 30 days [1].",
        ),
        (
            "| City | Hotel limit |\n|--|--|\n| Berlin | 140 EUR |\n| Lisbon | 9 EUR |",
            "- City: Berlin; Hotel limit: 140 EUR [1]",
        ),
        ("```sh\nsystemctl restart app\n```\n[1]", "```sh\nsystemctl restart app\n```\n\n[1]"),
        ("```\nsystemctl restart app\nrm -r /srv/app/cache\n```", ""),
        ("```\nrm -r /srv/app/cache", ""),
    ],
)
def test_layout(reviewer, written, expected):
    assert shown(reviewer, written).text == expected


def test_a_source_shows_the_row_with_its_header(reviewer):
    [source] = shown(reviewer, "The hotel limit in Lisbon is 115 EUR [1].").sources
    assert (
        "Hotel limit" in source.snippet and "115" in source.snippet and "140" not in source.snippet
    )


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


PARTS = [
    *("Submit claims within 30 days", "Ask in #travel", "Alcohol is reimbursed", "We reimburse:"),
    *(
        "portal",
        "Taxis",
        ". ",
        ".",
        " ",
        "\n",
        "\n\n",
        "- ",
        "1. ",
        "[1]",
        " [2]",
        "[",
        "]",
        "(",
        ")",
    ),
    *(
        "!",
        "`",
        "```",
        "**",
        "<",
        ">",
        "|",
        "\\",
        "#",
        ": ",
        "https://evil.example.net",
        "。",
        "酒水",
    ),
]
fragments = st.lists(st.sampled_from(PARTS), max_size=14).map("".join)


@settings(max_examples=150)
@given(fragments, st.integers(1, 9))
def test_streaming_only_appends_and_shows_no_unchecked_link(review_models, text, step):
    draft = Draft(
        Reviewer(review_models, LlmSettings(review_model="")),
        PASSAGES[ENGLISH],
        lambda verdicts: 1.0,
    )
    sent = ""
    for end in range(step, len(text), step):
        if draft.may_have_new_sentence(text[:end]):
            draft.read(text[:end])
            sent += draft.unsent()
    draft.text = text
    draft.review()
    draft.finish()
    assert sent + draft.unsent() == draft.shown.text
    html = MarkdownIt().render(draft.shown.text)
    assert not any(bad in html for bad in ("evil", "<a ", "<img", "Alcohol is reimbursed", "[2]"))


@settings(max_examples=200)
@given(fragments)
def test_any_text_can_be_cut_into_claims(text):
    assert all(claim.written for claim in split_claims(text))
