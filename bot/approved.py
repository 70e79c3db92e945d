"""Approved answers."""

from agent.question import Outcome, Question
from rag.library import View
from storage.database import Database


def approved_answer(database: Database, question: Question, view: View) -> Outcome | None:
    return None
