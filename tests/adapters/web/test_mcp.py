"""The MCP server, with the official client."""

from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.adapters.web.support import BERLIN, SALARY, leaks, ok
from tests.bot.replies import NEVER_SURE
from tests.support import command, environment


@asynccontextmanager
async def connected(site, user, mode="auto"):
    headers = {"Authorization": f"Bearer {site.token(user)}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(f"{site.url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


async def use(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def check_tools(client):
    tools = (await client.list_tools()).tools
    names = {tool.name for tool in tools if tool.annotations.read_only_hint and tool.description}
    assert names == {"wiki_search", "wiki_get_page", "wiki_list", "wiki_ask"}
    [hit] = (await use(client, "wiki_search", query="parking gate", k=1))["results"]
    assert "Elm Street" in (await use(client, "wiki_get_page", path=hit["path"]))["markdown"]
    assert (await use(client, "wiki_list", contains="VPN"))["pages"][0]["path"] == "vpn.md"
    answer = await use(client, "wiki_ask", question=BERLIN)
    later = await use(client, "wiki_ask", question="And Lisbon?", session_id=answer["session_id"])
    assert "140 EUR" in answer["answer"] and "115 EUR" in later["answer"]


async def salary_shows(client):
    calls = {
        "wiki_search": {"query": SALARY},
        "wiki_get_page": {"source": "hr", "path": "bands.md"},
        "wiki_list": {},
        "wiki_ask": {"question": SALARY},
    }
    return {bool(leaks(await client.call_tool(*call))) for call in calls.items()}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_over_http_each_token_sees_its_own_sources(site, mode):
    async with connected(site, "ana", mode) as ana, connected(site, "hana", mode) as hana:
        await check_tools(ana)
        assert await salary_shows(hana) == {True}
        assert await salary_shows(ana) == {False}


async def test_an_unsure_answer_is_marked_and_explained(start_site):
    async with connected(await start_site(search=NEVER_SURE), "ana") as client:
        answer = await use(client, "wiki_ask", question=BERLIN)
        [tool] = [each for each in (await client.list_tools()).tools if each.name == "wiki_ask"]
    assert answer["status"] == "unsure" and "`unsure`" in tool.description
    assert "not sure" in answer["answer"] and "140 EUR" in answer["sources"][0]["snippet"]


async def test_asking_is_limited_and_changes_nothing(start_site):
    site = await start_site(limits={"questions_per_minute": 1})
    async with connected(site, "ana") as client:
        await use(client, "wiki_ask", question="I work in the Lisbon office.")
        limited = await client.call_tool("wiki_ask", {"question": BERLIN})
    assert limited.is_error and "limit" in limited.content[0].text
    ana = site.client("ana")
    assert await ok(ana.get("/api/memory")) == {"facts": [], "questions": []}
    assert await ok(ana.get("/api/sessions")) == {"sessions": []}


async def test_over_stdio_only_open_sources_are_seen(site, tmp_path):
    program, *arguments = command("mcp")
    server = StdioServerParameters(command=program, args=arguments, cwd=tmp_path, env=environment())
    async with Client(server) as client:
        await check_tools(client)
        assert await salary_shows(client) == {False}
