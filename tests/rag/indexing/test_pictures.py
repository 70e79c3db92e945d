import io
from importlib.util import find_spec

import docx
import pytest
from PIL import Image
from pptx import Presentation
from reportlab.lib.utils import ImageReader

from rag.indexing.indexer import Indexer, Run
from rag.parsing.errors import SkipPageError
from rag.parsing.limits import FileLimits
from rag.parsing.pictures import from_data_url
from rag.search.audience import Audience
from rag.sources.settings import SourceSettings
from storage.index import pictures, revisions, versions
from tests.fakes.confluence import TOKEN, FakeConfluence
from tests.fakes.documents import drawn_pdf, parse, picture, saved, zipped
from tests.fakes.web_site import FakeSite, Response
from tests.rag.sources.reading import blocks, commit, write_files
from tests.support import require

NO_OCR = FileLimits(ocr_pages=0)
RED, BLUE = picture("red"), picture("blue")


@pytest.fixture
def index(shelf):
    """Gives the receipt of one source, and a view of it."""

    def index_(limits=NO_OCR, **settings):
        source = SourceSettings(name="wiki", **settings)
        receipt = Indexer(shelf.database, shelf.models, [source], limits, "english").index(Run())
        assert receipt.failures == []
        return receipt.sources["wiki"], shelf.view("wiki")

    return index_


@pytest.fixture
def ocr():
    require(find_spec("rapidocr"), "The `ocr` extra is not installed")


def shown(view, path):
    """The stored bytes of each picture of a page, or else its link."""
    found = (each for section in view.page("wiki", path).sections for each in section.pictures)
    return [view.picture("wiki", path, each.id) or each.url for each in found]


def scan(data):
    return lambda canvas: canvas.drawImage(ImageReader(io.BytesIO(data)), 0, 0, 595, 842)


@pytest.mark.parametrize("kind", ["folder", "git"])
def test_only_a_sources_own_pictures_are_copied_and_they_follow_their_files(index, tmp_path, kind):
    names = ["../.gitbook/assets/a%20b.png", "../private/b.png", "../../outside.png", "link.png"]
    names += ["icon.png", "page.png", "https://cdn.example/c.png"]
    files = {
        "hr/desk.md": "# Desk\n\nSit.\n\n" + " ".join(f"![]({name})" for name in names),
        ".gitbook/assets/a b.png": RED,
        "private/b.png": BLUE,
        "hr/icon.png": picture("red", size=(16, 16)),
        "hr/page.png": "<script>alert(1)</script>",
        "unused.png": BLUE,
    }
    wiki = write_files(tmp_path / "wiki", files)
    (tmp_path / "outside.png").write_bytes(BLUE)
    (wiki / "hr/link.png").symlink_to("../private/b.png")
    settings = {"type": kind, "path": commit(wiki, {}), "exclude": ["private/"]}
    receipt, view = index(**settings)
    assert shown(view, "hr/desk.md") == [RED, "https://cdn.example/c.png"]
    assert receipt.omitted == {"hr/desk.md": ["pictures that cannot be read"]}
    assert "unused.png" in receipt.skipped and "hr/icon.png" not in receipt.skipped
    assert index(**settings)[0].changed == []

    commit(wiki, {".gitbook/assets/a b.png": BLUE})
    receipt, view = index(**settings)
    assert receipt.changed == ["hr/desk.md"] and shown(view, "hr/desk.md")[0] == BLUE


def test_a_picture_is_served_only_with_its_page_and_goes_with_it(index, shelf, tmp_path):
    files = {"a.md": "![[red.png]]", "b.md": "Text", "files/red.png": RED, ".obsidian/x": ""}
    wiki = write_files(tmp_path / "wiki", files)
    _, view = index(path=wiki)
    [key] = [each.id for each in view.page("wiki", "a.md").sections[0].pictures]
    assert view.picture("wiki", "a.md", key) == RED
    assert view.picture("wiki", "b.md", key) is None
    assert shelf.library.view(Audience(frozenset())).picture("wiki", "a.md", key) is None
    [revision] = [each.id for each in revisions.known(shelf.database) if each.path == "a.md"]
    (wiki / "a.md").unlink()
    assert index(path=wiki)[1].picture("wiki", "a.md", key) is None
    versions.keep_only(shelf.database, [])
    revisions.collect_garbage(shelf.database)
    assert pictures.load(shelf.database, revision, key) is None


def test_a_web_page_makes_the_bot_call_no_other_site(index):
    with FakeSite({"/b.png": BLUE}) as other, FakeSite() as site:
        sources = ["a.png", f"{other.url}/b.png", "moved.png"]
        site.routes = {
            "/desk": "<p>Sit.</p>" + "".join(f'<img src="{src}">' for src in sources),
            "/a.png": RED,
            "/moved.png": Response(status=302, headers={"Location": f"{other.url}/b.png"}),
        }
        receipt, view = index(type="web", pages=[f"{site.url}/desk"])
    assert shown(view, receipt.added[0]) == [RED, f"{other.url}/b.png", f"{site.url}/moved.png"]
    assert other.requests == []


def test_confluence_gives_a_pages_own_attachments(index, monkeypatch):
    monkeypatch.setenv("CONFLUENCE_TOKEN", TOKEN)
    image = '<ac:image><ri:attachment ri:filename="{}">{}</ri:attachment></ac:image>'
    body = image.format("a.png", "") + image.format("b.png", '<ri:page ri:content-title="Board"/>')
    with FakeConfluence(cloud=False) as site:
        site.add("Desk", f"<p>Sit.</p>{body}", attachments={"a.png": RED, "b.png": BLUE})
        assert shown(index(**site.settings)[1], "ENG/1000") == [RED]


def test_a_notion_export_and_documents_hold_their_pictures(index, tmp_path):
    document = docx.Document()
    document.add_paragraph("Sit.")
    document.add_picture(io.BytesIO(RED))._inline.docPr.set("descr", "The desk by the window")

    def draw(canvas):
        canvas.drawString(50, 700, "Sit.")
        canvas.drawImage(ImageReader(io.BytesIO(BLUE)), 50, 500, 100, 100)

    files = {"a.md": "Sit.\n\n![](a/b.png)", "a/b.png": RED, "a/c.docx": saved(document)}
    (tmp_path / "export.zip").write_bytes(zipped(files | {"a/d.pdf": drawn_pdf(draw)}))
    _, view = index(type="notion", path=tmp_path / "export.zip")
    assert shown(view, "a.md") == shown(view, "a/c.docx") == [RED]
    assert view.search("window", rerank=False)[0].info.path == "a/c.docx"
    [drawn] = shown(view, "a/d.pdf")
    assert Image.open(io.BytesIO(drawn)).getpixel((50, 50))[2] > 240


def test_what_was_cropped_away_is_not_kept():
    deck = Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    slide.shapes.add_picture(io.BytesIO(RED), 0, 0).crop_right = 0.25
    [found] = parse("a.pptx", saved(deck)).sections[0].pictures
    assert Image.open(io.BytesIO(from_data_url(found.src))).size == (150, 100)


def test_without_ocr_scans_are_named():
    with pytest.raises(SkipPageError, match=r"scan.*`ocr` extra"):
        parse("a.pdf", drawn_pdf(scan(RED)), NO_OCR)
    data = drawn_pdf(lambda canvas: canvas.drawString(50, 700, "Text"), scan(RED), scan(BLUE))
    [omitted] = parse("a.pdf", data, NO_OCR).omitted
    assert "pages 2-3" in omitted


def test_ocr_reads_a_scan_up_to_its_limit(ocr):
    page = picture("white", "The deposit is 350 euros.", size=(595, 842))
    found = parse("a.pdf", drawn_pdf(scan(page), scan(page)), FileLimits(ocr_pages=1))
    assert blocks(found) == ["The deposit is 350 euros."]
    assert found.omitted == ("scanned or drawn text on page 2 (raise ocr_pages or file_seconds)",)


def test_the_text_in_a_picture_is_searched_and_its_secret_kept(ocr, index, tmp_path):
    files = {
        "a.md": "# Gate\n\n![](sign.png)\n\n## Wi-Fi\n\n![](wifi.png)",
        "b.md": "# Other\n\nText",
        "sign.png": picture("white", "Deliveries use the north ramp", size=(600, 400)),
        "wifi.png": picture("white", "Password: hunter2024", size=(600, 400)),
    }
    receipt, view = index(FileLimits(), path=write_files(tmp_path / "wiki", files))
    assert view.search("north ramp", rerank=False)[0].chunk.text == "Deliveries use the north ramp"
    assert shown(view, "a.md") == [files["sign.png"]]
    assert "hunter" not in view.page("wiki", "a.md").markdown
    assert receipt.omitted == {"a.md": ["a picture that shows a secret"]}
