"""What an admin has said about search: its settings, and which pages to prefer or demote."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Final, Literal

from pathspec import GitIgnoreSpec

from rag.pages.page import PageInfo
from rag.search.settings import SearchSettings

Favour = Literal[-1, 0, 1]
DEMOTED: Final = -1
PREFERRED: Final = 1


@dataclass(frozen=True)
class PathRule:
    """Made in the console."""

    source: str
    favour: Favour
    path: str  # a page, a folder with its final slash, or empty for the whole source

    def depth(self, page: str) -> int | None:
        """How many parts of the page's path it takes to match. None if it does not."""
        if self.path.endswith("/") or not self.path:
            return self.path.count("/") if page.startswith(self.path) else None
        return page.count("/") + 1 if page == self.path else None


@dataclass(frozen=True)
class PatternRule:
    """A source's `prefer` or `demote` in the config file."""

    source: str
    favour: Favour
    patterns: tuple[str, ...]  # as in .gitignore

    def depth(self, page: str) -> int | None:
        """Likewise. The narrowest pattern that matches counts."""
        parts = page.lower().split("/")
        if not _spec(self.patterns).match_file(page.lower()):
            return None
        prefixes = [*("/".join(parts[:n]) + "/" for n in range(1, len(parts))), page.lower()]
        depths = (
            next((n for n, each in enumerate(prefixes, 1) if _spec((pattern,)).match_file(each)), 0)
            for pattern in self.patterns
            if pattern != "*"
        )
        return max(depths, default=0)


Rule = PathRule | PatternRule


@dataclass(frozen=True)
class Steering:
    settings: SearchSettings = field(default_factory=SearchSettings)
    rules: tuple[Rule, ...] = ()


def deciding_rule(source: str, path: str, rules: Iterable[Rule]) -> Rule | None:
    """The file's comes before the console's, unless it is for the whole source. Then the narrowest
    decides, and the first of equals."""
    ranks = {
        rule: (isinstance(rule, PatternRule) and depth > 0, depth)
        for rule in rules
        if rule.source == source and (depth := rule.depth(path)) is not None
    }
    return max(ranks, key=ranks.__getitem__, default=None)


def favour_of(source: str, page: PageInfo, rules: Iterable[Rule]) -> Favour:
    """What a page says of itself gives way only to a rule for that very page."""
    rule = deciding_rule(source, page.path, rules)
    if page.status and not (rule and rule.depth(page.path) == page.path.count("/") + 1):
        return DEMOTED
    return rule.favour if rule else 0


@lru_cache(maxsize=1024)
def _spec(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(pattern.lower() for pattern in patterns)
