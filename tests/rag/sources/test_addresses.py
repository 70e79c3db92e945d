import pytest

from rag.pages.links import LinkResolver
from rag.pages.page import Link, PageInfo
from rag.parsing.anchors import Anchors
from rag.parsing.markdown import parse_markdown
from rag.parsing.sites import Site

HEADINGS = ["2. Crème & milk", "v1.5 api_key", "Доступ SSH", "报销 期限", "Notes", "Notes"]


@pytest.mark.parametrize(
    ("style", "anchors"),
    [
        ("github", "2-crème--milk v15-api_key доступ-ssh 报销-期限 notes notes-1"),
        ("gitlab", "2-crème-milk v15-api_key доступ-ssh 报销-期限 notes notes-1"),
        ("mkdocs", "2-creme-milk v15-api_key ssh _1 notes notes_1"),
        ("vitepress", "_2-creme-milk v1-5-api-key доступ-ssh 报销-期限 notes notes-1"),
        ("obsidian", "2.+Crème+&+milk v1.5+api_key Доступ+SSH 报销+期限 Notes Notes"),
    ],
)
def test_anchor_styles(style, anchors):
    assert list(map(Anchors(style).name, HEADINGS)) == anchors.split()


def test_the_title_takes_its_anchor_before_a_section_of_the_same_name():
    page = parse_markdown("# Café\n## Café\nText", path="a.md", url="https://w.example/a")
    assert page.sections[0].url == "https://w.example/a#caf%C3%A9-1"


@pytest.mark.parametrize(
    ("style", "path", "front_matter", "route"),
    [
        ("plain", "hr/Leave (EU) #2.MD", {}, "hr/Leave%20%28EU%29%20%232"),
        ("plain", "hr/index.md", {}, "hr/"),
        ("plain", "hr/a.md", {"permalink": "/leave/"}, "leave/"),
        ("plain", "hr/form.pdf", {}, "hr/form.pdf"),
        ("files", "hr/index.md", {}, "hr/index.md"),
        ("github-wiki", "hr/Sick leave.md", {}, "Sick-leave"),
        ("gitlab-wiki", "hr/Sick-leave.md", {}, "hr/Sick-leave"),
        ("obsidian", "hr/Sick leave+.md", {}, "hr/Sick+leave%2B"),
        ("mkdocs", "hr/pay.md", {}, "hr/pay/"),
        ("mkdocs", "hr/README.md", {}, "hr/"),
        ("mkdocs", "index.md", {}, ""),
        ("docusaurus", "01-hr/02-pay.mdx", {}, "hr/pay"),
        ("docusaurus", "hr/2026-01-pay.md", {}, "hr/2026-01-pay"),
        ("docusaurus", "hr/pay.md", {"id": "wages"}, "hr/wages"),
        ("docusaurus", "hr/pay.md", {"slug": "/money"}, "money"),
        ("docusaurus", "hr/hr.md", {}, "hr/"),
        ("vitepress", "hr/pay.md", {}, "hr/pay.html"),
    ],
)
def test_page_addresses(style, path, front_matter, route):
    site = Site("https://w.example/docs", style)
    assert site.page_url(path, front_matter) == f"https://w.example/docs/{route}"


@pytest.mark.parametrize(
    ("target", "path"),
    [
        ("hr/Sick leave.md", "hr/Sick leave.md"),
        ("hr/sick-leave.html", "hr/Sick leave.md"),
        ("Sick leave", "hr/Sick leave.md"),
        ("hr", "hr/index.md"),
        ("index", "README.md"),
        ("Being ill", "hr/Sick leave.md"),
        ("MATERNITY", "hr/Sick leave.md"),
        ("old/sick-leave", "hr/Sick leave.md"),
        ("old/Sick leave.md", None),
        ("old/faq", None),
        ("Nothing", None),
    ],
)
def test_links_find_their_page(target, path):
    resolver = LinkResolver(
        [
            PageInfo(path="hr/Sick leave.md", title="Being ill", aliases=("Maternity",)),
            *(
                PageInfo(path=path, title="T")
                for path in ("hr/index.md", "README.md", "hr/faq.md", "it/faq.md")
            ),
        ]
    )
    assert resolver.resolve(Link(target=target, text="")) == path
