"""Questions that an admin brings to a pilot, and the question file that its marks become."""

import json
import re
from collections.abc import Iterable

from agent.answer import Source
from bot.evaluation.measures import holds
from bot.evaluation.questions import is_question_file, parse_questions
from bot.messaging.citations import wiki_sources
from bot.pilot.results import Tried
from rag.pages.plain import plain_text

_BOLD = re.compile(r"\*\*(.+?)\*\*")
_BULLET = re.compile(r"^(?:[-*•]|\d{1,3}[.)])\s+")
_KEY_WORDS = re.compile(r".{1,80}(?=\s|$)|.{1,80}")


def questions_in(text: str, name: str) -> list[str]:
    """`text` is a question file, or has a question on each line. A follow-up needs its
    conversation, and is left out."""
    if is_question_file(text):
        return [case.question for case in parse_questions(text, name) if not case.history]
    lines = (_BULLET.sub("", line.strip()) for line in text.splitlines())
    return [line for line in lines if line]


def question_file(tried: Iterable[Tried]) -> str:
    """JSON Lines, with a line for each marked question."""
    cases = (
        {"id": each.id[:8], "question": each.question, **_label(each)}
        for each in tried
        if each.mark
    )
    return "".join(f"{json.dumps(case, ensure_ascii=False)}\n" for case in cases)


def _label(tried: Tried) -> dict[str, object]:
    if tried.mark == "uncovered" or tried.answer is None:
        return {"pages": []}
    sources = wiki_sources(tried.answer.sources)
    keys = [_key_words(source, tried.answer.answer) for source in sources]
    phrases = list(dict.fromkeys(filter(None, keys)))
    if tried.mark == "wrong":
        # The right page is not known, only that this passage is not the answer.
        return {"forbidden_terms": phrases[:1] or _starts(tried.answer.answer)[:1]}
    pages = list(dict.fromkeys(f"{source.source}:{source.path}" for source in sources))
    return {"pages": pages, "answers": phrases} if pages else {"status": "answered"}


def _key_words(source: Source, reply: str) -> str:
    """The start of a quote's likeliest sentence, which is in bold, or else of its longest line."""
    bold = [each for each in _BOLD.findall(reply) if holds(source.snippet, each)]
    parts = sorted(bold, key=len, reverse=True)[:1]
    lines = sorted(source.snippet.replace("…", "\n").splitlines(), key=len, reverse=True)
    headings = f"{source.title} {source.section}"
    starts = _starts("\n\n".join([*parts, *lines]))
    return next((each for each in starts if holds(reply, each) and not holds(headings, each)), "")


def _starts(markdown: str) -> list[str]:
    found = (_KEY_WORDS.match(plain_text(line).strip()) for line in markdown.splitlines())
    return [match[0] for match in found if match]
