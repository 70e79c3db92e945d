"""The zip of an Office file: its XML parts, and the relationships between them."""

import io
import posixpath
import zipfile
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element as Xml
from xml.etree.ElementTree import fromstring

from rag.parsing.errors import SkipPageError

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


class Relation(NamedTuple):
    kind: str  # the last word of its type, such as "styles" or "image"
    target: str  # the name of a part, or a URL


class Package:
    def __init__(self, data: bytes, max_bytes: int) -> None:
        if data.startswith(_COMPOUND_FILE):
            if "EncryptedPackage".encode("utf-16-le") in data:
                raise SkipPageError("it is locked with a password")
            raise SkipPageError("it is in the Office 97-2003 format; save it in the current one")
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        self._members = {each.filename.lower(): each for each in self._zip.infolist()}
        self._relations: dict[str, dict[str, Relation]] = {}
        # zipfile stops at the size that a member declares, so this sum can be trusted.
        if sum(each.file_size for each in self._zip.infolist()) > max_bytes:
            raise SkipPageError("it unpacks to more than the limit file_bytes")
        self.main = self.related("", "officeDocument")

    def read(self, part: str) -> bytes:
        """Empty if the part is missing."""
        member = self._members.get(part.lower())
        return self._zip.read(member) if member else b""

    def xml(self, part: str) -> Xml:
        """Names lose their namespaces, which differ between Strict and Transitional files. The
        attributes that point at a relationship start with "r:"."""
        root = fromstring(self.read(part) or b"<missing/>")
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
            element.attrib = {
                "r:" * ("relationships}" in name) + name.rpartition("}")[2]: value
                for name, value in element.attrib.items()
            }
        for parent in root.findall(".//AlternateContent/..")[::-1]:
            parent[:] = [each for child in parent for each in _one_alternative(child)]
        return root

    def relations(self, part: str) -> dict[str, Relation]:
        if part not in self._relations:
            folder, name = posixpath.split(part)
            listed = self.xml(posixpath.join(folder, "_rels", f"{name}.rels"))
            self._relations[part] = {each.get("Id", ""): _relation(each, folder) for each in listed}
        return self._relations[part]

    def related(self, part: str, kind: str) -> str:
        return next(
            (each.target for each in self.relations(part).values() if each.kind == kind), ""
        )

    def target(self, part: str, relation_id: str | None) -> str:
        relation = self.relations(part).get(relation_id or "")
        return relation.target if relation else ""


def attribute(parent: Xml, path: str, name: str = "val") -> str:
    element = parent.find(path)
    return "" if element is None else element.get(name, "")


def number(text: str | None, default: int = 0) -> int:
    return int(text) if text and text.removeprefix("-").isdecimal() else default


def is_true(value: str | None) -> bool:
    return value in ("1", "true", "on")


def _relation(element: Xml, folder: str) -> Relation:
    target = element.get("Target", "")
    if element.get("TargetMode") != "External":
        target = posixpath.normpath(posixpath.join("/", folder, unquote(target))).lstrip("/")
    return Relation(element.get("Type", "").rpartition("/")[2], target)


def _one_alternative(element: Xml) -> list[Xml]:
    """A file holds a new feature twice, the second time for older programs."""
    if element.tag != "AlternateContent":
        return [element]
    is_emoji = element.find(".//symEx") is not None  # only the older form has it as text
    return [child for choice in (element[-1:] if is_emoji else element[:1]) for child in choice]
