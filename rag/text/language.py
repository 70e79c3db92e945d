"""Whether the English models can read a text."""

import re
from collections.abc import Iterable

WORD = re.compile(r"[^\W\d_]+")
# Frequent in English, and not words of the other languages that share its alphabet.
ENGLISH = frozenset(
    {"the", "and", "of", "to", "you", "your", "with", "that", "this", "are", "from", "it", "or"}
)
# Frequent in German, French, Spanish, Portuguese, Italian, Dutch, Polish, Swedish, Turkish,
# Indonesian or Vietnamese, and not English words.
OTHER = re.compile(
    r"der|und|das|ist|nicht|wird|für|le|les|et|est|des|une|pour|el|los|las|que|una|para|por|de"
    r"|não|uma|di|il|che|het|een|van|się|nie|jest|och|att|är|ve|bir|için|yang|dan|untuk|của|và"
)


def is_foreign(text: str) -> bool:
    """Whether much of a text is in other scripts than Latin. One Chinese, Japanese or Korean
    character says as much as three letters."""
    if text.isascii():
        return False
    letters = "".join(WORD.findall(text[:2000]))
    foreign = sum(3 if letter >= "\u2e80" else 1 for letter in letters if letter > "\u024f")
    return foreign > 0.4 * sum(letter <= "\u024f" for letter in letters)


def decide_language(texts: Iterable[str]) -> str:
    """English, unless a quarter of the texts are in other languages. Keyword search serves
    a few such pages well enough, and the English models are faster and decline better."""
    verdicts = [_is_not_english(text[:2000]) for text in texts if text.strip()]
    return "multilingual" if sum(verdicts) > len(verdicts) / 4 else "english"


def _is_not_english(text: str) -> bool:
    words = WORD.findall(text.lower())
    other = sum(bool(OTHER.fullmatch(word)) for word in words)
    return is_foreign(text) or other > max(1, sum(word in ENGLISH for word in words))
