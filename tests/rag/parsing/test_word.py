import docx
import pytest

from rag.text.terms import terms
from tests.fakes.documents import parse, saved, word, word_paragraph, word_table
from tests.rag.sources.reading import blocks


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*content, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{''.join(content)}</w:p>"


def numbered(list_id, level=0):
    return f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{list_id}"/></w:numPr>'


def item(text, list_id=1, level=0):
    return paragraph(run(text), properties=numbered(list_id, level))


def scheme(*levels):
    """Lists 1 and 2 share it, and list 3 starts again at 7."""
    defined = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="1"/><w:numFmt w:val="{style}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for n, (style, text) in enumerate(levels)
    )
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>'
    return f'<w:abstractNum w:abstractNumId="0">{defined}</w:abstractNum>' + "".join(
        f'<w:num w:numId="{n}"><w:abstractNumId w:val="0"/>{restart * (n == 3)}</w:num>'
        for n in (1, 2, 3)
    )


def field(instruction, result="", data=""):
    def mark(kind, inside=""):
        return f'<w:r><w:fldChar w:fldCharType="{kind}">{inside}</w:fldChar></w:r>'

    code = f"<w:r><w:instrText>{instruction}</w:instrText></w:r>"
    start = mark("begin", f"<w:ffData>{data}</w:ffData>")
    return start + code + mark("separate") + run(result) + mark("end")


def control(properties, content):
    return f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


def test_a_document_from_python_docx():
    document = docx.Document()
    document.add_heading("Travel policy", 0)
    document.add_heading("Hotels", 1)
    document.sections[0].header.paragraphs[0].text = "Acme Ltd"
    document.add_paragraph("Book early.").add_run(" Or never.").font.hidden = True
    table = document.add_table(4, 3)
    texts = ["Limits", "", "", "Land", "City", "EUR", "Portugal", "Porto", "90", "", "Faro", "80"]
    for number, text in enumerate(texts):
        table.cell(*divmod(number, 3)).text = text
    table.cell(0, 0).merge(table.cell(0, 2))
    table.cell(2, 0).merge(table.cell(3, 0))
    for text, style in (
        ("Ask", "List Number"),
        ("By mail", "List Bullet 2"),
        ("Book", "List Number"),
    ):
        document.add_paragraph(text, style)
    page = parse("policy.docx", saved(document))
    assert (page.info.title, page.sections[0].headings) == ("Travel policy", ("Hotels",))
    assert blocks(page) == [
        "Book early.",
        "Limits",
        "| Land | City | EUR |\n| --- | --- | --- |\n| Portugal | Porto | 90 |\n"
        "| Portugal | Faro | 80 |",
        "1. Ask\n   - By mail\n2. Book",
    ]


def test_headings_go_by_outline_level_and_keep_their_numbers():
    styles = (
        '<w:style w:styleId="K"><w:name w:val="Kapitel"/>'
        f'<w:pPr>{numbered(1)}<w:outlineLvl w:val="0"/></w:pPr></w:style>'
        '<w:style w:styleId="L"><w:name w:val="章"/><w:basedOn w:val="K"/></w:style>'
        '<w:style w:styleId="B"><w:basedOn w:val="Heading 1"/>'
        '<w:pPr><w:outlineLvl w:val="9"/></w:pPr></w:style>'
    )
    body = [
        word_paragraph("Start", "K"),
        word_paragraph("Faults", "L"),
        paragraph(run("Power"), properties=numbered(1, 1) + '<w:outlineLvl w:val="1"/>'),
        word_paragraph("Only text.", "B"),
    ]
    numbering = scheme(("decimal", "%1"), ("decimal", "%1.%2"))
    page = parse("a.docx", word(*body, styles=styles, numbering=numbering))
    assert page.markdown == "## 1 Start\n\n## 2 Faults\n\n### 2.1 Power\n\nOnly text."


def test_lists_count_as_word_counts():
    deleted = paragraph(
        f"<w:del>{run('Old')}</w:del>", properties=numbered(1) + "<w:rPr><w:del/></w:rPr>"
    )
    body = [
        *(item("Open"), item("Left", level=1), item("Right", level=1), deleted),
        word_table(["Clay", "Heat"], ["Red", "900"]),
        *(item("Close", 2), item("Again", level=1), item("Deep", level=2), item("Anew", 3)),
        f"<w:tbl><w:tr><w:tc>{item('', 3)}</w:tc><w:tc>{word_paragraph('Sign')}</w:tc></w:tr>"
        f"</w:tbl>",
    ]
    numbering = scheme(("decimal", "%1."), ("lowerLetter", "(%2)"), ("upperRoman", "%1.%3"))
    first, _, *rest = blocks(parse("a.docx", word(*body, numbering=numbering)))
    assert first == "1. Open\n   - (a) Left\n   - (b) Right"
    assert rest == ["2. Close\n   - (a) Again\n     - 2.I Deep", "7. Anew", "8\\. | Sign"]


def test_check_boxes_and_form_fields():
    box = '<w14:checkbox><w14:checked w14:val="{}"/></w14:checkbox>'
    choices = '<w:result w:val="1"/><w:listEntry w:val="Van"/><w:listEntry w:val="Bike"/>'
    lines = {
        control(box.format(1), run("x")) + run("Chains"): "☒ Chains",
        control(box.format(0), run("x")) + run("Rope"): "☐ Rope",
        field("FORMCHECKBOX", data="<w:checkBox><w:checked/></w:checkBox>") + run("Jack"): "☒ Jack",
        field(
            "FORMCHECKBOX",
            data='<w:checkBox><w:default w:val="1"/><w:checked w:val="0"/></w:checkBox>',
        )
        + run("Map"): "☐ Map",
        '<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>' + run(" Oil"): "☑ Oil",
        run("By ") + field("FORMDROPDOWN", data=f"<w:ddList>{choices}</w:ddList>"): "By Bike",
        run("Driver: ") + field("FORMTEXT", "Ada"): "Driver: Ada",
        run("Date:") + control("<w:showingPlcHdr/>", run("Click to enter a date.")): "Date:",
        field('HYPERLINK "https://example.com/f"', "Form"): "[Form](https://example.com/f)",
    }
    assert blocks(parse("a.docx", word(*map(paragraph, lines)))) == list(lines.values())


def test_a_text_box_is_read_once_and_a_footnote_follows_its_paragraph():
    box = f"<w:txbxContent>{word_paragraph('Mind the step.')}</w:txbxContent>"
    floating = (
        f"<w:r><mc:AlternateContent><mc:Choice><w:drawing>{box}</w:drawing></mc:Choice>"
        f"<mc:Fallback><w:pict>{box}</w:pict></mc:Fallback></mc:AlternateContent></w:r>"
    )
    cited = paragraph(run("The grant is 400"), '<w:r><w:footnoteReference w:id="5"/></w:r>')
    notes = f'<w:footnote w:id="5">{word_paragraph("Once a year.")}</w:footnote>'
    page = parse("a.docx", word(cited, paragraph(run("Apply."), floating), footnotes=notes))
    assert blocks(page) == ["The grant is 400¹", "¹ Once a year.", "Apply.", "Mind the step."]
    assert terms("400¹ euros² m²") == ["400", "1", "euro", "2", "m2"]


@pytest.mark.parametrize(
    ("content", "shown"),
    [
        (
            f"<w:del>{run('10')}</w:del><w:ins>{run('20')}</w:ins>"
            f"<w:moveFrom>{run('x')}</w:moveFrom>",
            "20",
        ),
        (run("10", "<w:strike/>") + run(" 20"), "~~10~~ 20"),
        (run("400") + run("1,2", '<w:vertAlign w:val="superscript"/>'), "400¹˒²"),
        (field("TOC \\o", "Hotels 3") + run("Text"), "Text"),
        (
            "<m:oMath><m:f><m:num><m:t>1</m:t></m:num><m:den><m:t>2</m:t></m:den></m:f></m:oMath>",
            "1/2",
        ),
    ],
)
def test_text_as_it_is_shown(content, shown):
    assert blocks(parse("a.docm", word(paragraph(content)))) == [shown]


def test_an_embedded_file_is_named():
    page = parse("a.docx", word(word_paragraph("See below."), '<w:altChunk r:id="x"/>'))
    assert page.omitted == ("embedded file",)
