"""The child process of documents.py: reads a file from stdin and prints its tree as JSON.

It starts for every file, so it imports only the one reader that it needs.
"""

import json
import math
import sys
import unicodedata
from contextlib import redirect_stdout, suppress

from rag.parsing.errors import SkipPageError
from rag.parsing.tree import MAX_DEPTH, Document, Node

_MAX_MEMORY = 3 * 2**30


def main(
    kind: str, file_bytes: int, text_bytes: int, ocr_pages: int, seconds: float
) -> dict[str, object]:
    _limit_resources(seconds)
    try:
        document = _read(sys.stdin.buffer.read(), kind, file_bytes, ocr_pages, seconds)
        root = _as_lists(document.root, 1)
        if len(document.root.text.encode(errors="replace")) > text_bytes:
            raise SkipPageError("it holds more text than the limit text_page_bytes")
        return {"root": root, "omitted": sorted(document.omitted)}
    except SkipPageError as reason:
        return {"refused": str(reason)}
    except RecursionError:
        return {"refused": "its content is nested too deeply"}
    except MemoryError:
        return {"refused": "reading it needs more than 3 GB of memory"}
    except ImportError as error:
        return {"refused": f"its reader is not installed ({error})"}
    except Exception as error:
        # The libraries raise errors of every kind on a damaged file.
        return {"refused": f"it is damaged or not a valid {kind} file ({type(error).__name__})"}


def _read(data: bytes, kind: str, max_bytes: int, ocr_pages: int, seconds: float) -> Document:
    if kind == "AsciiDoc":
        from rag.parsing.asciidoc.blocks import read_asciidoc

        return read_asciidoc(data.decode())
    if kind in ("PDF", "picture"):
        from rag.parsing.pdf.ocr import Recogniser
        from rag.parsing.pdf.reader import read_pdf, read_pictures

        # OCR stops early enough for the rest to be kept.
        recogniser = Recogniser(ocr_pages, seconds * 0.7)
        return (read_pdf if kind == "PDF" else read_pictures)(data, recogniser)
    from rag.parsing.office.package import Package

    package = Package(data, max_bytes)
    if kind == "Word":
        from rag.parsing.office.word import read_word

        return read_word(package)
    if kind == "Excel":
        from rag.parsing.office.excel import read_excel

        return read_excel(data, package)
    from rag.parsing.office.powerpoint import read_powerpoint

    return read_powerpoint(package)


def _limit_resources(seconds: float) -> None:
    if sys.platform != "win32":
        import resource
        import signal

        # The parent enforces the time limit. This ends the process if the parent was killed.
        signal.alarm(math.ceil(seconds) + 5)
        with suppress(ValueError, OSError):  # the limit is already lower
            resource.setrlimit(resource.RLIMIT_DATA, (_MAX_MEMORY, _MAX_MEMORY))


def _as_lists(node: Node, depth: int) -> object:
    if isinstance(node, str):
        return unicodedata.normalize("NFC", node)
    if depth >= MAX_DEPTH:
        raise RecursionError
    return [node.tag, node.attributes, [_as_lists(child, depth + 1) for child in node.children]]


if __name__ == "__main__":
    kind, file_bytes, text_bytes, ocr_pages, seconds = sys.argv[1:]
    with redirect_stdout(sys.stderr):
        result = main(kind, int(file_bytes), int(text_bytes), int(ocr_pages), float(seconds))
    sys.stdout.write(json.dumps(result))
