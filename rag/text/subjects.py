"""Finding the words of a question that name its subject, without fillers such as "how much"."""

import re
from dataclasses import dataclass

from rag.text.scripts import UNSPACED, UNSPACED_RUN
from rag.text.terms import STOP_WORDS, terms
from rag.text.wordlists import any_of, word_list

TOKEN = re.compile(rf"[{UNSPACED}]+|[^\W{UNSPACED}]+(?:[.'’-][^\W{UNSPACED}]+)*")
FILLERS = frozenset(terms(" ".join(word_list("question_fillers", "en"))))
ASPECTS = frozenset(terms(" ".join(word_list("question_aspects", "en"))))
CHINESE_FILLERS = re.compile(any_of(word_list("question_fillers", "zh")))
CHINESE_ASPECTS = re.compile(any_of(word_list("question_aspects", "zh")))


@dataclass(frozen=True)
class Word:
    """A word, or in Chinese a stretch between function words."""

    text: str
    start: int
    end: int

    @property
    def is_chinese(self) -> bool:
        return bool(UNSPACED_RUN.match(self.text))

    @property
    def is_aspect(self) -> bool:
        if self.is_chinese:
            return len(CHINESE_ASPECTS.sub("", self.text)) < 2
        return ASPECTS.issuperset(terms(self.text))


def content_words(text: str) -> list[Word]:
    blanked = CHINESE_FILLERS.sub(lambda match: " " * len(match[0]), text)
    return [
        Word(match[0], match.start(), match.end())
        for match in TOKEN.finditer(blanked)
        if match[0].lower() not in STOP_WORDS and not FILLERS.issuperset(terms(match[0]))
    ]


def subject_words(text: str) -> list[Word]:
    return [word for word in content_words(text) if not word.is_aspect]


def word_count(words: list[Word]) -> float:
    """A Chinese word is about two characters."""
    return sum(len(word.text) / 2 if word.is_chinese else 1 for word in words)
