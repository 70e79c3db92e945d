import json

import pytest

from bot.evaluation.questions import read_questions
from storage.errors import ConfigError

ROWS = [
    {
        "id": "1",
        "question": "What does the café cost, roughly?",
        "pages": ["food/café.md", "Lunch, daily.md"],
        "answers": ["£12", "12 pounds"],
    },
    {"id": "2", "question": "Is there a pool?", "pages": [], "answers": []},
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
TABLE = """id,question,pages,answers
1,"What does the café cost, roughly?","food/café.md|Lunch, daily.md",£12|12 pounds
2,Is there a pool?,,
"""
SEMICOLONS = """ID; Question ;Expected page;Answer;Notes
1;What does the café cost, roughly?;"food/café.md; Lunch, daily.md";"£12
12 pounds";ask Finance
2;Is there a pool?;n/a
"""


def read(tmp_path, content, name="questions.csv"):
    file = tmp_path / name
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_questions(file)


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        LINES.encode("utf-16"),
        LINES.replace('"1"', "1"),
        f"```json\n{LINES}```\n",
        json.dumps(ROWS, indent=2),
        json.dumps({"questions": ROWS}),
        TABLE,
        TABLE.replace("\n", "\r\n").encode("cp1252"),
        TABLE.replace("\n", "\r").encode("utf-16"),
        TABLE.replace("é", "e\u0301"),
        TABLE.replace("£12|12 pounds", "\"['£12', '12 pounds']\""),
        f"Questions for the bot,,,\n,,,\n{TABLE},,,\n",
        SEMICOLONS,
        f"sep=;\n{SEMICOLONS}",
        SEMICOLONS.replace(";", "\t").replace("md\t ", "md; "),
    ],
    ids=lambda content: str(len(content)),
)
def test_however_it_was_saved_it_reads_the_same(tmp_path, content):
    cases = read(tmp_path, content)
    assert [case.model_dump(mode="json", include=set(ROWS[0])) for case in cases] == ROWS
    assert [(case.answerable, case.unanswerable) for case in cases] == [
        (True, False),
        (False, True),
    ]


def test_a_chinese_spreadsheet(tmp_path):
    table = (
        "问题,页面,答案\n年假有几天？,休假制度.md,十五天\n门禁卡丢了怎么办？,办公室.md,到前台挂失\n"
    )
    first, _ = read(tmp_path, table.encode("gb18030"))
    assert (first.question, first.pages, first.answers) == (
        "年假有几天？",
        ("休假制度.md",),
        ("十五天",),
    )


def test_without_a_pages_column_nothing_is_taken_as_unanswerable(tmp_path):
    (case,) = read(tmp_path, "Question\nWhere, exactly, is the gate?\n")
    assert case.question == "Where, exactly, is the gate?"
    assert not (case.answerable or case.unanswerable)


def test_checks_and_history(tmp_path):
    turns = [{"role": "user", "text": "Berlin?"}, {"role": "assistant", "text": "140"}]
    row = {"question": "Lisbon?", "history": turns, "answers": [1.10], "status": "Answered"}
    row |= {"trace_steps": "retrieve > grade", "Forbidden terms": "140"}
    (case,) = read(tmp_path, json.dumps(row).replace("1.1", "1.10"))
    assert (case.history, case.answers, case.status) == (("Berlin?",), ("1.10",), "answered")
    assert (case.trace_steps, case.forbidden_terms) == (("retrieve", "grade"), ("140",))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no questions"),
        ("question,pages\n", "holds no questions"),
        ("Where is the gate?,parking.md\n", "no column is headed `question`"),
        ("question,pages\nWhere, then?,parking.md\n", "line 2: it has 3 cells under 2"),
        ('question,pages\n"Where?,a.md\nWhen?,b.md\n', "line 2: a quote is never closed"),
        ("question,pages\nWhere?,a.md\n,b.md\n", "line 3: it has no question"),
        ("question,anwsers\nWhere?,Elm\n", "Did you mean `answers`"),
        ("question,pagse\nWhere?,a.md\n", "Did you mean `pages`"),
        ("question,page,pages\nWhere?,a,b\n", "two columns mean `pages`"),
        ("question,status\nWhere?,fine\n", "status `fine` is not one of answered"),
        ('{"question": "a"}\n{"question": \n', "line 2: this is not JSON"),
        ('{"question": "a", "pages": {"b": 1}}', "`pages` must be text"),
        ('{"a":' * 5000, "line 1"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(ConfigError, match=message):
        read(tmp_path, content)


def test_a_workbook_or_a_missing_file_is_refused(tmp_path):
    with pytest.raises(ConfigError, match=r"Save its sheet .* as CSV"):
        read(tmp_path, b"PK\x03\x04", "questions.xlsx")
    with pytest.raises(ConfigError, match=r"nowhere\.csv"):
        read_questions(tmp_path / "nowhere.csv")


@pytest.mark.parametrize(
    "content",
    [
        '{"question": "How?", "pages": [], "all": ["Stop it", "Start it"]}',
        "Question,Pages,All,Call\nHow?,,Stop it|Start it,Ann\n",
    ],
)
def test_the_parts_of_a_whole_answer(tmp_path, content):
    (tmp_path / "questions.txt").write_text(content)
    [case] = read_questions(tmp_path / "questions.txt")
    assert case.all == ("Stop it", "Start it") and case.answerable


def test_a_reference_answer_stays_whole(tmp_path):
    (tmp_path / "q.csv").write_text("question,Ground truth,preference\nHow?,Run a | b. Wait.,x\n")
    [case] = read_questions(tmp_path / "q.csv")
    assert case.reference == "Run a | b. Wait."
