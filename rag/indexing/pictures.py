"""Stores a copy of each picture that a page shows, and adds the text in it to the page."""

import json
from dataclasses import dataclass, field
from hashlib import sha256

from pydantic import TypeAdapter

from rag.pages.page import Block, Page, Picture, Section
from rag.parsing.documents import can_recognise, read_pictures
from rag.parsing.errors import SkipPageError
from rag.parsing.limits import FileLimits
from rag.parsing.pictures import PictureError, from_data_url, stored_copy
from rag.safety.masking import mask_secrets
from rag.sources.base import PictureSource, Source, SourceError
from storage.database import Database
from storage.index import pictures
from storage.index.tables import StoredPicture

_MOST_PICTURES = 200  # of one page
_BLOCKS = TypeAdapter(list[Block])


@dataclass
class PagePictures:
    """The pictures of one page, while it is read."""

    database: Database
    source: Source
    path: str
    limits: FileLimits
    is_masked: bool
    rows: dict[str, StoredPicture] = field(default_factory=dict)  # by id
    files: list[str] = field(default_factory=list)  # the `src` of those that are other files
    _ids: dict[str, str | None] = field(default_factory=dict)  # by `src`; None for an icon
    _omitted: set[str] = field(default_factory=set)

    def add_to(self, page: Page) -> Page:
        sources = dict.fromkeys(each.src for part in page.sections for each in part.pictures)
        if len(sources) > _MOST_PICTURES:
            self._omitted.add(f"pictures after the first {_MOST_PICTURES}")
        self._ids = {src: self._load(src) for src in list(sources)[:_MOST_PICTURES] if src}
        if can_recognise(self.limits):
            self._recognise()
        sections = tuple(map(self._with_pictures, page.sections))
        shown = {each.id for section in sections for each in section.pictures}
        self.rows = {key: row for key, row in self.rows.items() if key in shown}
        omitted = tuple(sorted({*page.omitted, *self._omitted}))
        return page.model_copy(update={"sections": sections, "omitted": omitted})

    def _load(self, src: str) -> str | None:
        """The id of its copy. Empty if there is none, so that it can only be linked."""
        try:
            if src.startswith("data:"):
                data = from_data_url(src)
            elif isinstance(self.source, PictureSource):
                if "://" not in src and mask_secrets(src) == src:
                    self.files.append(src)
                if (entry := self.source.find_picture(self.path, src)) is None:
                    return ""
                data = self.source.read_picture(entry)
            else:
                return ""
            copy = stored_copy(data)
        except (PictureError, SourceError, OSError):
            self._omitted.add("pictures that cannot be read")
            return ""
        if copy is None:
            return None
        key = sha256(copy).hexdigest()[:32]
        self.rows[key] = StoredPicture(id=key, data=copy, text=pictures.text(self.database, key))
        return key

    def _recognise(self) -> None:
        unread = [row for row in self.rows.values() if row.text is None]
        try:
            texts = read_pictures([row.data for row in unread], self.limits) if unread else []
        except SkipPageError as reason:
            self._omitted.add(f"the text in its pictures ({reason})")
            return
        for row, blocks in zip(unread, texts, strict=False):
            row.text = _BLOCKS.dump_json(blocks).decode()
        if len(texts) < len(unread):
            self._omitted.add("the text in some pictures (raise ocr_pages or file_seconds)")

    def _with_pictures(self, section: Section) -> Section:
        """A picture's text goes to the end, so that it splits no list or paragraph."""
        shown: dict[str | None, Picture] = {}
        blocks = list(section.blocks)
        for picture in section.pictures:
            key = self._ids.get(picture.src, "")
            row = self.rows.get(key or "")
            if key is None or (key or picture.url) in shown or not (row or picture.url):
                continue
            if row and row.text and can_recognise(self.limits):
                text = _BLOCKS.validate_json(row.text)
                blocks += text
                if self.is_masked and any(mask_secrets(b.markdown) != b.markdown for b in text):
                    self._omitted.add("a picture that shows a secret")
                    continue
            shown[key or picture.url] = picture.model_copy(update={"id": key, "src": ""})
        return section.model_copy(update={"blocks": tuple(blocks), "pictures": (*shown.values(),)})


def pictures_stamp(source: Source, path: str, files: list[str]) -> tuple[str, list[str]]:
    """A stamp that changes with a page's picture files, and the paths of those files."""
    if not files or not isinstance(source, PictureSource):
        return "", []
    found = {src: source.find_picture(path, src) for src in files}
    stamp = json.dumps({src: entry and entry.stamp for src, entry in found.items()})
    return stamp, [entry.path for entry in found.values() if entry]
