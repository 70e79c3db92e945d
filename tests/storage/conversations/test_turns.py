from agent.answer import Answer
from storage.conversations import sessions, turns
from storage.conversations.tables import Turn


def test_a_partial_answer_is_unsatisfying_whatever_its_text_holds(any_database):
    session = sessions.start(any_database, "slack", owner=None)
    for name, partial in {"whole": False, "part": True}.items():
        answer = Answer(status="answered", answer='"partial": true \0', partial=partial)
        texts = dict.fromkeys(["id", "platform", "conversation", "user", "question", "query"], name)
        turn = Turn(
            **texts,
            session_id=session.id,
            address={},
            private=False,
            language="en",
            answer=answer.model_dump(),
            consulted=[],
            status=answer.status,
            tokens=0,
            latency_ms=0,
            created_at=1,
        )
        turns.add(any_database, turn)
    assert [turn.id for turn in turns.unsatisfied(any_database, 0, 10)] == ["part"]
