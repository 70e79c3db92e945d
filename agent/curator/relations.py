"""The typed relations of an entity, for `graph_search`.

There is no graph of the whole wiki. Notes are reached through the pages that a view finds, so an
alias or a relation from a page that the audience may not see plays no part.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from agent.curator.notes import Notes, name_key, section_digest
from rag.library import Hit, View
from storage.curation import section_notes
from storage.database import Database

_PAGES = 12  # read for each name
_NAMES = 4  # searched for, aliases included
_MOST = 30


@dataclass(frozen=True)
class Relation:
    subject: str
    type: str
    object: str
    hit: Hit  # the passage that states it


_SectionNotes = tuple[Notes, list[Hit]]  # a section's notes and its chunks


def relations(database: Database, view: View, name: str) -> list[Relation]:
    """The relations of an entity under any of its names. Blocking."""
    if not name_key(name) or not section_notes.any_stored(database):
        return []
    pages: dict[tuple[str, str], list[_SectionNotes]] = {}
    names: dict[str, list[str]] = {}
    searched: set[str] = set()
    wanted: str | None = name
    while wanted and len(searched) < _NAMES:
        searched.add(name_key(wanted))
        for hit in view.search(wanted, k=_PAGES, rerank=False):
            if (key := (hit.source, hit.info.path)) not in pages:
                pages[key] = list(_section_notes(database, view, *key))
        names = _merge_aliases([notes for page in pages.values() for notes, _ in page])
        aliases = names.get(name_key(name), [])
        wanted = next((alias for alias in aliases if name_key(alias) not in searched), None)

    def canonical(each: str) -> str:
        return names.get(name_key(each), [each])[0]

    found: dict[tuple[str, str, str], Relation] = {}
    for notes, hits in (noted for page in pages.values() for noted in page):
        for first, kind, second in notes.relations:
            ends = name_key(canonical(first)), name_key(canonical(second))
            if name_key(canonical(name)) in ends and ends[0] != ends[1]:
                hit = max(hits, key=lambda hit: _mentions(hit, first) + _mentions(hit, second))
                found.setdefault(
                    (*ends, kind), Relation(canonical(first), kind, canonical(second), hit)
                )
    return list(found.values())[:_MOST]


def _section_notes(
    database: Database, view: View, source: str, path: str
) -> Iterator[_SectionNotes]:
    if not (page := view.page(source, path)):
        return
    sections = {section_digest(page, section): section for section in page.sections}
    rows = section_notes.load(database, sections)
    chunks = view.chunks(source, path)
    for digest, section in sections.items():
        hits = [Hit(source, page.info, c) for c in chunks if c.headings == section.headings]
        if digest in rows and hits:
            yield Notes.model_validate(rows[digest].notes), hits


def _merge_aliases(notes: list[Notes]) -> dict[str, list[str]]:
    """All the names of each entity, the longest first, by the key of each of them."""
    groups: dict[str, list[str]] = {}
    for entity in (entity for each in notes for entity in each.entities):
        known = [other for name in entity for other in groups.get(name_key(name), ())]
        merged = sorted({*entity, *known}, key=lambda name: (-len(name_key(name)), len(name), name))
        groups.update(dict.fromkeys(map(name_key, merged), merged))
    return groups


def _mentions(hit: Hit, name: str) -> bool:
    return name_key(name) in name_key(hit.chunk.text)
