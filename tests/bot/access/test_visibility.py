"""The visibility rule, for every kind of stored thing and every way to lose access."""

import pytest

from agent.answer import Answer, Source
from agent.curator.drafting.draft import Draft
from bot.access import visibility
from rag.search.audience import Audience
from storage.admin import controls
from storage.conversations.tables import Turn
from storage.curation.tables import Approval
from tests.support import write_wiki

PAY, PARKING = ("hr", "pay.md"), ("wiki", "parking.md")


def turn(*cited, mode="quoted", consulted=(), stored=None, private=False, shared=False):
    """A turn in a conversation that could see `hr`."""
    sources = [
        Source(source=source, path=path, title="", section="", url=None, snippet="", score=0)
        for source, path in cited
    ]
    answer = Answer(status="answered", mode=mode, sources=sources).model_dump() | (stored or {})
    return Turn(answer=answer, consulted=consulted, needs=["hr"], private=private, shared=shared)


def correction(*pages, needs):
    return turn(mode="approved", consulted=pages, stored={visibility.APPROVAL_NEEDS: needs})


def approval(*pages, needs=()):
    return visibility.of_approval(Approval(rests_on=[[*page, ""] for page in pages], needs=needs))


def draft(*pages):
    fields = {"id": "d", "kind": "gap", "subject": "", "language": "en", "requested_by": ""}
    return visibility.of_draft(Draft(**fields, rests_on=pages))


PUBLIC = {
    "answer": visibility.of_answer(turn(PARKING, consulted=[PAY])),
    "answer from a tool": visibility.of_answer(turn(("tool:search", "result"))),
    "approved answer": visibility.of_answer(turn(PARKING, mode="approved", consulted=[PARKING])),
    "correction": visibility.of_answer(correction(PARKING, needs=[])),
    "trace": visibility.of_trace(turn(PARKING, consulted=[PARKING])),
    "shared question": visibility.of_question(turn(private=True, shared=True)),
    "approval": approval(PARKING),
    "draft": draft(PARKING),
}
NEEDS_THE_SOURCE = {
    "correction": visibility.of_answer(correction(needs=["hr"])),
    "correction stored without its needs": visibility.of_answer(turn(mode="approved")),
    "question": visibility.of_question(turn()),
    "private question": visibility.of_question(turn(private=True)),
    "shared question of a channel": visibility.of_question(turn(shared=True)),
    "tool call": visibility.of_tool_call(turn(private=True, shared=True)),
    "approval": approval(PARKING, needs=["hr"]),
    "approval to remove": approval(PAY).ignoring_pages(),
}
NEEDS_THE_PAGE = {
    "answer": visibility.of_answer(turn(PARKING, PAY)),
    "correction": visibility.of_answer(correction(PAY, needs=[])),
    "trace": visibility.of_trace(turn(PARKING, consulted=[PAY])),
    "approval": approval(PARKING, PAY),
    "draft": draft(PARKING, PAY),
}


@pytest.mark.parametrize(
    ("things", "expected"),
    [
        (PUBLIC, [True, True, True]),
        (NEEDS_THE_SOURCE, [True, False, True]),
        (NEEDS_THE_PAGE, [True, False, False]),
    ],
    ids=["public", "needs the source", "needs the page"],
)
def test_with_access_without_it_and_with_the_page_hidden(open_services, tmp_path, things, expected):
    write_wiki(tmp_path / "hr", {"pay.md": "# Pay\n\nSalaries are reviewed in March.\n"})
    services = open_services(sources=[{"name": name, "path": name} for name in ("wiki", "hr")])
    insider, outsider = Audience(frozenset(["wiki", "hr"])), Audience(frozenset(["wiki"]))
    views = [services.views.for_audience(each) for each in (insider, outsider)]
    controls.hide(services.database, *PAY)
    views.append(services.views.for_audience(insider))
    seen = {name: [visibility.is_visible(each, v) for v in views] for name, each in things.items()}
    assert seen == dict.fromkeys(things, expected)
