"""Detecting whether a quoted passage has changed in the wiki, and finding its new text."""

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
_UNIT_OF_MEASURE = re.compile(
    r"[€$£¥%元天]|\b(?:eur|usd|gbp|cny|rmb|chf|jpy|[kmgt]b|km|kg|ms"
    r"|(?:second|minute|hour|night|day|week|month|quarter|year)(?=s?\b))"
)
_SAME_PASSAGE = 60  # percent alike


@dataclass(frozen=True)
class Change:
    text: str  # Markdown of the new text; empty if it is gone
    source: Source | None  # the whole quote as it now reads


@dataclass(frozen=True)
class _Fragment:
    """A sentence, a table row with its header, or a block of code."""

    markdown: str
    tokens: tuple[str, ...]
    section: Section
    is_code: bool

    @property
    def is_cut(self) -> bool:
        """A quote shows only the start of a long listing."""
        return self.is_code and self.tokens[-1] == "…"


def changed_quote(source: Source, view: View) -> Change | None:
    """None if the quote was only reformatted, moved, or corrected in its spelling."""
    quoted = list(
        _fragments(parse_markdown(f"# Quote\n\n{source.snippet}", path="quote.md").sections)
    )
    page = view.page(source.source, source.path)
    on_page = list(_fragments(page.sections)) if page else []
    current: list[_Fragment] = []
    new: list[_Fragment] = []
    gone = False
    for old in quoted:
        if _is_present(old, [each for each in on_page if _is_in_section(each, source)]):
            current.append(old)
            continue
        replacement = _replacement(
            old, [each for each in on_page if not _is_present(each, quoted)], source
        )
        # A copy in another place is a move, unless its own place now gives other figures.
        revised = (
            replacement
            and _with_figures_masked(replacement) == _with_figures_masked(old)
            and _is_in_section(replacement, source)
        )
        if not revised and (
            _is_present(old, on_page) or _is_present(old, _search_elsewhere(old, source, view))
        ):
            current.append(old)
        elif replacement:
            current.append(replacement)
            new.append(replacement)
        else:
            gone = True
    if not new:
        return Change("", None) if gone else None
    section, info = new[0].section, view.info(source.source, source.path)
    updated = {
        "snippet": _joined(current),
        "section": " > ".join(section.headings),
        "url": section.url,
        "modified_at": info and info.modified_at,
        "status": info and info.status,
    }
    return Change(_joined(new), source.model_copy(update=updated))


def _fragments(sections: Iterable[Section]) -> Iterator[_Fragment]:
    for section in sections:
        for block in section.blocks:
            for piece in split_block(block):
                shown = join(block, [piece])
                if tokens := _tokens(shown):
                    yield _Fragment(shown.markdown, tokens, section, block.kind == "code")


def _tokens(block: Block) -> tuple[str, ...]:
    text = plain_text(block.markdown)
    if block.kind == "code":
        return tuple(text.split())
    if block.kind == "table":
        # A column may be renamed, but its unit is part of the row's figures.
        header, _, row = text.rpartition("\n")
        text = " ".join([row, *_UNIT_OF_MEASURE.findall(header.lower())])
    return tuple(each for each in _TOKEN.findall(fold(text)) if each not in _FILLERS)


def _is_present(old: _Fragment, fragments: list[_Fragment]) -> bool:
    """Also true if it was split into several fragments, as when a sentence becomes a list."""
    if old.is_cut:
        shown = _code_lines(old)[:-1]
        return any(each.is_code and _code_lines(each)[: len(shown)] == shown for each in fragments)
    wanted = [each for each in old.tokens if each != "and"]
    for start in range(len(fragments)):
        tokens: list[str] = []
        for fragment in fragments[start : start + 8]:
            tokens += [each for each in fragment.tokens if each != "and"]
            if len(tokens) >= len(wanted):
                break
        alike = str.__eq__ if old.is_code else _same_word
        if len(tokens) == len(wanted) and all(map(alike, tokens, wanted)):
            return True
    return False


def _code_lines(fragment: _Fragment) -> list[list[str]]:
    return [line.split() for line in plain_text(fragment.markdown).splitlines() if line.strip()]


def _same_word(first: str, second: str) -> bool:
    """Allows a plural, or one letter missing or transposed, but not "employee" for "employer"."""
    if first == second or not (first + second).isalpha():
        return first == second
    if first.removesuffix("s") == second.removesuffix("s"):
        return True
    is_typo = len(first) != len(second) or sorted(first) == sorted(second)
    long_words = min(len(first), len(second)) > 5 and first[:2] == second[:2]
    return is_typo and long_words and DamerauLevenshtein.distance(first, second) == 1


def _replacement(old: _Fragment, candidates: list[_Fragment], source: Source) -> _Fragment | None:
    """The fragment most similar to the old one. Figures are ignored, since they are what usually
    changes. A row must keep its name: Lisbon's row does not replace Berlin's."""

    def similarity(fragment: _Fragment) -> float:
        compared = _with_figures_masked(fragment)[: len(old.tokens) if old.is_cut else None]
        ratio = fuzz.ratio(_with_figures_masked(old), compared)
        return ratio + 5 * _is_in_section(fragment, source)

    is_row = old.markdown.startswith("|")
    fitting = [each for each in candidates if not is_row or old.tokens[0] in each.tokens]
    best = max(fitting, key=similarity, default=None)
    return best if best and similarity(best) >= _SAME_PASSAGE else None


def _is_in_section(fragment: _Fragment, source: Source) -> bool:
    return " > ".join(fragment.section.headings) == source.section


def _with_figures_masked(fragment: _Fragment) -> list[str]:
    return ["0" if token[0].isdigit() else token for token in fragment.tokens]


def _search_elsewhere(old: _Fragment, source: Source, view: View) -> list[_Fragment]:
    hits = view.search(plain_text(old.markdown), rerank=False)
    pages = (view.page(hit.source, hit.info.path) for hit in hits)
    return [fragment for page in pages if page for fragment in _fragments(page.sections)]


def _joined(fragments: Iterable[_Fragment]) -> str:
    return "\n\n".join(dict.fromkeys(fragment.markdown for fragment in fragments))
