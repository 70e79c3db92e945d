from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Cm

from tests.fakes.documents import parse, saved
from tests.rag.sources.reading import blocks

COVER, CONTENT, COMPARISON, TITLE_ONLY, BLANK = 0, 1, 4, 5, 6


def add_slide(deck, layout, *texts):
    slide = deck.slides.add_slide(deck.slide_layouts[layout])
    for placeholder, text in zip(slide.placeholders, texts, strict=False):
        placeholder.text = text
    return slide


def add_text(shapes, left, top, text):
    box = shapes.add_textbox(Cm(left), Cm(top), Cm(5), Cm(1))
    box.text = text
    return box


def test_shown_slides_are_sections_with_their_notes():
    deck = Presentation()
    add_slide(deck, COVER, "Induction", "Summer")
    slide = add_slide(deck, CONTENT, "Whistles", "One blast\nShort\nThree blasts")
    slide.placeholders[1].text_frame.paragraphs[1].level = 1
    slide.notes_slide.notes_text_frame.text = "Spares are in the locker."
    hidden = add_slide(deck, CONTENT, "Pay", "Secret")
    hidden.notes_slide.notes_text_frame.text = "Secret"
    hidden.element.set("show", "0")
    shapes = add_slide(deck, BLANK).shapes
    add_text(shapes.add_group_shape().shapes, 1, 9, "Last")
    add_text(shapes, 1, 1, "First")
    add_text(shapes, 40, 1, "Off the slide")
    add_text(shapes, 1, 5, "Hidden").element.nvSpPr.cNvPr.set("hidden", "1")
    page = parse("a.pptx", saved(deck))
    assert page.info.title == "Induction"
    assert page.markdown == (
        "Summer\n\n## Whistles\n\n- One blast\n  - Short\n- Three blasts\n\n"
        "Spares are in the locker.\n\n## Slide 4\n\nFirst\n\nLast"
    )


def test_columns_stay_under_their_labels():
    deck = Presentation()
    add_slide(deck, COMPARISON, "Rules", "Do", "Walk", "Do not", "Run")
    assert blocks(parse("a.pptx", saved(deck))) == ["Do", "- Walk", "Do not", "- Run"]


def test_tables_and_charts():
    deck = Presentation()
    shapes = add_slide(deck, TITLE_ONLY, "Staffing").shapes
    table = shapes.add_table(3, 2, Cm(1), Cm(5), Cm(10), Cm(3)).table
    for number, text in enumerate(["Pool", "Guard", "Deep", "Ada", "", "Bo"]):
        table.cell(*divmod(number, 2)).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    data = CategoryChartData(number_format="0%")
    data.categories = ["June", "July"]
    data.add_series("Full", [0.4, 0.95])
    shapes.add_chart(XL_CHART_TYPE.LINE, Cm(1), Cm(10), Cm(10), Cm(5), data)
    assert blocks(parse("a.pptx", saved(deck))) == [
        "| Pool | Guard |\n| --- | --- |\n| Deep | Ada |\n| Deep | Bo |",
        "|  | Full |\n| --- | --- |\n| June | 40% |\n| July | 95% |",
    ]
