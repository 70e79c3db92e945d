"""The page graph. A page has an edge to those it links to, or names by title or alias."""

import re
from collections import defaultdict
from collections.abc import Mapping

from rag.pages.chunking import Chunk
from rag.pages.links import LinkResolver
from rag.search.snapshot import IndexedPage
from rag.text.terms import STOP_WORDS
from rag.text.words import alphanumeric_words

QUALIFIER = re.compile(r"\s*[(（][^()（）]*[)）]$")
MOST_PAGES_PER_NAME = 3  # a title as common as "Overview" identifies no page


class Graph:
    """Edges are found when first asked for, so an edit costs nothing here."""

    def __init__(self, pages: Mapping[int, IndexedPage]) -> None:
        self._pages = pages
        self._numbers = {(page.source, page.info.path): n for n, page in pages.items()}
        names = defaultdict(set)
        for number, page in pages.items():
            title = page.info.title
            for name in {title, QUALIFIER.sub("", title), *page.info.aliases}:
                if not STOP_WORDS.issuperset(tokens := _tokens(name)):
                    names[tokens].add(number)
        self._names = {
            name: found for name, found in names.items() if len(found) <= MOST_PAGES_PER_NAME
        }
        self._prefixes = {name[:end] for name in self._names for end in range(1, len(name) + 1)}
        self._resolvers: dict[str, LinkResolver] = {}

    def named_in(self, text: str) -> dict[int, str]:
        """The pages that a text names, with the name. The longest name at each place wins."""
        tokens = _tokens(text)
        named = {}
        start = 0
        while start < len(tokens):
            end, longest = start + 1, None
            while end <= len(tokens) and (name := tokens[start:end]) in self._prefixes:
                longest = name if name in self._names else longest
                end += 1
            if longest:
                named.update(dict.fromkeys(sorted(self._names[longest]), " ".join(longest)))
            start += len(longest) if longest else 1
        return named

    def linked_from(self, number: int, chunk: Chunk) -> dict[int, str]:
        """The other pages that one of a page's chunks links to or names, with the words used."""
        page = self._pages[number]
        found = self.named_in(chunk.text)
        for link in page.info.links:
            if link.text in chunk.text and (path := self._resolver(page.source).resolve(link)):
                found[self._numbers[page.source, path]] = link.text
        return {other: words for other, words in found.items() if other != number}

    def neighbours(self, number: int) -> list[int]:
        chunks = self._pages[number].chunks()
        return list({other: None for chunk in chunks for other in self.linked_from(number, chunk)})

    def _resolver(self, source: str) -> LinkResolver:
        if source not in self._resolvers:
            infos = [page.info for page in self._pages.values() if page.source == source]
            self._resolvers[source] = LinkResolver(infos)
        return self._resolvers[source]


def _tokens(text: str) -> tuple[str, ...]:
    return tuple(alphanumeric_words(text))
