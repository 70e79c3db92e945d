"""What no rewording changes, and the models overlook: names, figures, symbols and negation."""

import re
import unicodedata
from functools import lru_cache
from itertools import combinations, pairwise

from bot.messaging.wording import short_hash
from rag.library import View
from rag.text.scripts import UNSPACED
from rag.text.terms import fold
from rag.text.wordlists import word_list
from rag.text.words import stems, words

_FILLERS = word_list("rewording_fillers", "en", "zh")
_FIGURE = re.compile(
    r"(?:(?<!\w)-)?\d+(?:[.,:]\d+)*|[零一二两三四五六七八九十百千万]+(?![下些样起共般直])"
)
# C++, C#, .NET, #help and @ana are not C, NET, help and ana.
_TOKEN = re.compile(rf"(?:(?<!\w)[.#@])?[^\W{UNSPACED}]+(?:\++|#)?")
_A_NOT_A = re.compile(r"(.)[不没]\1")  # how Chinese asks for a yes or a no
_NEGATION = re.compile(
    r"\b(not|no|never|without|cannot|nicht|kein\w*|ohne|pas|sans)\b|n't\b|[不没无非]"
)
_SENTENCE_ENDS = ".?!:。？！：\n"


@lru_cache(maxsize=5000)
def wording_key(text: str) -> str:
    """The same for two texts that differ only in spacing, final punctuation and the case of
    words. "US" and "IT" keep their capitals, without which they are other words."""
    lines = (
        " ".join(word if _looks_like_filler(word) else fold(word) for word in line.split())
        for line in (each.rstrip("?!.？！。 ") for each in text.splitlines())
    )
    return short_hash(*(line[:1].lower() + line[1:] for line in lines if line))


def agree_exactly(first: str, second: str, view: View) -> bool:
    """Blocking."""
    return (
        name_the_same(first, second, view)
        and _is_negated(first) == _is_negated(second)
        and not _roles_swapped(first, second)
    )


def name_the_same(first: str, second: str, view: View) -> bool:
    """Blocking. Whether they have the same names, figures and symbols."""
    return (
        _literals(first) == _literals(second)
        and _has_names_of(first, second, view)
        and _has_names_of(second, first, view)
    )


def content_words(question: str) -> dict[str, str]:
    """By stem, in order."""
    kept = [word for word in words(question) if word not in _FILLERS]
    return dict(zip(stems(kept), kept, strict=True))


def _literals(question: str) -> object:
    text = fold(question)
    symbols = {each for each in text if unicodedata.category(each) in ("Sc", "Sm") or each == "%"}
    codes = {token for token in _TOKEN.findall(text) if not token.isalpha()}
    return _FIGURE.findall(text), symbols, codes


def _looks_like_filler(word: str) -> bool:
    return word.isupper() and word != "I" and fold(word) in _FILLERS


def _has_names_of(text: str, other: str, view: View) -> bool:
    """A name has a capital that no sentence explains, or is well known, as Lisbon is."""
    reader = view.reader() if not view.keywords_only else None
    theirs = ["", *_TOKEN.findall(other)]
    their_stems = stems([fold(token) for token in theirs])
    before = ""
    for match in _TOKEN.finditer(text):
        token, lead = match[0], text[: match.start()].rstrip(" \"'“(")
        opens = not lead or lead[-1] in _SENTENCE_ENDS
        capitalised = token != "I" and (token[opens:] != token[opens:].lower())
        if capitalised and fold(token) in _FILLERS:
            # "The US" is in "the us", but not in "for us".
            pairs = pairwise(theirs)
            found = any(b == token or (fold(a), fold(b)) == (before, fold(token)) for a, b in pairs)
        elif capitalised or (reader and len(token) > 2 and reader.is_name(token)):
            found = stems([fold(token)])[0] in their_stems
        else:
            found = True
        if not found:
            return False
        before = fold(token)
    return True


def _is_negated(question: str) -> bool:
    return bool(_NEGATION.search(_A_NOT_A.sub(r"\1", fold(question))))


def _roles_swapped(first: str, second: str) -> bool:
    """The same words in other roles: EUR to USD against USD to EUR, or who approves for whom."""
    mine, theirs = content_words(first), content_words(second)
    order = list(theirs)
    places = [order.index(stem) for stem in mine if stem in order][:40]
    if any(a > b > c for a, b, c in combinations(places, 3)):
        return True
    ours, others = _to_and_from_words(first), _to_and_from_words(second)
    return ours != others and any(
        (word == other) != (ours[word] == others[other])
        for word in ours.keys() & theirs.keys()
        for other in others.keys() & mine.keys()
    )


def _to_and_from_words(question: str) -> dict[str, str]:
    """The words after "to" and "from", each with its preposition."""
    found = re.findall(r"(\bto |\bfrom |[从到])(?:the |an? |my )?(\w+)", fold(question))
    return {
        stem: preposition for preposition, word in found for stem in list(content_words(word))[:1]
    }
