import pytest

from rag.parsing.errors import SkipPageError
from rag.parsing.formats import parse_file
from rag.parsing.limits import FileLimits
from rag.parsing.sites import Site
from tests.fakes.documents import pdf, word, word_paragraph, word_table, zipped
from tests.rag.sources.reading import blocks

RATES = "| City | Limit |\n| --- | --- |\n| Zürich, CH | 1,200 |\n| Porto | 90 |"


def parse(path, content, limits=None):
    data = content.encode() if isinstance(content, str) else content
    return parse_file(data, limits or FileLimits(), path=path, site=Site("https://w.example/"))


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


def test_word():
    page = parse(
        "policy.docx",
        word(
            word_paragraph("Travel policy", "Title"),
            word_paragraph("Hotels", "Heading 1"),
            word_paragraph("Book early.", hidden="Or never."),
            word_table(["City", "Limit"], ["Zürich, CH", "1,200"], ["Porto", "90"]),
            word_paragraph("Ask", "List Number"),
            word_paragraph("Book", "List Number"),
        ),
    )
    assert page.info.title == "Travel policy"
    assert page.markdown == f"## Hotels\n\nBook early.\n\n{RATES}\n\n1. Ask\n2. Book"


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
        ("scan.pdf", pdf([], []), "scan.*OCR"),
        ("locked.pdf", pdf(["Text"], password="x"), "password"),
        ("cut.pdf", pdf(["Text"])[:200], "damaged"),
        ("old.docx", b"\xd0\xcf\x11\xe0", "damaged"),
        ("bomb.docx", zipped({"word/document.xml": " " * 10**6}), "file_bytes"),
        ("big.pdf", b" " * 10_001, r"9\.766 KB \(file_bytes\)"),
        ("large.pdf", "version https://git-lfs.github.com/spec/v1\n", "LFS"),
        ("photo.md", b"\xff\xd8\xff\xe0\0\x10JFIF\0\1\1\0\0\1", "binary"),
        ("blank.md", " \n", "empty"),
        ("open.csv", 'a,b\n"c,d\ne,f\n', "quotation mark"),
        ("stars.rst", "a *b " * 1001, "unclosed"),
        ("slides.pptx", b"PK", r"type \(\.pptx\)"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_skipped_with_the_reason(path, content, reason):
    with pytest.raises(SkipPageError, match=reason):
        parse(path, content, FileLimits(file_bytes=10_000))
