"""Labelled drafts: sentences, each with its question and the passages that its writer was given.

A set is a JSON Lines file. Each line has `id`, `question`, `passages` (by mark: `heading`, `text`
and perhaps `page`) and `sentences` (`text`, `label` and `kind`).
"""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from agent.answer import Source
from agent.evidence.passage import Passage
from rag.parsing.markdown import parse_markdown


@dataclass(frozen=True, eq=False)
class Sentence:
    set_name: str
    number: int  # of its question
    question: str
    passages: dict[int, Passage]
    text: str
    is_supported: bool
    kind: str


def read_set(path: Path) -> list[Sentence]:
    sentences = []
    for number, line in enumerate(path.read_text("utf-8").splitlines()):
        row = json.loads(line)
        passages = {int(mark): _passage(mark, each) for mark, each in row["passages"].items()}
        for each in {each["text"]: each for each in row["sentences"]}.values():
            label = each["label"] == "supported"
            sentences.append(
                Sentence(
                    path.stem, number, row["question"], passages, each["text"], label, each["kind"]
                )
            )
    return sentences


def sample(sentences: list[Sentence], supported: int, unsupported: int) -> list[Sentence]:
    """Always the same ones, and a smaller sample is part of a larger."""
    shuffled = sorted(sentences, key=lambda each: hashlib.md5(each.text.encode()).digest())
    return [
        *[each for each in shuffled if each.is_supported][:supported],
        *[each for each in shuffled if not each.is_supported][:unsupported],
    ]


def _passage(mark: str, row: dict[str, str]) -> Passage:
    title, _, section = row["heading"].partition(" > ")
    path = row.get("page", mark)
    source = Source(
        source="wiki", path=path, title=title, section=section, url=None, snippet="", score=0
    )
    page = parse_markdown(f"# Title\n\n{row['text']}", path="page.md")
    return Passage(source, tuple(block for each in page.sections for block in each.blocks))
