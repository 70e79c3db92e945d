"""Answers that a language model writes, as a caller of the API gets them."""

from tests.adapters.web.support import BERLIN, SOURCES, ask, events_of, scripted
from tests.fakes.llm import FakeLlm
from tests.support import write_config

RATE = "The hotel allowance in Berlin is 140 EUR a night [1]."


async def test_an_edit_of_the_instructions_applies_to_the_next_question(
    start_site, models, tmp_path
):
    with FakeLlm(RATE) as llm:
        settings = scripted(llm, models)
        site = await start_site(llm=settings | {"instructions": "Be formal."})
        await ask(site.local, BERLIN)
        write_config(tmp_path, sources=SOURCES, llm=settings | {"instructions": "Be cheerful."})
        await ask(site.local, BERLIN)
    rules = [request["messages"][0]["content"] for request in llm.requests]
    assert [each.rpartition("\n")[2] for each in rules] == ["Be formal.", "Be cheerful."]


async def test_an_unsure_answer_with_a_missing_part_continues_what_was_streamed(start_site, models):
    with FakeLlm(f"{RATE} It rises to 999 EUR in May [1]. NO_ANSWER") as llm:
        client = (await start_site(llm=scripted(llm, models))).local
        async with client.stream("POST", "/api/chat/stream", json={"message": BERLIN}) as response:
            events = [each async for each in events_of(response)]
    answer = events[-1][1]
    assert "".join(data["text"] for event, data in events if event == "token") == answer["answer"]
    assert answer["answer"].startswith(f"{RATE}\n\n…\n\n### Travel") and "999" not in str(events)
    assert answer["status"] == "unsure"
    assert [warning.split(" ")[0] for warning in answer["warnings"]] == ["Part", "I'm"]
