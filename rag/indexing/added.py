"""A `Source` over the pages that were added from chat and are stored in the database."""

from collections.abc import Collection, Iterator, Sequence

from rag.pages.page import Page
from rag.sources.base import Entry, Skipped
from storage.index.tables import AddedPage


class AddedSource:
    def __init__(self, rows: Sequence[AddedPage], indexed: Collection[tuple[str, str]]) -> None:
        self._rows = {row.path: row for row in rows}
        self._indexed = indexed

    def entries(self) -> Iterator[Entry | Skipped]:
        for row in self._rows.values():
            if all((source, path) in self._indexed for source, path in row.rests_on):
                yield Entry(row.path, str(row.added_at))
            else:
                yield Skipped(row.path, "a page that it was written from is gone")

    def read(self, entry: Entry) -> Page:
        return Page.model_validate_json(self._rows[entry.path].page)
