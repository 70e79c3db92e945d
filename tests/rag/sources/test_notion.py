import pytest

from rag.parsing.limits import FileLimits
from rag.sources.base import SourceError
from tests.fakes.documents import pdf, zipped
from tests.rag.sources.reading import blocks, write_files

TOP = "Export-11111111-2222-3333-4444-555555555555"
A, B = "a" * 32, "b" * 32
OWNERS = "| Service | Owner |\n| --- | --- |\n| Billing | Payments team |"
MARKDOWN = {
    f"Who owns wh {A}.md": f"# Who owns what?\n\n<aside>\n💡 Ask **first**.\n\n</aside>\n\n"
    f"[Services](Who%20owns%20wh/Services%20{B}.csv)",
    f"Who owns wh/Services {B}.csv": "\ufeffService\nBilling\n",
    f"Who owns wh/Services {B}_all.csv": "\ufeffService,Owner\nBilling,Payments team\n",
    f"Who owns wh {A}/Rota.pdf": pdf(["Ana is on call."]),
    f"Who owns wh {A}/backup.zip": zipped({"old.md": "Old"}),
}


@pytest.fixture
def export(tmp_path):
    def write(files):
        part = zipped({f"{TOP}/{name}": content for name, content in files.items()})
        write_files(tmp_path, {"export.zip": zipped({f"{TOP}-Part-1.zip": part})})
        return {"type": "notion", "path": tmp_path / "export.zip"}

    return write


@pytest.mark.parametrize("unpacked", [False, True])
def test_a_markdown_export(export, read, tmp_path, unpacked):
    folder = {"type": "notion", "path": write_files(tmp_path / "unpacked", MARKDOWN)}
    reading = read(**(folder if unpacked else export(MARKDOWN)))

    page, database = reading.titled("Who owns what?"), reading.titled("Services")
    assert blocks(page) == ["💡 Ask **first**.", f"[Services](https://www.notion.so/{B})"]
    assert page.info.links[0].target == database.info.path
    assert blocks(database) == [OWNERS]
    assert reading.titled("Rota").info.url == page.info.url == f"https://www.notion.so/{A}"
    assert list(reading.skipped) == [f"Who owns wh {A}/backup.zip"]


def test_an_html_export(export, read):
    html = (
        '<title>Owners</title><style>p{}</style><article><header><span class="icon">🧭</span>'
        '<h1 class="page-title">Owners</h1></header><h1 id="12-34">Teams</h1>'
        '<table class="simple-table"><tr><td>Service</td><td>Owner</td></tr>'
        "<tr><td>Billing</td><td>Payments team</td></tr></table>"
        '<div><ol start="1"><li>Ask</li></ol></div><div><ol start="2"><li>Wait</li></ol></div>'
        '<figure><iframe src="https://board.example"></iframe></figure></article>'
    )
    [page] = read(**export({f"Owners {A}.html": html, "index.html": "<p>Menu</p>"})).pages.values()
    assert (page.info.title, blocks(page)) == ("Owners", [OWNERS, "1. Ask\n2. Wait"])
    assert page.sections[0].url == f"https://www.notion.so/{A}#1234"
    assert page.omitted == ("embedded page",)


def test_archive_limits(export, read):
    with pytest.raises(SourceError, match=r"more than 1 MB.*archive_bytes"):
        read(FileLimits(archive_bytes=2**20), **export({"zeros.md": b"0" * 2**21}))
    inner = zipped({"a.md": "Text"})
    assert set(read(**export({"third.zip": inner})).pages) == {"a.md"}
    with pytest.raises(SourceError, match=r"3 levels deep.*archive_depth"):
        read(**export({"third.zip": zipped({"fourth.zip": inner})}))
