"""What the wiki's models and the words themselves say about a question and an approved answer."""

import re
from collections.abc import Container
from typing import NamedTuple

from agent.evidence.signals import Signals
from bot.answering.matching.exact import content_words
from rag.library import View
from rag.models.judge import LANGUAGES
from rag.text.language import guess_language, is_foreign
from rag.text.terms import fold
from rag.text.wordlists import any_of, word_list
from rag.text.words import stems

_ANSWER_READ = 300  # characters
_FRAMES = frozenset(stems(list(word_list("rewording_frames", "en"))))
_CHINESE_FRAMES = re.compile(any_of(word_list("rewording_frames", "zh")))
_OPENING = r"(?:^|[,.] )\W*"
_AUXILIARIES = "am|is|are|was|do|does|did|can|could|may|will|has|have"
# The first that fits counts.
_KINDS = {
    "frequency": r"\bhow (often|frequently)\b|\bfrequency\b",
    "duration": r"\bhow long\b|\blength\b|多久|多长",
    "amount": r"\bhow (much|many|big)\b|\b(amount|number of)\b|多少|金额",
    "reason": r"\bwhy\b|为什么",
    "person": r"\bwho(m|se|s)?\b|\bwhich (person|team)\b|\bname of\b|谁",
    "manner": r"\bhow\b|\b(steps|process|procedure)\b|怎么|怎样|如何|流程|步骤|方法",
    "duty": rf"{_OPENING}(must|should|do (i|we) (have|need))\b|\b(required|mandatory)\b|必须",
    "place": r"\bwhere|\b(location|address)\b|哪[里儿]|在哪",
    "time": rf"{_OPENING}(\w+ )?when|\b(what time|dates?)\b|什么时候|几点",
    "yes or no": rf"{_OPENING}({_AUXILIARIES})\b|吗|是否|(.)[不没]\2",
    "thing": r"\b(whats?|which)\b|什么",
}


class Entry(NamedTuple):
    """One wording of an approved answer."""

    wording: str
    answer: str  # plain text


def kind_of(question: str) -> str | None:
    """The kind of answer that it asks for, unless it is only keywords."""
    return next((kind for kind, cue in _KINDS.items() if re.search(cue, fold(question))), None)


def subject_of(question: str) -> dict[str, str]:
    """Its content words by stem, without those that only frame it."""
    found = content_words(_CHINESE_FRAMES.sub(" ", question))
    return {stem: word for stem, word in found.items() if stem not in _FRAMES} or found


def pair_signals(
    question: str, entry: Entry, view: View, scorers: Container[str]
) -> tuple[str, Signals] | None:
    """Blocking. The name of the scorer that fits, and its signals. None if no model can read the
    questions. The approved answer is read under its wording, like a section under its heading.
    The judge is asked only if one of `scorers` weighs it."""
    texts = entry.wording, question
    if not (all(map(view.understands, texts)) and (signals := _search_signals(*texts, view))):
        return None
    passage = f"{entry.wording} {entry.answer[:_ANSWER_READ]}"
    if (reader := view.reader()) and (spans := reader.read(question, [passage])[0]):
        signals["reader"] = max(span.margin for span in spans)
    readable = all(not is_foreign(t) and guess_language(t) in (*LANGUAGES, None) for t in texts)
    if not (readable and (found := view.judge()) and f"{view.language} {found[0]}" in scorers):
        return view.language, signals
    effort, judge = found
    signals["same_question"] = min(judge.same_question([texts, (question, entry.wording)]))
    [signals["valid_answer"]] = judge.valid_answer([(passage, question)])
    return f"{view.language} {effort}", signals


def _search_signals(first: str, second: str, view: View) -> Signals | None:
    mine, theirs = subject_of(first), subject_of(second)
    if not (mine and theirs):
        return None
    if (vectors := view.embed([first, second])) is None:
        return None
    floor = view.cosine_floor
    only_mine, only_theirs = len(mine.keys() - theirs), len(theirs.keys() - mine)
    kinds = {kind_of(first), kind_of(second)} - {None}
    rivals = len(kinds - {"thing"}) == 2  # "what" can ask for anything
    same_subject = not (only_mine or only_theirs or rivals)
    return {
        "similarity": (float(vectors[0] @ vectors[1]) - floor) / (1 - floor),
        "same_subject": float(same_subject),
        "same_subject_and_kind": float(same_subject and len(kinds) < 2),
        "one_word_swapped": float(only_mine == only_theirs == 1),
        "other_kind": float(len(kinds) == 2),
        "rival_kind": float(rivals),
    }
