"""Approved answers."""

from rag.library import View

from agent.question import Outcome, Question
from storage.database import Database


def approved_answer(database: Database, question: Question, view: View) -> Outcome | None:
    return None
