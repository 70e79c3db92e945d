"""Cutting text into the terms that keyword search matches."""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer

# Thai, kana, Han and Hangul: scripts that do not set each word apart.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
# Marks join the word before them: Indic scripts write their vowels so.
WORD = re.compile(r"[\w\u0900-\u0963\u0966-\u0dff]+(?:[.\-'][\w\u0900-\u0963\u0966-\u0dff]+)*")
ACCENT = re.compile("[\u0300-\u036f]")
JOINT = re.compile(r"[._\-']+")
CLITIC = re.compile(r"'(?:s|re|ve|ll|d|m)$|n't$")
STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about am an and any are as at be been being but by ca can could did do does doing
        dont for from had has have he her here hers him his how hows i if im in into is it its ive
        just me my of on or our ours please she should so some than that the their them then there
        theres these they this those to us was we were what whats when whens where wheres which who
        whom whos whose why will with wo would you your yours""",
    )
)

_stemmer = Stemmer.Stemmer("english", 0)
_stemming = threading.Lock()


def terms(text: str) -> list[str]:
    """Stems without stop words; identifiers whole and in parts; Chinese by one and two
    characters. Terms repeat as they do in the text."""
    return [term for word in words(text) for term in word_terms(word)]


def words(text: str) -> list[str]:
    """Lower-case words, then the characters and pairs of characters of unspaced scripts."""
    text = fold(text)
    if text.isascii():
        return WORD.findall(text)
    found: list[str] = WORD.findall(UNSPACED_RUN.sub(" ", text))
    for run in UNSPACED_RUN.findall(text):
        found += run
        found += [run[i : i + 2] for i in range(len(run) - 1)]
    return found


def fold(text: str) -> str:
    """Without case, accents or width."""
    if not text.isascii():
        text = ACCENT.sub("", unicodedata.normalize("NFKD", text.replace("’", "'")))
        text = unicodedata.normalize("NFC", text)
    return text.casefold()


@lru_cache(maxsize=20_000)
def word_terms(word: str) -> tuple[str, ...]:
    word = CLITIC.sub("", word)
    parts = [part for part in JOINT.split(word) if part]
    with _stemming:
        stems = _stemmer.stemWords([part for part in parts if part not in STOP_WORDS])
    if len(parts) < 2:
        return tuple(stems)
    # Joined, ERR_4012 meets err-4012 and Wi-Fi meets wifi. Dots stay: 1.10 is not 11.0.
    whole = re.sub(r"[_\-']", "", word) if re.search(r"\D", "".join(parts)) else word
    if re.fullmatch(r"v[\d.]+", whole):
        return (whole[1:], *stems)
    return (whole, *stems)
