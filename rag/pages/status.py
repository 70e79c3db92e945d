"""Whether a page calls itself deprecated, archived or outdated.

Only a statement about the page itself counts: runbooks are full of deprecated tools and archived
repositories. "May be out of date" and "parts of this page" do not count either.
"""

import re

from rag.pages.page import Page, Status
from rag.pages.plain import plain_text
from rag.text.wordlists import any_of, by_language

_OPENING = 1200  # characters; further down, "this document" is often one that the page describes


def _phrases(name: str) -> frozenset[str]:
    return frozenset().union(*by_language(name).values())


_STATUSES: dict[str, Status] = {
    **dict.fromkeys(_phrases("page_deprecated"), "deprecated"),
    **dict.fromkeys(_phrases("page_archived"), "archived"),
    **dict.fromkeys(_phrases("page_outdated"), "outdated"),
}
_WORD = f"({any_of(_STATUSES)})"
_MARKS = r"[^\w\n\"“'‘]{0,12}"  # but no quotation mark, which starts an example
_LABEL = rf"{_MARKS}(?:(?:{any_of(_phrases('page_notice'))})\W{{1,12}}){{0,3}}"
_IN_TITLE = re.compile(
    rf"[\[(（【]\s*{_WORD}\s*[\])）】]|^\W*{_WORD}\s*(?:[:：]|[-–—] )|\s[-–—]\s*{_WORD}$", re.I
)
_SENTENCE = re.compile(
    rf"(?:^|[.!。！]){_LABEL}(?:{any_of(_phrases('page_itself'))})\s?"
    rf"(?:(?:{any_of(_phrases('page_is'))})\s?){{1,4}}{_WORD}(?![a-z])"
    rf"(?! ?(?:{any_of(_phrases('page_condition'))})\b)",
    re.I | re.M,
)
# Only as the first words of a page: further down it is about one item of several.
_BANNER = re.compile(rf"{_LABEL}{_WORD} ?(?:[.!:。！：,，–—]|- |[^\w\n]*$)", re.I | re.M)


def named_status(word: str) -> Status | None:
    return _STATUSES.get(word.lower())


def declared_status(page: Page) -> Status | None:
    """By its front matter, its title, or a notice near its top."""
    paragraphs = [
        block.markdown[: 2 * _OPENING]
        for section in page.sections[:3]
        for block in section.blocks[:8]
        if block.kind == "paragraph"
    ]
    text = "\n".join(map(plain_text, paragraphs))[:_OPENING]
    # Under a heading, a bare "Deprecated." is about that section.
    first = next(iter(page.sections), None)
    has_lead = first and not first.headings and any(b.kind == "paragraph" for b in first.blocks[:1])
    found = (
        _IN_TITLE.search(page.info.title)
        or _SENTENCE.search(text)
        or (has_lead and _BANNER.match(text))
    )
    return page.info.status or (named_status(next(filter(None, found.groups()))) if found else None)
