"""Making a follow-up stand on its own, with no language model."""

import re

from agent.question import Question
from rag.library import View
from rag.search.terms import terms

CONTINUES = re.compile(r"^\W*(and|what about|how about|那)|\b(it|that|this|they|them)\b|呢", re.I)


def standalone_query(question: Question, view: View) -> str:
    earlier = question.history[-1].query if question.history else " ".join(question.thread[-2:])
    if earlier and (CONTINUES.search(question.text) or len(terms(question.text)) < 2):
        return f"{earlier[-300:]} {question.text}"
    return question.text
