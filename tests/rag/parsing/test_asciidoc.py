import pytest

from tests.fakes.documents import parse
from tests.rag.sources.reading import blocks


def test_sections_anchors_and_cross_references():
    page = parse(
        "ops/mast.adoc",
        "= The mast\n:sectnums:\n\n== Wind & rain\n\n"
        "See <<up>> and xref:ladder.adoc#rungs[rungs].\n\n"
        "[[up]]\n=== Going up\n\n:idprefix:\n:idseparator: -\n:sectnums!:\n\n"
        "== Coming down\n\n[#end]\nThe end\n-------\n",
    )
    address = "https://w.example/ops/mast"
    assert page.info.title == "The mast"
    assert [(section.headings, section.url.removeprefix(address)) for section in page.sections] == [
        (("1. Wind & rain",), "#_wind_rain"),
        (("1. Wind & rain", "1.1. Going up"), "#up"),
        (("Coming down",), "#coming-down"),
        (("The end",), "#end"),
    ]
    assert blocks(page) == [
        f"See [Going up]({address}#up) and [rungs](https://w.example/ops/ladder#rungs)."
    ]
    assert [link.target for link in page.info.links] == ["ops/ladder.adoc"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (
            ":days: 90\n:keep: {days} \\\ndays\n// no\n////\nno\n////\n"
            "Kept {keep}, not \\{days}.\n\n"
            "----\n{days} // yes <1>\n----\n\n[source,sh,subs=attributes+]\n----\n"
            "keep {days}\n----",
            ["Kept 90 days, not {days}.", "```\n{days} // yes\n```", "```sh\nkeep 90\n```"],
        ),
        (
            ":v: 10\nifdef::staff[]\nSecret\nifdef::v[]\nSecret\nendif::[]\nSecret\nendif::[]\n"
            "ifndef::staff[Public]\nifeval::[{v} > 9]\nnews\nendif::[]",
            ["Public news"],
        ),
        (
            "[start=3]\n. Stop\nit\n.. Left\n.. Right\n\n. Run\n+\n----\na\nb\n----\n. Test\n"
            "* [x] Done\n* [ ] Not",
            [
                "3. Stop it\n   - a. Left\n   - b. Right\n4. Run",
                "```\na\nb\n```",
                "5. Test\n   - ☒ Done\n   - ☐ Not",
            ],
        ),
        ("CPU:: The brain\nRAM::\nThe memory", ["- **CPU**: The brain\n- **RAM**: The memory"]),
        (
            "TIP: Wait.\n\n[WARNING]\n.Hot\n====\nUse gloves.\n====",
            ["**Tip:** Wait.", "**Warning: Hot**", "Use gloves."],
        ),
        (
            '.Rates\n[%header,cols="2*,a"]\n|===\n|Land|City|Note\n.2+|PT\n|Porto\n'
            "|* a \\| b\n2+^|none\n|===",
            [
                "**Rates**",
                "| Land | City | Note |\n| --- | --- | --- |\n| PT | Porto | • a \\| b |\n"
                "| PT | none | none |",
            ],
        ),
        (
            ',===\nCity,Cap\n\n"Zürich, CH",9\n,===',
            ["| City | Cap |\n| --- | --- |\n| Zürich, CH | 9 |"],
        ),
        (
            "*Pay* 400footnote:[Once.] by kbd:[F5], `+a_b_{c}+`, 10^3^, "
            "[.line-through]#cash#, snake_case_name.",
            ["**Pay** 400 (Once.) by `F5`, `a_b_{c}`, 10³, ~~cash~~, snake_case_name."],
        ),
    ],
    ids=["attributes", "conditions", "lists", "terms", "admonitions", "table", "csv", "inline"],
)
def test_blocks(text, shown):
    assert blocks(parse("a.adoc", text)) == shown


def test_an_include_is_named_and_not_followed(tmp_path):
    (tmp_path / "private").write_text("leaked")
    page = parse("a.adoc", f"By {{product}}.\n\ninclude::{tmp_path}/private[]\n")
    assert page.markdown == "By {product}."
    assert page.omitted == ("attributes that are set elsewhere", "included file")
