"""Whether a quote still stands in the wiki, and what stands there instead."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rapidfuzz import fuzz
from rapidfuzz.distance import DamerauLevenshtein

from agent.answer import Source
from rag.library import View
from rag.pages.page import Block, Section
from rag.pages.pieces import join, split_block
from rag.pages.plain import plain_text
from rag.parsing.markdown import parse_markdown
from rag.text.scripts import CJK
from rag.text.terms import fold
from rag.text.wordlists import word_list

_TOKEN = re.compile(rf"\d+(?:[.,:]\d+)*|[{CJK}]|[^\W\d_{CJK}]+|[€$£¥%<>≤≥]")
_FILLERS = word_list("edit_fillers", "en", "zh")
_UNIT = re.compile(
    r"[€$£¥%元天]|\b(?:eur|usd|gbp|cny|rmb|chf|jpy|[kmgt]b|km|kg|ms"
    r"|(?:second|minute|hour|night|day|week|month|quarter|year)(?=s?\b))"
)
_SAME_PASSAGE = 60  # percent alike


@dataclass(frozen=True)
class Change:
    text: str  # Markdown of what stands there now; empty if it is gone
    source: Source | None  # the whole quote as it now reads


@dataclass(frozen=True)
class _Unit:
    """A sentence, a table row with its header, or a block of code."""

    markdown: str
    tokens: tuple[str, ...]
    section: Section
    fence: bool


def changed_quote(source: Source, view: View) -> Change | None:
    """None if the quote was only reformatted, moved, or mended in its spelling."""
    quoted = list(_units(parse_markdown(f"# Quote\n\n{source.snippet}", path="quote.md").sections))
    page = view.page(source.source, source.path)
    here = list(_units(page.sections)) if page else []
    now: list[_Unit] = []
    new: list[_Unit] = []
    gone = False
    for old in quoted:
        if _stands(old, [each for each in here if _is_in_section(each, source)]):
            now.append(old)
            continue
        successor = _successor(old, [each for each in here if not _stands(each, quoted)], source)
        # A copy in another place is a move, unless its own place now gives other figures.
        revised = (
            successor and _shape(successor) == _shape(old) and _is_in_section(successor, source)
        )
        if not revised and (_stands(old, here) or _stands(old, _elsewhere(old, source, view))):
            now.append(old)
        elif successor:
            now.append(successor)
            new.append(successor)
        else:
            gone = True
    if not new:
        return Change("", None) if gone else None
    section, info = new[0].section, view.info(source.source, source.path)
    updated = {
        "snippet": _joined(now),
        "section": " > ".join(section.headings),
        "url": section.url,
        "modified_at": info and info.modified_at,
    }
    return Change(_joined(new), source.model_copy(update=updated))


def _units(sections: Iterable[Section]) -> Iterator[_Unit]:
    for section in sections:
        for block in section.blocks:
            for piece in split_block(block):
                shown = join(block, [piece])
                if tokens := _tokens(shown):
                    yield _Unit(shown.markdown, tokens, section, block.kind == "code")


def _tokens(block: Block) -> tuple[str, ...]:
    text = plain_text(block.markdown)
    if block.kind == "code":
        return tuple(text.split())
    if block.kind == "table":
        # A column may be renamed, but its unit is part of the row's figures.
        header, _, row = text.rpartition("\n")
        text = " ".join([row, *_UNIT.findall(header.lower())])
    return tuple(each for each in _TOKEN.findall(fold(text)) if each not in _FILLERS)


def _stands(old: _Unit, units: list[_Unit]) -> bool:
    """It may also have been split into several units, as when a sentence becomes a list."""
    wanted = [each for each in old.tokens if each != "and"]
    for start in range(len(units)):
        tokens: list[str] = []
        for unit in units[start : start + 8]:
            tokens += [each for each in unit.tokens if each != "and"]
            if len(tokens) >= len(wanted):
                break
        alike = str.__eq__ if old.fence else _same_word
        if len(tokens) == len(wanted) and all(map(alike, tokens, wanted)):
            return True
    return False


def _same_word(first: str, second: str) -> bool:
    """But for a plural, or a letter missed or swapped. Employee is not employer."""
    if first == second or not (first + second).isalpha():
        return first == second
    if first.removesuffix("s") == second.removesuffix("s"):
        return True
    slip = len(first) != len(second) or sorted(first) == sorted(second)
    long_words = min(len(first), len(second)) > 5 and first[:2] == second[:2]
    return slip and long_words and DamerauLevenshtein.distance(first, second) == 1


def _successor(old: _Unit, candidates: list[_Unit], source: Source) -> _Unit | None:
    """The unit that reads most like the old one. Figures are what usually changes, so they count
    little, but the names must stay: Lisbon's row does not succeed Berlin's."""

    def likeness(unit: _Unit) -> float:
        return fuzz.ratio(_shape(old), _shape(unit)) + 5 * _is_in_section(unit, source)

    is_row = old.markdown.startswith("|")
    fitting = [each for each in candidates if not is_row or old.tokens[0] in each.tokens]
    best = max(fitting, key=likeness, default=None)
    return best if best and likeness(best) >= _SAME_PASSAGE else None


def _is_in_section(unit: _Unit, source: Source) -> bool:
    return " > ".join(unit.section.headings) == source.section


def _shape(unit: _Unit) -> list[str]:
    return ["0" if token[0].isdigit() else token for token in unit.tokens]


def _elsewhere(old: _Unit, source: Source, view: View) -> list[_Unit]:
    hits = view.search(plain_text(old.markdown), rerank=False)
    pages = (view.page(hit.source, hit.info.path) for hit in hits)
    return [unit for page in pages if page for unit in _units(page.sections)]


def _joined(units: Iterable[_Unit]) -> str:
    return "\n\n".join(dict.fromkeys(unit.markdown for unit in units))
