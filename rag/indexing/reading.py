"""Reads one source and stores its new and changed pages as revisions."""

import json
import logging
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass
from hashlib import sha256

from rag.indexing.pictures import PagePictures, pictures_stamp
from rag.indexing.receipt import Progress, SourceReceipt
from rag.pages.chunking import CHUNKER_VERSION, chunk_page
from rag.pages.page import Page
from rag.pages.status import declared_status
from rag.parsing import PARSER_VERSION
from rag.parsing.documents import can_recognise
from rag.parsing.errors import SkipPageError, TooSlowError, UnreadablePageError
from rag.parsing.limits import FileLimits
from rag.safety.masking import mask_page
from rag.sources.base import Entry, Source, SourceError
from storage.database import Database, batched
from storage.index import reads, revisions
from storage.index.revisions import Known
from storage.index.tables import Revision

logger = logging.getLogger(__name__)

Enrich = Callable[[Page], Mapping[int, str]]
"""Returns a line of context for sections of a page, keyed by section number."""

# The mass-removal guard ignores smaller sources, where losing most pages is an ordinary edit.
_MIN_PAGES_FOR_GUARD = 5
_THEN_PICTURES = "\npictures:"  # ends the part of a stamp that is about the page itself


@dataclass
class SourceReader:
    database: Database
    name: str
    settings: str  # if they change, every page is read again
    current: dict[str, Known]  # the active version's pages, by path
    stored: list[Known]  # every revision of the source, including an interrupted run's
    receipt: SourceReceipt
    progress: Progress
    enrich: Enrich | None
    confirmed: bool
    dry_run: bool
    limits: FileLimits
    last_receipt: SourceReceipt
    retries_slow_files: bool
    is_unmasked: Callable[[str], bool] = lambda path: False

    def read(self, source: Source) -> dict[str, Known]:
        """Return the source's current pages, fetching only those that changed."""
        entries = self._list(source)
        parser = _hash(
            PARSER_VERSION, CHUNKER_VERSION, bool(self.enrich), can_recognise(self.limits)
        )
        prefix = self._settings_hash + parser[:8]
        by_stamp = {
            (each.path, each.stamp.partition(_THEN_PICTURES)[0]): each
            for each in [*self.stored, *self.current.values()]
        }
        pages, unread = {}, []
        for entry in entries:
            known = by_stamp.get((entry.path, prefix + entry.stamp))
            if known and self._has_same_pictures(source, known):
                pages[entry.path] = known
                if omitted := self.last_receipt.omitted.get(entry.path):
                    self.receipt.omitted[entry.path] = omitted
            elif (
                self.last_receipt.too_slow.get(entry.path) == entry.stamp
                and not self.retries_slow_files
            ):
                self.receipt.too_slow[entry.path] = entry.stamp
                self._skip(entry.path, self.last_receipt.skipped[entry.path], unreadable=True)
            else:
                unread.append(entry)
        done = 0
        for batch in batched(unread, 50):
            fresh = []
            try:
                for entry in batch:
                    self.progress(f"Reading {self.name}", done, len(unread))
                    done += 1
                    is_masked = not self.is_unmasked(entry.path)
                    pictures = PagePictures(
                        self.database, source, entry.path, self.limits, is_masked
                    )
                    if page := self._fetch(source, entry, pictures):
                        stamp = entry.stamp + self._pictures_stamp(
                            source, entry.path, pictures.files
                        )
                        fresh.append(self._make_revision(page, entry.path, prefix + stamp))
                        if not self.dry_run:
                            rows = pictures.rows.values()
                            revisions.save_pictures(self.database, fresh[-1][0].id, rows)
            finally:
                if not self.dry_run:
                    revisions.save(self.database, fresh)
            for row, _ in fresh:
                pages[row.path] = Known(row.id, row.digest, self.name, row.path, row.stamp, False)
            self.progress(f"Reading {self.name}", done, len(unread))
        self._remove_all_but(pages.keys())
        self.receipt.added = sorted(pages.keys() - self.current.keys())
        self.receipt.changed = sorted(
            path for path, old in self.current.items() if pages.get(path, old).id != old.id
        )
        return pages

    def _has_same_pictures(self, source: Source, known: Known) -> bool:
        stamp = known.stamp.partition(_THEN_PICTURES)[2]
        files = list(json.loads(stamp or "{}"))
        return self._pictures_stamp(source, known.path, files).removeprefix(_THEN_PICTURES) == stamp

    def _pictures_stamp(self, source: Source, path: str, files: list[str]) -> str:
        stamp, found = pictures_stamp(source, path, files)
        for each in found:
            self.receipt.skipped.pop(each, None)  # it is read with this page
        return stamp and _THEN_PICTURES + stamp

    def _list(self, source: Source) -> list[Entry]:
        entries = {}
        for item in source.entries():
            self.progress(f"Listing {self.name}", 0, 0)
            if isinstance(item, Entry):
                entries[item.path] = item
            else:
                self._skip(item.path, item.reason, unreadable=item.unreadable)
        self._remove_all_but(entries.keys())
        return list(entries.values())

    def _remove_all_but(self, paths: Set[str]) -> None:
        lost = self.current.keys() - paths - set(self.receipt.removed)
        most = len(self.current) >= _MIN_PAGES_FOR_GUARD and len(lost) > len(self.current) / 2
        # After an edit of the source's settings, the old pages may be another wiki's.
        same_settings = any(
            each.stamp.startswith(self._settings_hash) for each in self.current.values()
        )
        if most and same_settings and not self.confirmed:
            self.receipt.needs_confirmation = True
            raise SourceError(
                f"{len(lost)} of its {len(self.current)} pages are missing or unreadable, so they "
                "are kept. To remove them, run `wikibot index --yes` or `/wiki reindex confirm`."
            )
        self._withdraw({each.path for each in self.stored if not each.withdrawn} - paths)

    @property
    def _settings_hash(self) -> str:
        return _hash(self.settings)[:8]

    def _fetch(self, source: Source, entry: Entry, pictures: PagePictures) -> Page | None:
        try:
            page = pictures.add_to(source.read(entry))
            if page.omitted:
                self.receipt.omitted[entry.path] = list(page.omitted)
            info = page.info.model_copy(update={"status": declared_status(page)})
            page = page.model_copy(update={"info": info})
            return mask_page(page) if pictures.is_masked else page
        except SkipPageError as reason:
            if isinstance(reason, TooSlowError):
                self.receipt.too_slow[entry.path] = entry.stamp
            self._skip(entry.path, str(reason), unreadable=isinstance(reason, UnreadablePageError))
        except SourceError:
            raise
        except Exception as error:  # a parser bug on one page must not stop the others
            logger.exception("Could not read %s in %s", entry.path, self.name)
            reason_text = f"it could not be read ({type(error).__name__})"
            self._skip(entry.path, reason_text, unreadable=True)
        return None

    def _skip(self, path: str, reason: str, *, unreadable: bool) -> None:
        self.receipt.skipped[path] = reason
        if not unreadable and any(each.path == path and not each.withdrawn for each in self.stored):
            self._withdraw({path})

    def _withdraw(self, paths: set[str]) -> None:
        """Stop serving these pages at once, even if the run later fails."""
        self.receipt.removed = sorted({*self.receipt.removed, *(paths & self.current.keys())})
        if not self.dry_run:
            revisions.withdraw(self.database, self.name, paths)

    def _make_revision(
        self, page: Page, path: str, stamp: str
    ) -> tuple[Revision, list[tuple[str, str]]]:
        contexts = self.enrich(page) if self.enrich and not self.dry_run else {}
        if self.enrich and not contexts:
            stamp = self._settings_hash  # try again in the next run
        undated = page.model_dump_json(exclude={"info": {"modified_at"}})
        digest = _hash(self.name, undated, CHUNKER_VERSION, sorted(contexts.items()))
        current = self.current.get(path)
        # Saved again without a change: it stays the same revision, with its date.
        same = current.id if current and current.digest == digest else None
        revision = Revision(
            id=same or _hash(digest, page.info.modified_at),
            digest=digest,
            source=self.name,
            path=path,
            stamp=stamp,
            info=page.info.model_dump_json(),
            page=page.model_dump_json(),
        )
        chunks = [] if same or self.dry_run else chunk_page(page, contexts)
        title = page.info.title
        return revision, [(_hash(c.embedding_text(title)), c.model_dump_json()) for c in chunks]


def is_only_reparsed(database: Database, old: Known, new: Known) -> bool:
    """Whether another parser made the new revision from the same file. A stamp is eight
    characters for the settings, eight for the parser, and then the source's own."""
    if old.id == new.id or old.withdrawn or old.stamp[8:16] == new.stamp[8:16]:
        return False
    if len({each.stamp[16:].partition(_THEN_PICTURES)[0] for each in (old, new)}) == 1:
        return True
    # Copying a folder for an upgrade changes its stamps, but not its dates.
    stored = filter(None, (reads.load_page(database, each.id) for each in (old, new)))
    dates = {Page.model_validate_json(page).info.modified_at for page in stored}
    return len(dates) == 1 and None not in dates


def _hash(*parts: object) -> str:
    return sha256("\0".join(map(str, parts)).encode()).hexdigest()[:32]
