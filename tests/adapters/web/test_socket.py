"""The streamed chat over a WebSocket."""

import json
import threading

import pytest
from websockets import ConnectionClosed, InvalidStatus
from websockets.asyncio.client import connect

from tests.adapters.web.support import BERLIN, SALARY, events_of, leaks, ok, scripted
from tests.fakes.llm import FakeLlm, Say
from tests.support import until


def open_socket(site, token=None, **options):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    url = f"{site.url.replace('http', 'ws')}/ws/chat"
    return connect(url, additional_headers=headers, proxy=None, **options)


async def exchange(socket, frame):
    await socket.send(frame if isinstance(frame, str | bytes) else json.dumps(frame))
    events = []
    while not events or events[-1][0] not in ("done", "error"):
        received = json.loads(await socket.recv())
        events.append((received["event"], received["data"]))
    return events


async def last(socket, frame):
    return (await exchange(socket, frame))[-1][1]


async def refusal(connecting):
    with pytest.raises(InvalidStatus) as raised:
        await connecting
    return raised.value.response.status_code, json.loads(raised.value.response.body)["reason"]


async def test_it_sends_the_events_of_the_stream_and_keeps_a_session(site):
    async with site.local.stream("POST", "/api/chat/stream", json={"message": BERLIN}) as response:
        streamed = [each async for each in events_of(response)]
    async with open_socket(site) as socket:
        events = await exchange(socket, {"message": BERLIN})
        assert [(name, data.keys()) for name, data in events] == [
            (name, data.keys()) for name, data in streamed
        ]
        done = events[-1][1]
        assert "".join(data["text"] for name, data in events if name == "token") == done["answer"]
        following = await last(socket, {"message": "And Lisbon?", "session_id": done["session_id"]})
    assert "140 EUR" in done["answer"] and "115 EUR" in following["answer"]
    assert following["session_id"] == done["session_id"]


async def test_tokens_and_origins_are_checked(start_site):
    site = await start_site(server={"port": 0, "local_access": False})
    token = site.token("hana")
    assert await refusal(open_socket(site)) == (401, "unauthorized")
    assert await refusal(open_socket(site, "wkb_wrong")) == (401, "unauthorized")
    foreign = open_socket(site, token, origin="https://other.example.com")
    assert await refusal(foreign) == (403, "foreign_origin")
    async with open_socket(site, site.token("ana"), origin=site.url) as socket:
        assert not leaks(await exchange(socket, {"message": SALARY}))
    async with open_socket(site, subprotocols=["bearer", token]) as socket:
        assert socket.subprotocol == "bearer"
        assert "98765" in (await last(socket, {"message": SALARY}))["answer"]
        site.services.tokens.revoke(token)
        assert (await last(socket, {"message": SALARY}))["reason"] == "unauthorized"
        with pytest.raises(ConnectionClosed, match="1008"):
            await socket.recv()


async def test_a_bad_message_gets_an_error_and_the_socket_stays_open(start_site):
    site = await start_site(limits={"questions_per_minute": 1, "request_bytes": 20_000})
    async with open_socket(site) as socket:
        for frame, reason in [
            *((each, "invalid") for each in ("{", "[]", b"\xff", {}, {"message": 7})),
            ({"message": " "}, "empty"),
            ({"message": "x" * 10_001}, "too_long"),
            ({"message": "x" * 20_001}, "too_large"),
            ({"message": BERLIN, "session_id": "unknown"}, "no_session"),
        ]:
            [(event, data)] = await exchange(socket, frame)
            assert (event, data["reason"]) == ("error", reason) and data["detail"]
        assert (await last(socket, {"message": BERLIN}))["status"] == "answered"
        assert (await last(socket, {"message": BERLIN}))["reason"] == "limited"


async def test_an_answer_is_stored_after_its_caller_has_left(start_site, models):
    gate = threading.Event()
    with FakeLlm(Say("The hotel allowance¦ in Berlin is 140 EUR a night [1].", gate=gate)) as llm:
        site = await start_site(llm=scripted(llm, models))
        async with open_socket(site) as socket:
            await socket.send(json.dumps({"message": BERLIN}))
            session_id = json.loads(await socket.recv())["data"]["session_id"]
        gate.set()

        async def stored():
            return (await ok(site.local.get(f"/api/sessions/{session_id}")))["turns"]

        [turn] = await until(stored)
    assert "140 EUR" in turn["answer"]["answer"]
