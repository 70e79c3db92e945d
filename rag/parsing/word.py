"""Word documents."""

import io
import re
import zipfile

import mammoth

from rag.parsing.errors import SkipPageError
from rag.parsing.html import remove_navigation
from rag.parsing.readers import read_html
from rag.parsing.tree import HEADINGS, Element

_STYLES = """
p[style-name='Title'] => h1.title:fresh
p[style-name^='toc '] => !
p[style-name='List Bullet'] => ul > li:fresh
p[style-name='List Number'] => ol > li:fresh
p[style-name='Code'] => pre:separator('\\n')
p[style-name='Source Code'] => pre:separator('\\n')
p[style-name='HTML Preformatted'] => pre:separator('\\n')
"""
_RUN = re.compile(rb"<w:r[ >](?:[^<]++|<(?!/?w:r[ >]))*+</w:r>")
_HIDDEN = re.compile(rb'<w:vanish(?: w:val="(?:1|true|on)")? ?/>')


def read_word(data: bytes, *, max_bytes: int) -> Element:
    """`max_bytes` limits the size of the file's unpacked XML."""
    html = mammoth.convert_to_html(
        _visible_text(data, max_bytes),
        style_map=_STYLES,
        include_embedded_style_map=False,
        convert_image=mammoth.images.img_element(lambda image: {}),
    ).value
    root = read_html(html)
    remove_navigation(root)
    headings = [element for element in root.descendants() if element.tag in HEADINGS]
    # Several first-level headings are chapters, so none of them is the title.
    has_chapters = any(heading.tag == "h1" for heading in headings[1:])
    for heading in headings:
        # A link to a .docx file cannot open a bookmark.
        for element in (heading, *heading.descendants()):
            element.attributes.pop("id", None)
        if has_chapters and "title" not in heading.classes:
            heading.tag = f"h{min(int(heading.tag[1]) + 1, 6)}"
    return root


def _visible_text(data: bytes, max_bytes: int) -> io.BytesIO:
    """A copy of the document without its pictures and its hidden text."""
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as original, zipfile.ZipFile(copy, "w") as visible:
        parts = [part for part in original.infolist() if part.filename.endswith((".xml", ".rels"))]
        if sum(part.file_size for part in parts) > max_bytes:
            raise SkipPageError("it unpacks to more than the limit file_bytes")
        for part in parts:
            with original.open(part) as stream:
                xml = stream.read(part.file_size)
            if b"<w:vanish" in xml:
                xml = _RUN.sub(lambda run: b"" if _HIDDEN.search(run[0]) else run[0], xml)
            visible.writestr(part.filename, xml)
    return copy
