"""Tokenizing a sentence for review into words, names, figures and negations, with positions."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal
from weakref import WeakKeyDictionary

from cachetools import cached

from agent.evidence.passage import Passage, Unit
from agent.review.figures import find_figures
from agent.review.lexicon import (
    CHINESE_NEGATION_CHARACTERS,
    CHINESE_NEGATION_WORDS,
    CHINESE_NOT_NEGATIONS,
    FILLERS,
    MEASURES,
    NEGATIONS,
)
from rag.text.language import COMMON_WORDS, guess_language
from rag.text.scripts import HAN, is_cjk
from rag.text.terms import fold
from rag.text.words import WORD, stems, words

Kind = Literal["word", "name", "figure", "negation", "filler"]

_PIECE = re.compile(rf"[{HAN}]+|{WORD.pattern}|[,;:.!?()。、\n%$€£]| - |--|—")
_CLAUSE_WORDS = frozenset(["and", "but", "while", "whereas", "although", "however", "而", "但"])
_KEPT_WHOLE = re.compile("(最[多少高低早晚]|至[多少]|之[前后]|(?:周|星期)[一二三四五六日天])")
# Jieba's part-of-speech tags.
_NAME_TAGS = ("nr", "ns", "nt", "nz")
_MINOR_TAGS = ("v", "d", "p", "c", "u", "r", "q")
_CLAUSE_GAP = 3


@dataclass(frozen=True)
class Token:
    text: str
    key: str  # a stem, or a figure's value
    kind: Kind
    place: int  # its position in words; a clause break adds _CLAUSE_GAP
    clause: int
    measure: str | None = None  # a figure's unit
    is_minor: bool = False  # a Chinese word other than a noun, adjective, time or place

    @property
    def has_content(self) -> bool:
        return self.kind in ("word", "name", "figure")

    @property
    def atoms(self) -> frozenset[str]:
        """The key, or for Chinese its characters, since segmentation varies with the context."""
        return frozenset(self.key if is_cjk(self.key) else [self.key])


class Wording:
    """A tokenized sentence. `content` leaves out fillers and negations."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.language = guess_language(text, among=NEGATIONS)
        self.tokens = _tokens(_normalise(text), self.language)
        self.content = [token for token in self.tokens if token.has_content]
        self.keys = frozenset(token.key for token in self.tokens)

    @cached_property
    def atoms(self) -> frozenset[str]:
        return frozenset(atom for token in self.content for atom in token.atoms)

    @cached_property
    def pairs(self) -> frozenset[tuple[str, str]]:
        keys = [token.key for token in self.tokens]
        return frozenset(pairwise(keys))

    @cached_property
    def joined_words(self) -> str:
        """Its words without punctuation, each between spaces, for finding phrases."""
        return f" {' '.join(words(self.text))} "

    def has(self, token: Token) -> bool:
        if token.key in self.keys:
            return True
        return is_cjk(token.key) and f" {' '.join(token.key)} " in self.joined_words


# Review reads each unit many times. The weak keys free a result together with its passage.
@cached(WeakKeyDictionary(), key=lambda unit: unit)
def unit_wording(unit: Unit) -> Wording:
    return Wording(unit.statement)


@cached(WeakKeyDictionary(), key=lambda passage: passage)
def heading_wording(passage: Passage) -> Wording:
    return Wording(passage.heading.replace(" > ", ". "))


def _normalise(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).replace("’", "'")
    text = re.sub(r"\b(?:ca|wo) ?n't\b", "can not", text, flags=re.IGNORECASE)
    text = re.sub(r" ?n't\b", " not", text, flags=re.IGNORECASE)
    text = re.sub(r"\b(?:[A-Z]\.){2,}", lambda match: match[0].replace(".", ""), text)
    return re.sub(r"\bnot only\b|\bno\. ?(?=\d)|\bor not\b", " ", text, flags=re.IGNORECASE)


def _tokens(text: str, language: str | None) -> list[Token]:
    negations = NEGATIONS.get(language or "en", NEGATIONS["en"])
    common = COMMON_WORDS.get(language or "", frozenset())
    pieces = list(_pieces(text))
    keys = stems([fold(piece) for piece, _, _ in pieces])
    tokens: list[Token] = []
    place = clause = 0
    starts_sentence = True
    for index, (piece, tag, value) in enumerate(pieces):
        folded = fold(piece)
        is_word = bool(WORD.match(piece))
        if folded in _CLAUSE_WORDS or not (is_word or piece in "%$€£"):
            place, clause = place + _CLAUSE_GAP, clause + 1
            starts_sentence |= piece in ".!?:;\n"
        if not is_word:
            continue
        if value:
            kind: Kind = "filler" if tag == "article" else "figure"
            tokens.append(Token(piece, value, kind, place, clause, _unit_of_figure(keys, index)))
        else:
            kind = _kind(piece, folded, starts_sentence, negations, common)
            if kind == "word" and tag.startswith(_NAME_TAGS) and len(piece) > 1:
                kind = "name"
            is_minor = tag.startswith(_MINOR_TAGS)
            tokens.append(Token(piece, keys[index], kind, place, clause, is_minor=is_minor))
        place += kind != "filler"
        starts_sentence = False
    return tokens


def _pieces(text: str) -> Iterator[tuple[str, str, str | None]]:
    """Each word or punctuation mark, with its tag if it is Chinese and its value if a figure."""
    start = 0
    for figure in find_figures(text):
        yield from _words_and_punctuation(text[start : figure.start])
        tag = "article" if figure.may_be_article else ""
        yield text[figure.start : figure.end], tag, figure.value
        start = figure.end
    yield from _words_and_punctuation(text[start:])


def _words_and_punctuation(text: str) -> Iterator[tuple[str, str, None]]:
    for piece in _PIECE.findall(text):
        if is_cjk(piece):
            import rjieba  # its dictionary takes 40 MB

            for index, part in enumerate(_KEPT_WHOLE.split(piece)):
                tagged = (
                    [(part, "d" if part[0] in "最至之" else "nz")]
                    if index % 2
                    else rjieba.tag(part)
                )
                yield from ((word, tag, None) for word, tag in tagged)
        else:
            yield piece, "", None


def _kind(
    word: str, folded: str, starts_sentence: bool, negations: frozenset[str], common: frozenset[str]
) -> Kind:
    if folded in negations or _is_chinese_negation(word):
        return "negation"
    is_capitalised = word[0].isupper() and not starts_sentence
    if folded in FILLERS or folded in common:
        return "name" if word in ("US", "IT") or (word == "May" and is_capitalised) else "filler"
    return "name" if is_capitalised or any(map(str.isupper, word[1:])) else "word"


def _is_chinese_negation(word: str) -> bool:
    if any(other in word for other in CHINESE_NOT_NEGATIONS):
        return False
    return word in CHINESE_NEGATION_WORDS or not CHINESE_NEGATION_CHARACTERS.isdisjoint(word)


def _unit_of_figure(keys: list[str], index: int) -> str | None:
    if index and keys[index - 1] in ("$", "€", "£", "usd", "eur", "gbp"):
        return MEASURES[keys[index - 1]]
    following = keys[index + 1 : index + 3]
    if following and following[0] in ("个", "work", "busi", "calendar"):
        following = following[1:]
    if not following:
        return None
    word = following[0].removeprefix("个")
    return MEASURES.get(word) or (MEASURES.get(word[:1]) if is_cjk(word) else None)
