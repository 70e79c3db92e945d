"""One finding of `wikibot doctor`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool | None  # None is a warning
    detail: str  # when it is not ok, how to mend it
