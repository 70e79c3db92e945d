import io
from datetime import date, datetime, time, timedelta

import pytest
import xlsxwriter
from openpyxl import Workbook
from openpyxl.styles import Font

from rag.parsing.office.number_formats import displayed
from tests.fakes.documents import parse, saved
from tests.rag.sources.reading import blocks


def workbook(*rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    return book, book.active


def test_every_visible_sheet_row_and_column():
    book, sheet = workbook(["Item", "Cost", "Margin", "Price"], ["Tea", 1, 2, 3], ["Gin", 4, 5, 9])
    sheet.title = "Prices"
    sheet.row_dimensions[3].hidden = True
    sheet.column_dimensions.group("B", "C", hidden=True)
    sheet["XFD1048576"].font = Font(bold=True)
    for state in ("hidden", "veryHidden", "visible"):
        other = book.create_sheet(state)
        other["A1"], other.sheet_state = f"A {state} note", state
    assert parse("a.xlsx", saved(book)).markdown == (
        "## Prices\n\n| Item | Price |\n| --- | --- |\n| Tea | 3 |\n\n## visible\n\nA visible note"
    )


def test_a_title_merged_cells_and_a_header_of_two_rows():
    book, sheet = workbook(
        ["Suppliers"], [], ["Farm", "Food", "Cost"], [None, None, "Net", "Gross"],
        ["Fern", "Eggs", 10, 12], [None, "Milk", 20, 24],
    )  # fmt: skip
    for cells in ("A1:D1", "A3:A4", "B3:B4", "C3:D3", "A5:A6"):
        sheet.merge_cells(cells)
    assert blocks(parse("a.xlsx", saved(book))) == [
        "Suppliers",
        "| Farm | Food | Cost Net | Cost Gross |\n| --- | --- | --- | --- |\n"
        "| Fern | Eggs | 10 | 12 |\n| Fern | Milk | 20 | 24 |",
    ]


def test_tables_side_by_side_and_rows_under_a_label():
    book, sheet = workbook(
        ["Room", "Seats", "Floor", None, "Day", "Opens"], ["North", None, None, None, "Monday", 8],
        ["Oak", 4, 1], ["South"], ["Elm", 6, 2],
    )  # fmt: skip
    sheet["A2"].font = sheet["A4"].font = Font(bold=True)
    header = "| Room | Seats | Floor |\n| --- | --- | --- |\n"
    assert blocks(parse("a.xlsx", saved(book))) == [
        *("North", f"{header}| Oak | 4 | 1 |", "South", f"{header}| Elm | 6 | 2 |"),
        "| Day | Opens |\n| --- | --- |\n| Monday | 8 |",
    ]


def test_formulas_show_their_result_and_a_text_box_its_text():
    with xlsxwriter.Workbook(buffer := io.BytesIO(), {"date_1904": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Share", "Due"])
        sheet.write_formula("A2", "=1/8", book.add_format({"num_format": "0.0%"}), 0.125)
        sheet.write_datetime("B2", date(2027, 3, 14), book.add_format({"num_format": 14}))
        sheet.insert_textbox("D1", "Ask Ada first.")
    page = parse("a.xlsx", buffer.getvalue())
    assert blocks(page) == [
        "| Share | Due |\n| --- | --- |\n| 12.5% | 2027-03-14 |",
        "Ask Ada first.",
    ]
    assert not page.omitted


def test_a_formula_that_was_never_calculated_is_named():
    page = parse("a.xlsx", saved(workbook(["Item", "Cost"], ["Tea", "=1+2"])[0]))
    assert "1+2" not in page.markdown and "formulas with no stored result" in page.omitted[0]


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (4915112345678, "General", "4915112345678"),
        (1200.0, "General", "1200"),
        (0.075, "0%", "8%"),
        (2.675, "0.00", "2.68"),
        (0.5, "#.##", ".5"),
        (1234567.5, "#,##0.00\\ [$€-407]", "1,234,567.50 €"),
        (-1200, '"$"#,##0_);[Red]\\("$"#,##0\\)', "($1,200)"),
        (-5, "0;[Red]0", "-5"),
        (-5, '0 "kg"', "-5 kg"),
        (0, '_(* #,##0_);_(* (#,##0);_(* "-"??_);_(@_)', "-"),
        (2500000, '0.0,,"M"', "2.5M"),
        (501, "00000", "00501"),
        (2025550143, "[<=9999999]###-####;(###) ###-####", "(202) 555-0143"),
        (1.5, "# ?/?", "1 1/2"),
        (12345, "0.00E+00", "1.23E+04"),
        (7, ";;;", ""),
        ("secret", ";;;", ""),
        ("007", "@", "007"),
        (True, "General", "TRUE"),
        (datetime(2027, 3, 4), "dd/mm/yyyy", "04/03/2027"),
        (datetime(2027, 3, 4), "[$-409]dddd, mmmm d, yyyy;@", "Thursday, March 4, 2027"),
        (datetime(2027, 3, 4), 'yyyy"年"m"月"d"日"', "2027年3月4日"),
        (46460, "mmm-yy", "Mar-27"),
        (time(14, 4, 59, 999_000), "h:mm AM/PM", "2:05 PM"),
        (timedelta(hours=37, minutes=30), "[h]:mm", "37:30"),
    ],
)
def test_values_as_excel_displays_them(value, code, shown):
    assert displayed(value, code) == shown
