"""The smallest PDF, Word and zip files that hold what a test needs."""

import io
import zipfile

from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, NameObject, StreamObject

_WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def pdf(*pages, password=None):
    """Each page is a list of lines, and each line is text or (font size, text)."""

    def dictionary(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer = PdfWriter()
    font = dictionary(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for lines in pages:
        page = writer.add_blank_page(595, 842)
        page[NameObject("/Resources")] = dictionary(Font=dictionary(F1=font))
        commands = []
        for number, line in enumerate(lines):
            size, text = line if isinstance(line, tuple) else (11, line)
            commands.append(f"BT /F1 {size} Tf 50 {800 - 24 * number} Td ({text}) Tj ET")
        stream = StreamObject()
        stream.set_data("\n".join(commands).encode())
        page.replace_contents(stream)
    if password:
        writer.encrypt(password)
    buffer = io.BytesIO()
    writer.write(buffer)
    return buffer.getvalue()


def word_paragraph(text, style=None, *, hidden=""):
    properties = f'<w:pPr><w:pStyle w:val="{style}"/></w:pPr>' if style else ""
    secret = f"<w:r><w:rPr><w:vanish/></w:rPr><w:t>{hidden}</w:t></w:r>" if hidden else ""
    return f"<w:p>{properties}<w:r><w:t>{text}</w:t></w:r>{secret}</w:p>"


def word_table(*rows):
    cells = ("".join(f"<w:tc>{word_paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in cells) + "</w:tbl>"


def word(*body):
    styles = "".join(
        f'<w:style w:type="paragraph" w:styleId="{name}"><w:name w:val="{name}"/></w:style>'
        for name in ("Title", "Heading 1", "Heading 2", "List Number")
    )
    text = "".join(body)
    return zipped(
        {
            "word/document.xml": f"<w:document {_WORD}><w:body>{text}</w:body></w:document>",
            "word/styles.xml": f"<w:styles {_WORD}>{styles}</w:styles>",
        }
    )
