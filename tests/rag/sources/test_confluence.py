import pytest

from rag.pages.page import PageInfo
from rag.parsing.confluence import parse_storage
from rag.parsing.errors import UnreadablePageError
from rag.parsing.hyperlinks import Destination
from rag.parsing.limits import FileLimits
from rag.sources.base import SourceError
from rag.sources.registry import open_source
from rag.sources.settings import SourceSettings
from tests.fakes.confluence import TOKEN, FakeConfluence
from tests.fakes.documents import pdf
from tests.fakes.web_site import FakeSite, Response
from tests.rag.sources.reading import blocks


@pytest.fixture(params=["cloud", "data center"])
def site(request):
    with FakeConfluence(cloud=request.param == "cloud") as site:
        yield site


@pytest.fixture
def source(site, tmp_path):
    with open_source(SourceSettings(name="c", **site.settings), FileLimits(), tmp_path) as source:
        yield source


@pytest.mark.parametrize("endless", [False, True])
def test_every_batch_is_listed_and_only_the_page_asked_for_is_fetched(site, source, endless):
    site.endless_paging = endless
    for number in range(60 if endless else 230):
        site.add(f"Page {number}", f"<p>Answer {number}</p>")
    entries = list(source.entries())
    assert len(entries) == len(site.contents)

    site.requests.clear()
    assert blocks(source.read(entries[-2])) == [f"Answer {len(entries) - 2}"]
    assert len(site.requests) == 1


def test_restricted_archived_and_unlisted_pages_stay_out(site, read):
    site.add("Open child", parent=site.add("Open", parent=site.add("Folder", kind="folder")))
    site.add("Other space", space="HR")
    site.add("Archived", status="archived")
    site.add("For one user", users=["ceo"])
    board = site.add("Board", groups=["board"])
    site.add("Minutes", parent=site.add("Meetings", kind="folder", parent=board))
    site.add("In a locked folder", parent=site.add("Locked", kind="folder", groups=["hr"]))
    site.add("Under an unseen page", parent=site.add("Unseen", visible=False))

    reading = read(**site.settings)

    assert reading.titles == {"Open", "Open child"}
    assert list(reading.skipped.values()) == [
        *2 * ["it is restricted"],
        *2 * ["it is under a restricted page"],
        "its restrictions cannot be checked",
    ]


@pytest.mark.parametrize(
    "reply", [Response(status=403), Response({}), {"restrictions": {"user": {}}}]
)
def test_a_restriction_check_that_fails_keeps_the_page_out(site, read, reply):
    site.add("Page")
    site.intercept = lambda request: "restriction" in request.path and reply
    assert list(read(**site.settings).skipped.values()) == ["its restrictions cannot be checked"]


def test_restrictions_are_inherited_when_the_listing_omits_parents(site, read):
    site.add("Minutes", parent=site.add("Board", groups=["board"]))

    def without_parents(request):
        reply = site.answer(request)
        for item in reply.get("results", []):
            for key in ("ancestors", "parentId"):
                item.pop(key, None)
        return reply

    site.intercept = without_parents
    assert read(**site.settings).pages == {}


def test_a_restriction_is_reported_before_the_listing_breaks_off(site, source):
    site.add("Secret", users=["ceo"])
    for number in range(30):
        site.add(f"Page {number}")
    site.intercept = lambda request: (
        {"cursor", "start"} & set(request.query) and Response(status=503)
    )
    entries = source.entries()
    assert next(entries).reason == "it is restricted"
    with pytest.raises(SourceError, match="503"):
        list(entries)


def test_a_brief_outage_and_a_rate_limit_are_retried(site, read, pauses):
    site.add("Page")
    limited = Response(status=429, headers={"Retry-After": 7})
    site.fail_next(Response(status=503), Response(status=503), limited)
    assert read(**site.settings).titles == {"Page"}
    assert pauses == [0.5, 1, 7]


def test_attachments_only_on_request_and_without_the_token_leaving(site, read):
    files = {"Policy.pdf": pdf(["Fly economy."]), "logo.png": b"x"}
    site.add("Travel", attachments=files)
    site.add("Board", attachments=files, users=["ceo"])
    assert set(read(**site.settings).pages) == {"ENG/1000"}

    with FakeSite({"/Policy.pdf": files["Policy.pdf"]}) as media:
        site.media_url = media.url
        reading = read(**site.settings, attachments=True)
    assert set(reading.pages) == {"ENG/1000", "ENG/1000/att-Policy.pdf"}
    assert reading.skipped == {
        "ENG/1000/att-logo.png": "it is a picture, which is read only as part of a page that "
        "shows it: logo.png",
        "ENG/1001": "it is restricted",
        "ENG/1001/att-Policy.pdf": "it is restricted",
        "ENG/1001/att-logo.png": "it is restricted",
    }
    assert blocks(reading.titled("Policy")) == ["Fly economy."]
    assert [request.headers["Authorization"] for request in media.requests] == [None]


def test_anchors_are_those_of_the_edition(site, read):
    site.add("2026 Travel", "<h1>Room rates</h1><p>A</p><h1>Room rates</h1><p>B</p>")
    page = read(**site.settings).titled("2026 Travel")
    anchor = "Room-rates" if site.cloud else "id-2026Travel-Roomrates"
    assert [s.url.partition("#")[2] for s in page.sections] == [anchor, f"{anchor}.1"]


def test_mistakes_are_explained(site, read, monkeypatch):
    with pytest.raises(SourceError, match="no space with the key OPS"):
        read(**site.settings | {"spaces": ["OPS"]})
    site.fail_next("<html>Sign in</html>")
    with pytest.raises(SourceError, match="login page"):
        read(**site.settings)
    monkeypatch.setenv("CONFLUENCE_TOKEN", f"old-{TOKEN}")
    with pytest.raises(SourceError, match="refused the login") as error:
        read(**site.settings)
    assert TOKEN not in str(error.value)


def macro(name, body="", **parameters):
    listed = "".join(
        f'<ac:parameter ac:name="{key}">{value}</ac:parameter>' for key, value in parameters.items()
    )
    return f'<ac:structured-macro ac:name="{name}">{listed}{body}</ac:structured-macro>'


def rich(text):
    return f"<ac:rich-text-body><p>{text}</p></ac:rich-text-body>"


def test_macros():
    code = (
        "<ac:plain-text-body><![CDATA[if [[ a[1]]]]><![CDATA[>b ]]\n  &amp;]]></ac:plain-text-body>"
    )
    storage = [
        macro("toc", maxLevel="2"),
        macro("code", code, language="bash", theme="Midnight"),
        macro("warning", rich("Ask&nbsp;first."), title="Careful", icon="false"),
        "<p>State:" + macro("status", title="LIVE", colour="Green"),
        'since <time datetime="2026-01-02"/></p>',
        "<ac:task-list><ac:task><ac:task-id>7</ac:task-id><ac:task-status>complete</ac:task-status>"
        "<ac:task-body>Renew</ac:task-body></ac:task></ac:task-list>",
        '<ac:image><ri:attachment ri:filename="a.png"/>'
        "<ac:caption><p>Rack 4</p></ac:caption></ac:image>",
        '<p>See <ac:link><ri:page ri:content-title="Keys"/></ac:link>.</p>',
        macro("jira", jqlQuery="project = OPS"),
        macro("show-if", rich("For the board."), group="board"),
        macro("excerpt", rich("Not shown."), hidden="true"),
        macro(
            "expand",
            macro("vendor-box", rich("Inside.")).join(
                ["<ac:rich-text-body>", "</ac:rich-text-body>"]
            ),
            title="More",
        ),
    ]
    page = parse("".join(storage))
    assert page.markdown.split("\n\n") == [
        "```bash\nif [[ a[1]]>b ]]\n  &amp;\n```",
        "**Careful**",
        "Ask first.",
        "State: LIVE since 2026-01-02",
        "- [x] Renew",
        "Rack 4",
        "See Keys.",
        "## More",
        "Inside.",
    ]
    assert page.omitted == ("jira macro", "show-if macro")


def parse(storage):
    info = PageInfo(path="ENG/1", title="Certificates")
    return parse_storage(storage, info, lambda space, title: Destination(), is_cloud=True)


def test_a_restricted_macro_inside_a_paragraph_stays_hidden():
    restricted = macro("show-if", "<ac:rich-text-body><p>For the board.</p></ac:rich-text-body>")
    assert parse(f"<p>Open.{restricted}</p>").markdown == "Open."


def test_html_entities_bare_ampersands_and_control_characters():
    assert parse("<p>R&D\x02 &ndash; &lt;5&#37; &foo;</p>").markdown == "R&D – <5% &foo;"


@pytest.mark.parametrize(
    ("storage", "reason"),
    [("<p>Cut sho", "not well-formed"), ("<div>" * 100 + "</div>" * 100, "nested more than")],
)
def test_storage_that_cannot_be_read_whole_is_refused(storage, reason):
    with pytest.raises(UnreadablePageError, match=reason):
        parse(storage)
