"""The smallest PDF, Word and zip files that hold what a test needs."""

import io
import zipfile
from functools import partial

from PIL import Image, ImageDraw
from reportlab.pdfgen.canvas import Canvas

from rag.parsing.formats import parse_file
from rag.parsing.limits import FileLimits
from rag.parsing.sites import Site

_RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    f'xmlns:r="{_RELATIONSHIPS}" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" '
    'xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml"'
)


def parse(path, content, limits=None):
    data = content.encode() if isinstance(content, str) else content
    return parse_file(data, limits or FileLimits(), path=path, site=Site("https://w.example/"))


def saved(document):
    """The bytes of a python-docx, python-pptx or openpyxl document."""
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def picture(colour, text="", size=(200, 100)):
    image = Image.new("RGB", size, colour)
    ImageDraw.Draw(image).text((40, 150), text, "black", font_size=28)
    image.save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def drawn_pdf(*pages, password=None):
    """Each page is a function that draws on a ReportLab canvas of 595 by 842 points."""
    canvas = Canvas(buffer := io.BytesIO(), (595, 842), encrypt=password, invariant=True)
    for draw in pages:
        canvas.setFont("Helvetica", 11)
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()


def pdf(*pages, password=None):
    """Each page is a list of lines, and each line is text or (font size, text)."""

    def draw(canvas, lines):
        for number, line in enumerate(lines):
            size, text = line if isinstance(line, tuple) else (11, line)
            canvas.setFont("Helvetica", size)
            canvas.drawString(50, 800 - 24 * number, text)

    return drawn_pdf(*(partial(draw, lines=lines) for lines in pages), password=password)


def word_paragraph(text, style=None, *, hidden=""):
    properties = f'<w:pPr><w:pStyle w:val="{style}"/></w:pPr>' if style else ""
    secret = f"<w:r><w:rPr><w:vanish/></w:rPr><w:t>{hidden}</w:t></w:r>" if hidden else ""
    return f"<w:p>{properties}<w:r><w:t>{text}</w:t></w:r>{secret}</w:p>"


def word_table(*rows):
    cells = ("".join(f"<w:tc>{word_paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in cells) + "</w:tbl>"


def word(*body, styles="", **parts):
    """`parts` holds the inner XML of others, such as numbering and footnotes."""

    def relationships(targets):
        listed = (
            f'<Relationship Id="{kind}" Type="{_RELATIONSHIPS}/{kind}" Target="{target}"/>'
            for kind, target in targets.items()
        )
        return f"<Relationships>{''.join(listed)}</Relationships>"

    parts["styles"] = styles + "".join(
        f'<w:style w:type="paragraph" w:styleId="{name}"><w:name w:val="{name}"/></w:style>'
        for name in ("Title", "Heading 1", "Heading 2")
    )
    files = {
        "_rels/.rels": relationships({"officeDocument": "word/document.xml"}),
        "word/_rels/document.xml.rels": relationships({name: f"{name}.xml" for name in parts}),
    }
    for name, xml in (parts | {"document": f"<w:body>{''.join(body)}</w:body>"}).items():
        files[f"word/{name}.xml"] = f"<w:{name} {_NAMESPACES}>{xml}</w:{name}>"
    return zipped(files)
