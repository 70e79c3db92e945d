"""Taking a message apart into its questions and the background around them."""

import re

from rag.text.sentences import sentence_ranges
from rag.text.wordlists import any_of, by_language, word_list
from rag.text.words import words


def _any(name: str, *, but: str = "") -> str:
    return any_of(w for code, each in by_language(name).items() if code != but for w in each)


_ASKING = rf"(?:{_any('question_words')})(?:['’]s)?\b"
# In "it broke and does not start", the verb opens no question.
_VERB = rf"(?:{_any('question_verbs')}) (?!(?:{_any('negations')}|an?)\b)"
_CONJUNCTION = rf"(?:{_any('conjunctions', but='zh')})"
_CHINESE_CONJUNCTION = any_of(word_list("conjunctions", "zh"))
_OPENS = re.compile(rf"\W*(?:{_CONJUNCTION}\W+)?(?:{_ASKING}|{_VERB})", re.I)
_ASKS = re.compile(
    rf"[?？]\W*$|({any_of(word_list('question_particles', 'zh'))})\W*$"
    rf"|{any_of(word_list('interrogatives', 'zh'))}"
)
_JOINT = re.compile(
    rf"[,;]? {_CONJUNCTION},? (?={_ASKING}|{_VERB})|[，,；](?:{_CHINESE_CONJUNCTION})，?", re.I
)
_LEADING_CONJUNCTION = re.compile(rf"^(?:{_CONJUNCTION}\b|{_CHINESE_CONJUNCTION})\W*", re.I)
_CONDITION = re.compile(rf"\b(?:{_any('conditions')})\b", re.I)
# People do not start a sentence with a capital in chat, which `sentence_ranges` waits for.
_CHAT_END = re.compile(r"(?<=[?!])\s+(?=\w)|(?<=[a-z]{4}\.)\s+(?=[a-z])")
_CLAUSE_END = re.compile(r"[,:;!.?]+(?:\s+|$)|[，：；！。？]+|\s[-–—]\s")
_NUMBERING = re.compile(r"^(?:\(?\d[.)、]|[-*•])\s*")
_FEWEST_WORDS = 3  # "how and when do I…" is one question


def sentences(text: str) -> list[str]:
    found = (text[start:end] for start, end in sentence_ranges(text))
    return [part.strip() for each in found for part in _CHAT_END.split(each) if words(part)]


def clauses(text: str) -> list[str]:
    """They join to the text."""
    ends = [match.end() for match in _CLAUSE_END.finditer(text) if match.end() < len(text)]
    return [text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True)]


def is_question(sentence: str) -> bool:
    return bool(_ASKS.search(sentence) or _OPENS.match(sentence))


def questions_in(sentence: str) -> list[str]:
    """A sentence that is a question, divided where it joins two."""
    sentence = _NUMBERING.sub("", sentence)
    for joint in _JOINT.finditer(sentence):
        first, rest = sentence[: joint.start()], sentence[joint.end() :]
        is_whole = len(words(first)) >= _FEWEST_WORDS and is_question(first)
        goes_on = _CONDITION.search(first) and joint[0].startswith(" ")
        if is_whole and not goes_on and is_question(rest):
            return [first, *questions_in(rest)]
    return [sentence]


def without_conjunction(question: str) -> str:
    return _LEADING_CONJUNCTION.sub("", question) or question
