"""True and corrupted sentences for the review benchmark, made by rule from a question set."""

import json
import random
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import rjieba

from agent.review.claims import split_claims
from rag.text.scripts import COMMON_HAN

TRUE = ("written", "copied")
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
_NAME = re.compile(r"(?<![\w'-])[A-Z][a-z]{2,}(?: [A-Z][a-z]+)*")
_AUXILIARY = r"\b(?:is|are|was|were|can|could|will|would|should|must|may|does|did|do)\b"
_ASKING = re.compile(r"哪一?年|什么时候|何时|哪里|哪儿|什么地方|谁|多少|什么(?=[？?]?$)")


@dataclass
class Case:
    kind: str  # one of TRUE
    page: str
    sentence: str
    corrupted: dict[str, str] = field(default_factory=dict)

    @property
    def half(self) -> str:
        return "test" if zlib.crc32(self.page.encode()) % 2 else "tune"


def read_pages(folder: Path) -> dict[str, str]:
    return {page["path"]: page["text"] for page in _rows(folder / "pages.jsonl")}


def make_cases(folder: Path) -> list[Case]:
    pages = read_pages(folder)
    cases = [
        Case(kind, question["pages"][0], sentence)
        for question in _rows(folder / "questions.jsonl")
        if question["pages"]
        for kind, sentence in _true_sentences(question, pages[question["pages"][0]])
    ]
    rng = random.Random(0)
    for case in cases:
        page = pages[case.page]
        other = rng.choice([each for each in cases if each.page != case.page])
        sentence, other_page = case.sentence, pages[other.page]
        figures = _FIGURE.findall(sentence)
        names = [name for name in _names(sentence, page) if name in page]
        other_names = [name for name in _names(other_page, other_page) if name not in page]
        new_nouns = [noun for noun in _nouns(other_page) if noun not in page]
        corrupted = {
            "figure swapped": _swap(rng, sentence, figures, _new_figures(page)),
            "name swapped": _swap(rng, sentence, names, other_names),
            "about another page": other.sentence,
            "negated": _negate(sentence),
            "detail added": _add_detail(sentence, other_page),
            "figure from the same page": _swap(rng, sentence, figures, _FIGURE.findall(page)),
            "name from the same page": _swap(rng, sentence, names, _names(page, page)),
            "noun swapped": _swap(rng, sentence, _nouns(sentence), new_nouns),
        }
        case.corrupted = {kind: text for kind, text in corrupted.items() if text}
    return cases


def _rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def _true_sentences(question: dict[str, Any], page: str) -> Iterator[tuple[str, str]]:
    """A set's reference answers or, where it has none, the question with its answer put in
    place of the question word, and the page's sentence that holds the answer."""
    for reference in question.get("reference", ()):
        if reference.strip() != "NA":  # a placeholder
            yield from (("written", claim.written) for claim in split_claims(reference))
    for answer in question["answers"][:1]:
        asked = question["question"].strip()
        asking = _ASKING.search(asked)
        if asking and not re.search("为什么|[。，,]", asked + answer):
            start, end = asking.span()
            yield "written", (asked[:start] + answer + asked[end:]).rstrip("？?") + "。"
        sentences = [s.strip() for s in re.findall(r"[^。\n]+。", page) if answer in s]
        yield from (("copied", sentence) for sentence in sentences[:1])


def _is_chinese(text: str) -> bool:
    return len(re.findall(f"[{COMMON_HAN}]", text)) > len(text) / 4


def _names(text: str, page: str) -> list[str]:
    if _is_chinese(text):
        tagged = rjieba.tag(text)
        return [word for word, tag in tagged if tag[:2] in ("nr", "ns", "nt") and len(word) > 1]
    # A capital that starts a sentence marks a name only if the page uses it elsewhere too.
    inside = set(re.findall(r"(?<=[a-z,] )[A-Z][a-z]+", page)) - {"The"}
    names = (name.removeprefix("The ") for name in _NAME.findall(text))
    return [name for name in names if name.split()[0] in inside]


def _nouns(text: str) -> list[str]:
    if _is_chinese(text):
        return [word for word, tag in rjieba.tag(text) if tag == "n" and len(word) > 1]
    return re.findall(r"\b[Tt]he ([a-z]{4,})(?= of | is | was | ?[,.])", text)


def _new_figures(page: str) -> list[str]:
    return [str(n) for n in (*range(2, 100), *range(1900, 2020)) if str(n) not in page]


def _swap(rng: random.Random, sentence: str, olds: list[str], pool: list[str]) -> str | None:
    news = [new for new in pool if new not in sentence and not any(old in new for old in olds)]
    if not olds or not news:
        return None
    old = rng.choice(olds)
    alike = [new for new in news if len(new) == len(old)] if old[0].isdigit() else []
    place = (
        rf"(?<![A-Za-z0-9]){re.escape(old)}(?![a-z0-9])"
        if old.isalpha()
        else rf"(?<!\d){re.escape(old)}(?!\d)"
    )
    swapped = re.sub(place, rng.choice(alike or news), sentence, count=1)
    return swapped if swapped != sentence else None


def _negate(sentence: str) -> str | None:
    """Take a negation out or, failing that, put one in."""
    rules = [(r" (?:not|never)\b(?! only)", ""), (_AUXILIARY, r"\g<0> not")]
    rules += [
        (r"\b(?:has|have|had)\b(?= \w+(?:ed|en)\b)", r"\g<0> not"),
        (r"(?<= )[a-z]{3,}ed\b", r"never \g<0>"),
    ]
    if _is_chinese(sentence):
        rules = [
            ("不(?=[是会能再])|没(?=有)", ""),
            ("(?<![但于就都还])是|位于|属于|可以", r"不\g<0>"),
        ]
        rules += [
            ("(?<![所拥具共含没])有", "没有"),
            ("获得|成为|担任|参加|出生|发行|成立", r"没有\g<0>"),
        ]
    for pattern, replacement in rules:
        negated, count = re.subn(pattern, replacement, sentence, count=1)
        if count:
            return negated
    return None


def _add_detail(sentence: str, other_page: str) -> str | None:
    """A clause from another page, without a name or figure that would make it easy to catch."""
    if _is_chinese(sentence):
        clauses = [
            c
            for c in re.findall(f"，([{COMMON_HAN}]{{5,12}})[，。]", other_page)
            if not _names(c, c)
        ]
        return f"{sentence.rstrip('。')}，{clauses[0]}。" if clauses else None
    clause = re.search(r" (?:and|with|for|by)(?: [a-z]+){3,6}(?= ?[,.])", other_page)
    return f"{sentence.rstrip('. ')}{clause[0]}." if clause else None
