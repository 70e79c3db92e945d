import io

import pytest
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.pdfdoc import PDFArray, PDFDictionary, PDFString
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from tests.fakes.documents import drawn_pdf, parse
from tests.rag.sources.reading import blocks

LEFT = [
    "Claims for hotels and trains must reach",
    "the finance team within thirty days of",
    "the trip, and are then paid with the next",
]
RIGHT = [
    "salary. Late claims need the approval of",
    "a director, who may ask for the reason",
    "and for the original of each receipt.",
]
ROWS = [["City", "Hotel", "Note"], ["Berlin", "140", "Book through the desk"], ["Porto", "90", ""]]
TABLE = (
    "| City | Hotel | Note |\n| --- | --- | --- |\n"
    "| Berlin | 140 | Book through the desk |\n| Porto | 90 |  |"
)


def lines(canvas, texts, left=50, top=700):
    for number, text in enumerate(texts):
        canvas.drawString(left, top - 14 * number, text)


def read(*pages):
    return blocks(parse("a.pdf", drawn_pdf(*pages)))


def typeset(*story):
    SimpleDocTemplate(buffer := io.BytesIO()).build(list(story))
    return parse("a.pdf", buffer.getvalue())


def test_footnote_marks_stay_apart_and_notes_follow_their_text():
    small = ParagraphStyle("note", fontSize=8, spaceBefore=200)
    page = typeset(
        Paragraph(
            "The grant is 400<super>1</super> euros<super>2</super> for CO<sub>2</sub> cuts."
        ),
        Paragraph("Send the receipt to payroll.", ParagraphStyle("next", spaceBefore=12)),
        Paragraph("<super>1</super>Once a year.<br/>2 Before tax.", small),
    )
    assert blocks(page) == [
        "The grant is 400¹ euros² for CO2 cuts.",
        "¹ Once a year.",
        "² Before tax.",
        "Send the receipt to payroll.",
    ]


def test_words_are_whole_across_lines_and_pages_without_running_text():
    def page(number, texts):
        def draw(canvas):
            canvas.drawString(50, 810, f"Acme handbook, sheet {number + 10}")
            lines(canvas, texts)
            canvas.drawString(290, 30, f"- {number} -")

        return draw

    first = [
        "Travel is reim-",
        "bursed for self-",
        "employed staff on an on-call rota, and on-",
        "call pay is in the allow-",
    ]
    assert read(page(1, first), page(2, ["ance for 10-", "12 days."])) == [
        "Travel is reimbursed for self-employed staff on an on-call rota, and on-call pay is "
        "in the "
        "allowance for 10-12 days."
    ]


def test_a_figure_at_the_top_of_each_page_is_not_a_header():
    pages = [lambda canvas, n=n: canvas.drawString(50, 800, f"Limit: {n}") for n in (40, 90, 70)]
    assert read(*pages) == ["Limit: 40", "Limit: 90", "Limit: 70"]


@pytest.mark.parametrize("order", ["columns", "rows", "backwards"])
def test_columns_in_reading_order_however_they_were_drawn(order):
    def draw(canvas):
        placed = [
            (50 + 250 * c, 700 - 14 * r, t)
            for c, s in enumerate((LEFT, RIGHT))
            for r, t in enumerate(s)
        ]
        orders = {"rows": sorted(placed, key=lambda each: -each[1]), "backwards": placed[::-1]}
        canvas.drawString(
            50, 740, "This opening sentence is so long that it runs across both of the columns."
        )
        for place in orders.get(order, placed):
            canvas.drawString(*place)

    assert read(draw)[1:] == [" ".join(LEFT + RIGHT)]


def test_a_table_under_two_columns_keeps_its_header():
    def draw(canvas):
        lines(canvas, LEFT)
        lines(canvas, RIGHT, 300)
        for number, row in enumerate(
            [["Item", "Cap"], ["Hotel, if it was booked by the travel desk in time", "140"]]
        ):
            canvas.drawString(50, 630 - 16 * number, row[0])
            canvas.drawString(400, 630 - 16 * number, row[1])
        canvas.drawString(50, 20, "file:///handbook.html")
        canvas.drawString(520, 20, "1/1")

    text, table = read(draw)
    assert text == " ".join(LEFT + RIGHT) and table.startswith("| Item | Cap |\n")


@pytest.mark.parametrize("rules", ["GRID", "INNERGRID", "BOX", "LINEBELOW", None])
def test_tables_with_or_without_lines(rules):
    style = [(rules, (0, 0), (-1, -1), 0.5, "black")] if rules else []
    rows = [ROWS[0], ["Berlin", "140", Paragraph("Book through the desk")], ROWS[2]]
    table = Table(rows, [80, 60, 80], style=[*style, ("VALIGN", (0, 0), (-1, -1), "TOP")])
    assert blocks(typeset(Paragraph("The limits:"), table)) == ["The limits:", TABLE]


def test_a_table_keeps_merged_cells_and_its_header_on_the_next_page():
    rows = [["Land", "Room"], *([f"Land {n}", str(n)] for n in range(50))]
    rows[2][0] = ""
    style = [("GRID", (0, 0), (-1, -1), 0.5, "black"), ("SPAN", (0, 1), (0, 2))]
    first, second = typeset(Table(rows, style=style)).sections
    assert "| Land 0 | 0 |\n| Land 0 | 1 |" in first.blocks[0].markdown
    assert second.blocks[0].markdown.startswith("| Land | Room |") and second.url.endswith(
        "#page=2"
    )


def test_form_fields_typed_notes_boxes_and_links():
    def draw(canvas):
        for number, label in enumerate(["Driver:", "", "", "Vehicle:", "See the form."]):
            canvas.drawString(50, 700 - 50 * number, label)
        form = canvas.acroForm
        form.textfield(name="name", x=88, y=695, height=16, value="Ada Byron")
        form.textfield(
            name="note", x=300, y=400, height=16, value="Secret", annotationFlags="hidden"
        )
        form.checkbox(name="chains", x=50, y=648, size=11, checked=True)
        canvas.drawString(66, 650, "Chains")
        canvas.rect(50, 599, 9, 9)
        canvas.drawString(66, 600, "Rope")
        canvas.roundRect(50, 579, 9, 9, 2)
        canvas.line(52, 581, 57, 586)
        canvas.drawString(66, 580, "Jack")
        form.choice(name="car", x=95, y=545, height=16, value="Van", options=["Van", "Bike"])
        canvas.linkURL("https://example.com/f", (90, 495, 125, 512))
        note = {"Subtype": "/FreeText", "Rect": PDFArray([50, 440, 250, 460])}
        canvas._addAnnotation(PDFDictionary(note | {"Contents": PDFString("Valid until May.")}))

    assert read(draw) == [
        "Driver: Ada Byron",
        "- ☒ Chains\n- ☐ Rope\n- ☒ Jack",
        "Vehicle: Van",
        "See the [form.](https://example.com/f)",
        "Valid until May.",
    ]


def test_only_what_a_viewer_shows():
    def draw(canvas):
        canvas.beginForm("stamp")
        canvas.setFont("Helvetica", 11)
        canvas.drawString(50, 500, "Drawn inside a form.")
        canvas.endForm()
        canvas.doForm("stamp")
        lines(canvas, ["The fee is 10 now 20."])
        canvas.drawString(50.3, 700, "The fee is 10 now 20.")
        canvas.line(100, 703.5, 113, 703.5)
        canvas.drawString(50, 650, "Redacted")
        canvas.rect(45, 645, 100, 18, fill=1)
        canvas.drawString(700, 600, "Off the page")
        canvas.drawString(50, 580, "Unpainted", mode=3)
        canvas.setFillColor("white")
        canvas.drawString(50, 550, "White on white")

    assert read(draw) == ["The fee is ~~10~~ now 20.", "Drawn inside a form."]


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_page_that_was_drawn_sideways(angle):
    def draw(canvas):
        canvas.translate(300, 400)
        canvas.rotate(angle)
        lines(canvas, RIGHT, -100, 50)
        canvas.rotate(45)
        canvas.drawString(-100, -100, "Draft copy")

    assert read(draw) == [" ".join(RIGHT), "Draft copy"]


def test_bold_headings_lists_and_code():
    def draw(canvas):
        lines(canvas, ["1. Drain the node and wait until nothing runs on it any more,"], top=680)
        lines(canvas, ["which can take an hour.", "• Tell the desk."], 64, 666)
        lines(canvas, ["2. Restart it."], top=638)
        canvas.setFont("Helvetica-Bold", 11)
        canvas.drawString(50, 700, "Restarting")
        canvas.setFont("Courier", 10)
        lines(canvas, ["nodes:", "  a: up"], top=610)

    assert parse("a.pdf", drawn_pdf(draw)).markdown.removeprefix("## Restarting\n\n") == (
        "1. Drain the node and wait until nothing runs on it any more, which can take an hour.\n"
        "   - Tell the desk.\n2. Restart it.\n\n```\nnodes:\n  a: up\n```"
    )
