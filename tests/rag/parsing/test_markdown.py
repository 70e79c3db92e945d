import pytest

from rag.pages.page import Link
from rag.pages.plain import plain_text
from rag.parsing.errors import SkipPageError
from rag.parsing.markdown import parse_markdown
from rag.parsing.sites import Site
from tests.rag.sources.reading import blocks

SITE = Site("https://wiki.example.com/")


def parse(text, path="travel/hotels.md", site=SITE):
    return parse_markdown(text, path=path, site=site)


CLEANED = {
    "wrapped lines": ("Book two\nweeks ahead.", "Book two weeks ahead."),
    "wrapped Chinese": ("报销必须在\n三十天内提交。\nUse VPN", "报销必须在三十天内提交。 Use VPN"),
    "wrapped Chinese in bold": ("**报销**\n必须提交", "**报销**必须提交"),
    "hard break": ("One<br>two  \nthree", "One  \ntwo  \nthree"),
    "labelled lines": ("Owner: Ops\nPhone: 112", "Owner: Ops  \nPhone: 112"),
    "needless escapes": (r"A user\-defined tag \(my\_tag\)\.", "A user-defined tag (my_tag)."),
    "needed escapes": (r"Not \*bold\*", r"Not \*bold\*"),
    "not a list": (r"1\. is first", r"1\. is first"),
    "harmless signs": ("Keep *.log if size < 5 & age > 2",) * 2,
    "entities": ("Fish&nbsp;&amp; chips &copy;", "Fish & chips ©"),
    "inline HTML": ('<span style="x"><b>Call</b> <kbd>112</kbd></span>', "**Call** `112`"),
    "placeholder": ("Open <hostname>/a or <table>.", r"Open \<hostname>/a or \<table>."),
    "power": ("10<sup>6</sup> m<sup>2</sup>", "10⁶ m²"),
    "struck text": ("It is <del>90.</del>120.", "It is ~~90.~~ 120."),
    "Chinese bold": ("**注意：**不能混用", "注意：不能混用"),
    "quotation": ("> [!NOTE]\n> Mind the gap.", "Mind the gap."),
    "GitHub warning": ("> [!WARNING]\n> Mind the gap.", "**Warning** Mind the gap."),
    "comment": ("Yes<!-- no\n\nnever -->.", "Yes."),
    "unclosed comment": ("Yes.\n\n<!-- no\n\nnever", "Yes."),
    "Obsidian comment": ("Yes %%no\n\nnever%%.", "Yes."),
    "batch file": ("Run for %%i in (a) do echo %%i",) * 2,
    "Liquid comment": ("Yes {% comment %}no{% endcomment %}.", "Yes."),
    "link comment": ("[//]: # (no)\n\nYes.", "Yes."),
    "hidden element": (
        '<div hidden>\n\nno\n\n</div>\n\nYes.<i style="display:none">no</i>',
        "Yes.",
    ),
    "script and style": ("<style>p {}</style>\n<script>\nno()\n\n</script>\n\nYes.", "Yes."),
    "Liquid tags": ('{% include "x.html" %}\n{% if a %}Yes{{ site.x }}{% endif %}.', "Yes."),
    "Liquid raw": ("{% raw %}Write {% if %}{% endraw %}", "Write {% if %}"),
    "Liquid channel": ('Ask in {% slack_channel "help" %}.', "Ask in #help."),
    "Liquid link": ("[Pay]({% link hr/pay.md %})", "[Pay](https://wiki.example.com/hr/pay)"),
    "Liquid reference": (
        '[Pay][1]\n\n[1]:\n  {% page "/pay" %}',
        "[Pay](https://wiki.example.com/pay)",
    ),
    "base URL": ("[Pay]({{ site.baseurl }}/pay/)", "[Pay](https://wiki.example.com/pay/)"),
    "own variable": ("---\nlimit: 30\n---\nUp to {{ page.limit }}.", "Up to 30."),
    "template placeholder": ("Type {{name}} or ${{ secrets.KEY }}",) * 2,
    "Hugo": ("{{< hint info >}}\nYes.\n{{< /hint >}}", "Yes."),
    "attribute lists": ("**Go**{.button} now.\n{: .note}", "**Go** now."),
    "container": ("::: tip\nYes.\n:::", "Yes."),
    "quoted container": ("> :::note\n> Yes.\n> :::", "Yes."),
    "admonition": ("!!! note\n    Yes.", "Yes."),
    "table of contents": ("[[_TOC_]]\n\n[TOC]\n\nYes. ^a1b2c3", "Yes."),
    "Vue": ('Yes <Badge text="beta" :x="1"/><Weather/>', "Yes beta"),
    "tag over lines": ('<div\n  class="box"\n>\n  <p>\n    **Yes**\n  </p>\n</div>', "**Yes**"),
    "indented HTML": ("<div>\n\n    <p>Yes.</p>\n\n</div>", "Yes."),
    "captions": (
        '![Floor plan](a.png "Level 2") ![image](b.png) ![c](c.png)',
        "Floor plan Level 2",
    ),
    "tags in code": ("Use `{% if %}` and `<!-- a -->`",) * 2,
    "character class": ("Match [^a-z] only",) * 2,
    "odd link": ("[a](<https://x.example/Leave (EU)>)", "[a](https://x.example/Leave%20%28EU%29)"),
    "script link": ("[Run](javascript:alert(1))", "Run"),
    "mail link": ("<hr@example.com>", "[hr@example.com](mailto:hr@example.com)"),
}


@pytest.mark.parametrize(("written", "quoted"), CLEANED.values(), ids=CLEANED)
def test_a_paragraph_becomes_clean_markdown(written, quoted):
    assert blocks(parse(written)) == [quoted]


def test_footnotes_lose_their_marks_and_keep_their_text():
    page = parse("Ten days[^a].\n\n[^a]: Working days.\n[^b]: Unused.")
    assert blocks(page) == ["Ten days.", "Working days.", "Unused."]


@pytest.mark.parametrize(
    "code", ["{% if x %}\n<!-- a -->\n\n%%b%% {{ site.x }}\n::: tip", "```\nx\n```"]
)
def test_code_stays_exactly_as_it_is(code):
    fence = "````" if "```" in code else "```"
    assert blocks(parse(f"~~~~yaml title=x\n{code}\n~~~~")) == [f"{fence}yaml\n{code}\n{fence}"]
    indented = "\n".join(f"    {line}" for line in code.split("\n"))
    assert blocks(parse(f"# Title\n{indented}")) == [f"{fence}\n{code}\n{fence}"]


def test_steps_keep_their_numbers_around_code():
    page = parse(
        "1. Log in.\n\n   Use SSO.\n   - On a Mac\n1. Run\n   ```\n   make up\n   ```\n"
        "1. Write\n   ```ini\n   a=1\n   b=2\n   ```\n   and save.\n1. Done."
    )
    assert blocks(page) == [
        "1. Log in. Use SSO.\n   - On a Mac\n2. Run `make up`\n3. Write",
        "```ini\na=1\nb=2\n```",
        "and save.",
        "4. Done.",
    ]


def test_a_nested_list_that_starts_at_two_is_still_a_list():
    assert blocks(parse("- Windows\n\n  2. Unzip\n  3. Run")) == ["- Windows\n2. Unzip\n3. Run"]


def test_merged_cells_are_repeated_so_that_each_row_stands_alone():
    page = parse(
        "<table><caption>Rates</caption>\n<tr><th rowspan=2>Land<th colspan=2>Night\n"
        "<tr><th>Low<th>High\n\n<tr><td rowspan=2>**DE**<td>80<td>a|b\n"
        "<tr><td>90<td><ul><li>x<li>y</ul>"
        "</table>"
    )
    assert blocks(page) == [
        "Rates",
        "| Land | Night Low | Night High |\n| --- | --- | --- |\n"
        "| **DE** | 80 | a\\|b |\n| **DE** | 90 | • x • y |",
    ]
    assert plain_text(blocks(page)[1]).splitlines()[1] == "DE | 80 | a|b"


def test_a_table_whose_end_tag_is_missing():
    page = parse("<table>\n<tr><th>A</th><th>B</th></tr>\n<tr><td>1</td><td>2</td></tr>\n")
    assert blocks(page) == ["| A | B |\n| --- | --- |\n| 1 | 2 |"]


def test_raw_html_keeps_placeholders_and_entities():
    assert blocks(parse("<pre>\nssh <host> &amp;&amp; *a* < b\n</pre>")) == [
        "```\nssh <host> && *a* < b\n```"
    ]


def test_an_unclosed_anchor_does_not_name_later_headings():
    page = parse('## One <a name="first">\nA\n## Two\nB')
    assert [section.url.partition("#")[2] for section in page.sections] == ["first", "two"]


def test_a_row_with_more_cells_than_its_header_loses_none():
    page = parse("| Command | Use |\n|---|---|\n| `ps | wc` | Counts |\n| a | b | c |")
    assert plain_text(blocks(page)[0]).splitlines()[1:] == ["ps | wc | Counts", "a | b | c"]


def test_sections_carry_their_path_and_link():
    page = parse(
        "# Hotels\nIntro\n## Europe\n### *Berlin* {#ber}\nA\n"
        "<details><summary>Fairs?</summary>\nB\n"
        '</details>\n\nC\n## Asia<a name="AS"></a>\nD\n## Europe\n=== "Rail"\n\n    E'
    )
    url = "https://wiki.example.com/travel/hotels"
    assert [(s.headings, s.url, [b.markdown for b in s.blocks]) for s in page.sections] == [
        ((), url, ["Intro"]),
        (("Europe",), f"{url}#europe", []),
        (("Europe", "Berlin"), f"{url}#ber", ["A"]),
        (("Europe", "Berlin", "Fairs?"), f"{url}#ber", ["B"]),
        (("Europe", "Berlin"), f"{url}#ber", ["C"]),
        (("Asia",), f"{url}#AS", ["D"]),
        (("Europe",), f"{url}#europe-1", []),
        (("Europe", "Rail"), f"{url}#europe-1", ["E"]),
    ]


def test_mdx_keeps_the_text_and_drops_the_javascript():
    page = parse(
        "import Tabs from '@theme/Tabs';\nexport const x = {\n  a: 1\n};\n\n"
        "## Setup {/* #go */}\n\n"
        '<Tabs values={[{a: 1}]}>\n  <TabItem value="mac" label="macOS">\n    Use **brew**.\n\n'
        "    ```sh\n    brew x\n    ```\n  </TabItem>\n</Tabs>\n\n{/* no */}\n"
        ':::warning[Careful]\nSee <Link to="/pay">pay</Link>.\n:::',
        path="a.mdx",
    )
    assert page.markdown == (
        "## Setup\n\n### macOS\n\nUse **brew**.\n\n```sh\nbrew x\n```\n\n## Setup\n\n"
        "**Careful**\n\nSee [pay](https://wiki.example.com/pay)."
    )
    assert page.sections[0].url.endswith("/a#go")


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("---\ntitle: From front\n---\nBody", "From front"),
        ("---\ntitle: From front\n---\n# Heading\nBody", "From front"),
        ("---\ntitle: Broken: [yes\ntags: {\n---\nBody", "Broken: [yes"),
        ("---\ntitle: Never closed\n\nBody", "Never closed"),
        ("\n--- \nTitle: 2024\n...\nBody", "2024"),
        ('+++\ntitle = "Hugo"\n+++\nBody', "Hugo"),
        ("---\n---\n# The *heading*\nBody", "The heading"),
        ("---\ntitle: Open\n\n## Part\n\nBody\n\n---\n", "Open"),
        ("\ufeff# Windows\r\n\r\nBody", "Windows"),
        ("Underlined\n===\nBody", "Underlined"),
        ("## Part\nBody", "Hotel rates"),
    ],
)
def test_titles(text, title):
    page = parse(text, path="travel/hotel-rates.md")
    assert (page.info.title, blocks(page)) == (title, ["Body"])


def test_prose_between_two_rules_is_not_front_matter():
    assert blocks(parse("---\n\nKeep this sentence.\n\n---\n\nBody")) == [
        "Keep this sentence.",
        "Body",
    ]


@pytest.mark.parametrize(
    "head",
    [
        "draft: true",
        "Draft: 'Yes'",
        "publish: false",
        "published: no",
        "a: [\n\nodd\ndraft: true # x",
    ],
)
def test_unpublished_pages_stay_out(head):
    with pytest.raises(SkipPageError, match="it is marked"):
        parse(f"---\n{head}\n---\nBody")


def test_front_matter_gives_aliases_and_the_date():
    info = parse(
        "---\naliases: [Lodging, Rooms]\nupdated: 2026-01-02\ndraft: false\n---\nBody"
    ).info
    assert (info.aliases, info.modified_at) == (("Lodging", "Rooms"), 1767312000)


def test_links_to_other_pages_are_noted_and_made_absolute():
    page = parse(
        "[a](../hr/Sick%20leave.md#pay) [b](#top) [c](map.png) [[Visas#EU|d]] ![[x.png|90]]"
    )
    assert blocks(page) == [
        "[a](https://wiki.example.com/hr/Sick%20leave#pay) "
        "[b](https://wiki.example.com/travel/hotels#top) "
        "[c](https://wiki.example.com/travel/map.png) d"
    ]
    assert page.info.links == (
        Link(target="hr/Sick leave.md", text="a"),
        Link(target="Visas", text="d"),
    )


def test_without_a_site_there_are_no_addresses():
    page = parse("## A\n[b](b.md) [c](https://c.example)", site=None)
    assert (page.info.url, page.sections[0].url) == (None, None)
    assert blocks(page) == ["b [c](https://c.example)"]


def test_git_wikis_put_the_label_first():
    page = parse("[[the rules|Travel Rules]]", site=Site("https://h.example/wiki", "github-wiki"))
    assert blocks(page) == ["[the rules](https://h.example/wiki/Travel-Rules)"]


@pytest.mark.parametrize(
    "written",
    [
        "!!! warning\n    Hot.",
        ":::warning\nHot.\n:::",
        '{% hint style="warning" %}\nHot.\n{% endhint %}',
        "{{< warning >}}\nHot.\n{{< /warning >}}",
    ],
)
def test_a_warning_keeps_its_title(written):
    assert blocks(parse(written)) == ["**Warning**", "Hot."]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (":material-laptop:{ .lg } Laptops :octicons-check-16: :fire:", "Laptops ✓ 🔥"),
        ("React with :our_logo: at 10:100:20, not `:fire:`", None),
        ("Use arn:aws:iam::100:role or fe80::a:1", None),
    ],
)
def test_icon_codes_are_drawn_and_other_colons_stay(written, read):
    assert parse_markdown(written, path="a.md").markdown == (read or written)


def test_an_emoji_keeps_its_name_in_a_github_anchor():
    [section] = parse_markdown("# A\n\n## :rocket: Launch\n\nGo.", path="a.md").sections
    assert (section.headings, section.anchor) == (("🚀 Launch",), "rocket-launch")
