import pytest

from rag.parsing.errors import SkipPageError
from rag.parsing.limits import FileLimits
from tests.fakes.documents import parse, pdf, word, word_paragraph, zipped
from tests.rag.sources.reading import blocks

RATES = "| City | Limit |\n| --- | --- |\n| Zürich, CH | 1,200 |\n| Porto | 90 |"


def test_html_loses_its_navigation_and_keeps_its_anchors():
    page = parse(
        "leave.HTML",
        (
            '<!doctype html><meta charset="iso-8859-7"><title>Leave | Wiki</title>'
            "<header>Wiki<nav>Home</nav></header><main><h1>Leave</h1><div class=toc>Contents</div>"
            '<section id="days"><h2>Days<a class="headerlink" href="#days">&para;</a></h2>'
            '<p>Άδεια is\n  25 days<sup><a href="#n">1</a></sup>.<p hidden>Draft'
            '<div class="language-sh"><button>Copy</button><pre><i>a</i><br>b</pre></div></section>'
            "<h2>Other</h2><figure><img src=a.png><figcaption>The form</figcaption></figure>"
            "</main><footer>Legal</footer>"
        ).encode("iso-8859-7"),
    )
    assert page.info.title == "Leave"
    assert (
        page.markdown == "## Days\n\nΆδεια is 25 days.\n\n```sh\na\nb\n```\n\n## Other\n\nThe form"
    )
    # An anchor that the page does not have would open nothing.
    assert [section.url for section in page.sections] == [
        "https://w.example/leave.HTML#days",
        "https://w.example/leave.HTML",
    ]


@pytest.mark.parametrize(
    ("html", "shown"),
    [
        ("<title>T</title><script src='a.js'/><p>Yes.", ["Yes."]),
        ("<pre><![CDATA[a > b && <c>]]></pre>", ["```\na > b && <c>\n```"]),
        ("<s>Old<p>rule</s> New", ["~~Old~~", "~~rule~~ New"]),
        ("<ul><li hidden>No<li>Yes</ul>", ["- Yes"]),
        ("<body>One</body></html><p>Two", ["One", "Two"]),
    ],
)
def test_xhtml_and_misnested_html(html, shown):
    assert blocks(parse("a.xhtml", html)) == shown


def test_a_key_value_table_becomes_a_list():
    page = parse("a.html", "<table><tr><th>Owner:<td>Ops<tr><th>Port<td>22</table>")
    assert blocks(page) == ["- Owner: Ops\n- Port: 22"]


def test_a_single_row_stays_together():
    assert blocks(parse("a.html", "<table><tr><td><p>Owner<td><p>Ops</table>")) == ["Owner | Ops"]


def test_plain_text_is_unwrapped_and_never_read_as_markup():
    page = parse(
        "notes.txt",
        "Backups\n=======\n\nEvery night the job copies *all* of <home> to the second site and\n"
        "then checks it.\n\nHost a\nPort 22\n\n1) Stop\n2) Start\n\n    tar -x\n      -v\n",
    )
    assert page.info.title == "Backups"
    assert blocks(page) == [
        r"Every night the job copies \*all\* of \<home> to the second site and then checks it.",
        "Host a  \nPort 22",
        "1. Stop\n2. Start",
        "```\ntar -x\n  -v\n```",
    ]


@pytest.mark.parametrize(
    "text",
    [
        'City,Limit\n"Zürich, CH","1,200"\nPorto,90\n',
        "City;Limit\r\nZürich, CH;1,200\r\nPorto;90",
        "City\tLimit\nZürich, CH\t1,200\nPorto\t90\n",
        "sep=|\nCity|Limit\nZürich, CH|1,200\nPorto|90\n",
        '\n,,,\n,City, Limit,\n\n, "Zürich,\nCH","1,200",\n,Porto,90,\n,,,\n',
    ],
)
def test_csv_however_it_was_saved(text):
    assert blocks(parse("rates.csv", text)) == [RATES]


def test_a_title_above_a_csv_header_is_not_the_header():
    page = parse("rates.csv", "Hotel rates;\n\nCity;Limit\nZürich, CH;1,200\nPorto;90")
    assert blocks(page) == ["Hotel rates", RATES]


@pytest.mark.parametrize(
    "text",
    [
        "Forge,ext. 12,07:00\nMill,ext. 340,08:15\n",
        "Ada Byron;ada@example.com\nBo Li;bo@example.com\n",
        "Ada,Sales\nBo,Legal\nCy,Sales\n",
        "Rates\n\n\nBerlin,140\nPorto,90\n",
        "AB-12,Drill\nXYZ-7,Saw\n",
    ],
)
def test_the_first_row_of_a_csv_without_a_header_labels_nothing(text):
    header, _, *rows = blocks(parse("a.csv", text))[-1].splitlines()
    assert not header.strip("| ")
    assert len(rows) == sum("," in line or ";" in line for line in text.splitlines())


@pytest.mark.parametrize(
    "header",
    ["Site,2025,2026", "Site,Q1,Q2", "Site,Staff,2026", ",Old,New", "Site,Q1 2026,Q2 2026"],
)
def test_a_csv_header_may_hold_numbers(header):
    [table] = blocks(parse("a.csv", f"{header}\nNorth,1200,1300\nSouth,900,950\n"))
    assert table.startswith(f"| {header.replace(',', ' | ')} |\n")


@pytest.mark.parametrize(
    ("top", "header"),
    [
        (",2025,,2026,", "Site | 2025 Net | 2025 Gross | 2026 Net | 2026 Gross"),
        ("Where,Old,,New,", "Where Site | Old Net | Old Gross | New Net | New Gross"),
        ("Exported:,Monday,,,", "Site | Net | Gross | Net | Gross"),
    ],
)
def test_a_csv_header_of_two_rows(top, header):
    text = f"{top}\nSite,Net,Gross,Net,Gross\nNorth,1,7,3,9\nSouth,5,6,2,8\n"
    assert blocks(parse("a.csv", text))[-1].startswith(f"| {header} |\n")


def test_a_second_table_in_a_csv_has_its_own_header():
    text = "City,Limit\nOslo,1\n\nRome,2\nBern,3\n\nMeals\nMeal,Cap\nLunch,12\n\nAll in euros.\n"
    assert blocks(parse("a.csv", text)) == [
        "| City | Limit |\n| --- | --- |\n| Oslo | 1 |\n| Rome | 2 |\n| Bern | 3 |",
        "Meals",
        "| Meal | Cap |\n| --- | --- |\n| Lunch | 12 |",
        "All in euros.",
    ]


SENTENCE = "Die Gebühr für das Café in Zürich beträgt 12 €, größere Räume kosten außerdem mehr."
TEXTS = {
    "md": f"---\ntitle: Preise\n---\n\n## Räume\n\n{SENTENCE}\n\n- Eins\n- Zwei\n",
    "html": f"<h1>Preise</h1>\n<p>{SENTENCE}</p>\n<pre>a\nb</pre>\n",
    "txt": f"Preise\n======\n\n{SENTENCE}\n\n1) Eins\n2) Zwei\n",
    "rst": f"Preise\n======\n\n{SENTENCE}\n\n* Eins\n* Zwei\n",
    "csv": f'sep=;\nRaum;Hinweis\nSüd;"{SENTENCE}\nBitte buchen."\n',
    "tsv": f"Raum\tHinweis\nSüd\t{SENTENCE}\n",
    "adoc": f"= Preise\n:fee: 12\n\n{SENTENCE} {{fee}}\n\n----\na\nb\n----\n",
}


@pytest.mark.parametrize("suffix", TEXTS)
def test_text_formats_in_other_encodings_and_line_ends(suffix):
    expected = parse(f"a.{suffix}", TEXTS[suffix])
    assert SENTENCE in expected.markdown
    forms = [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-16-be", "\n"), ("utf-32", "\n")]
    for encoding, line_end in [*forms, ("cp1252", "\r\n"), ("utf-8", "\r")]:
        data = TEXTS[suffix].replace("\n", line_end).encode(encoding)
        assert parse(f"a.{suffix}", data) == expected, encoding
    chinese = TEXTS[suffix].replace(
        SENTENCE, "差旅报销必须在三十天内提交给财务部，逾期不予受理。" * 3
    )
    assert parse(f"a.{suffix}", chinese.encode("gb18030")) == parse(f"a.{suffix}", chinese)


def test_restructured_text_with_sphinx(tmp_path):
    (tmp_path / "private").write_text("leaked")
    page = parse(
        "ops/deploy.rst",
        "Deploy\n======\n\n.. A hidden comment\n\nSee :doc:`backups <backup>`, :ref:`keys <k>` and "
        "``make``.\n\nRoll back\n---------\n\n.. code-block:: sh\n   :linenos:\n\n   make undo\n\n"
        ".. deprecated:: 2.0\n   Use the button.\n\n.. toctree::\n\n   other\n\n"
        f".. include:: {tmp_path}/private\n\n.. csv-table::\n   :file: {tmp_path}/private\n",
    )
    assert page.info.title == "Deploy"
    assert blocks(page) == [
        "See [backups](https://w.example/ops/backup), keys and `make`.",
        "```sh\nmake undo\n```",
        "Deprecated since 2.0: Use the button.",
    ]
    assert page.sections[1].url == "https://w.example/ops/deploy#roll-back"


def test_pdf_sections_open_their_page():
    wrapped = ["Claims for hotels and trains must reach the finance team within", "thirty days."]
    page = parse(
        "policy.pdf",
        pdf(
            ["Acme Ltd", (20, "Travel policy"), (15, "Claims"), *wrapped, "Page 1 of 3"],
            ["Acme Ltd", "Keep each receipt.", "Page 2 of 3"],
            ["Acme Ltd", (15, "Flights"), "Fly economy.", "Page 3 of 3"],
        ),
    )
    assert page.info.title == "Travel policy"
    assert [(s.headings, s.url[-7:], [b.markdown for b in s.blocks]) for s in page.sections] == [
        (("Claims",), "#page=1", [" ".join(wrapped)]),
        (("Claims",), "#page=2", ["Keep each receipt."]),
        (("Flights",), "#page=3", ["Fly economy."]),
    ]


@pytest.mark.parametrize(
    ("path", "content", "reason"),
    [
        ("blank.pdf", pdf([], []), "no text"),
        ("locked.pdf", pdf(["Text"], password="x"), "password"),
        ("cut.pdf", pdf(["Text"])[:200], "damaged"),
        ("old.docx", b"\xd0\xcf\x11\xe0", "97-2003"),
        ("locked.xlsx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
        ("bomb.xlsx", zipped({"xl/sharedStrings.xml": " " * 10**6}), "file_bytes"),
        ("deep.docx", word("<w:tbl><w:tr><w:tc>" * 500, "</w:tc></w:tr></w:tbl>" * 500), "nested"),
        ("deep.adoc", "".join("=" * n + "\n" for n in range(4, 600)), "nested"),
        ("growing.adoc", ":a: text\n" + ":a: {a}{a}\n" * 40, "expand"),
        ("wordy.docx", word(word_paragraph("word " * 300)), "text_page_bytes"),
        ("letter.pptx", word(word_paragraph("Text")), "not a PowerPoint"),
        ("cut.pptx", b"PK", "damaged"),
        ("bomb.docx", zipped({"word/document.xml": " " * 10**6}), "file_bytes"),
        ("big.pdf", b" " * 10_001, r"9\.766 KB \(file_bytes\)"),
        ("large.pdf", "version https://git-lfs.github.com/spec/v1\n", "LFS"),
        ("photo.md", b"\xff\xd8\xff\xe0\0\x10JFIF\0\1\1\0\0\1", "binary"),
        ("blank.md", " \n", "empty"),
        ("open.csv", 'a,b\n"c,d\ne,f\n', "quotation mark"),
        ("stars.rst", "a *b " * 1001, "unclosed"),
        ("slides.ppt", b"PK", r"type \(\.ppt\).*save it as \.pptx"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_skipped_with_the_reason(path, content, reason):
    with pytest.raises(SkipPageError, match=reason):
        limits = {"wordy": {"text_page_bytes": 1000}, "deep": {}}
        parse(path, content, FileLimits(**limits.get(path.split(".")[0], {"file_bytes": 10_000})))
