"""Who is let in, and what is turned away."""

import asyncio
import json
import re
import time
from types import SimpleNamespace

import httpx
import pytest
from typer.testing import CliRunner

from adapters.cli.app import app as cli
from adapters.web.app import create_app
from adapters.web.server import serving
from bot.app.bot import Bot
from bot.telemetry.metrics import Metrics
from storage.errors import ConfigError, WikiBotError
from tests.adapters.web.support import BERLIN, SOURCES, ask, ok, refused
from tests.fakes.plain import PlainPlatform
from tests.support import until, write_config

UNAUTHORIZED = (401, "unauthorized")


async def test_bad_input_is_named(site):
    def chat(**request):
        return refused(site.local.post("/api/chat", **request))

    as_json = {"headers": {"Content-Type": "application/json"}}
    assert await chat(json={"message": " \n"}) == (422, "empty")
    assert await chat(json={"message": "x" * 10_001}) == (413, "too_long")
    for body in ({}, {"message": ""}, {"message": 7}, [], None):
        assert await chat(json=body) == (422, "invalid")
    for raw in (b"{", b"\xff\xfe{", b'{"message": NaN}', b"[" * 100_000):
        assert await chat(content=raw, **as_json) == (422, "invalid")
    assert await chat(data={"message": BERLIN}) == (422, "invalid")
    assert await refused(site.local.get("/api/nothing")) == (404, "no_route")

    wrong = await site.local.post("/api/search", json={"query": "my own words", "k": 0})
    assert wrong.json()["detail"].startswith("k: ") and "own words" not in wrong.text
    odd = await site.local.post(
        "/api/chat", content=rb'{"message": "gate\u0000 \ud83d"}', **as_json
    )
    assert odd.status_code in (200, 422)


async def test_the_size_limit_holds_with_and_without_a_length(site):
    body = json.dumps({"query": "gate", "padding": "x" * 2**20}).encode()

    async def chunks():
        for start in range(0, len(body), 65_536):
            yield body[start : start + 65_536]

    for path in ("/api/search", "/mcp"):
        for content in (body, chunks()):
            assert await refused(site.local.post(path, content=content)) == (413, "too_large")


async def test_the_rate_limit_is_per_user_and_says_when(start_site):
    site = await start_site(limits={"questions_per_minute": 1})
    await ask(site.local, "hello")
    for path in ("/api/chat", "/api/chat/stream"):
        chinese = {"Accept-Language": "zh-CN,en;q=0.5"}
        response = await site.local.post(path, json={"message": "hello"}, headers=chinese)
        assert response.status_code == 429
        assert 0 < int(response.headers["Retry-After"]) <= 60
        assert not response.json()["detail"].isascii()
    await ask(site.client("ana"), "hello")


async def test_foreign_hosts_and_origins_are_refused_until_configured(site, tmp_path):
    async def status(**headers):
        return (await site.local.get("/api/me", headers=headers)).status_code

    for host in ("localhost:8000", "127.0.0.1", "[::1]:1"):
        assert await status(Host=host) == 200
    for host in ("bot.example.com", "localhost.example.com", "192.0.2.7:8000", "[", ""):
        assert await status(Host=host) == 403
    assert await status(Origin=site.url) == 200
    for origin in ("https://app.example.com", "null", "http://127.0.0.1:1"):
        assert await status(Origin=origin) == 403

    server = {"public_url": "https://Bot.example.com/", "allowed_hosts": ["wikibot"]}
    write_config(tmp_path, server=server | {"allowed_origins": ["https://app.example.com"]})
    assert await status(Host="wikibot:8000") == 200
    assert await status(Host="bot.example.com", Origin="https://bot.example.com") == 200
    assert await status(Origin="https://app.example.com.example.org") == 403
    asking = {"Origin": "https://app.example.com", "Access-Control-Request-Method": "POST"}
    preflight = await site.local.options("/api/chat", headers=asking)
    assert preflight.headers["Access-Control-Allow-Origin"] == "https://app.example.com"


async def test_only_a_direct_local_caller_needs_no_token(site, tmp_path):
    assert (await ok(site.local.get("/api/me")))["user"] == "web:local"
    for header in ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via"):
        assert await refused(site.local.get("/api/me", headers={header: "x"})) == UNAUTHORIZED
    for value in ("Bearer wrong", "Bearer", "Basic YTpi", f"Token {site.token('ana')}"):
        headers = {"Authorization": value}
        assert await refused(site.local.get("/api/me", headers=headers)) == UNAUTHORIZED

    write_config(tmp_path, server={"local_access": False})
    for request in (site.local.get("/api/pages"), site.local.post("/mcp", json={})):
        assert await refused(request) == UNAUTHORIZED
    for path in ("/health", "/ready", "/metrics", "/"):
        assert (await site.local.get(path)).status_code == 200
    assert (await site.local.head("/ready")).status_code == 200


async def test_on_a_public_bind_an_address_passes_but_needs_a_token(site):
    app = create_app(site.bot, Metrics(site.services.platforms), loopback=False)
    in_process = httpx.ASGITransport(app)
    async with httpx.AsyncClient(transport=in_process, base_url="http://localhost") as client:
        assert (await client.get("/metrics", headers={"Host": "192.0.2.7:8000"})).is_success
        assert await refused(client.get("/api/me")) == UNAUTHORIZED


async def test_every_admin_route_needs_an_admin_with_a_token(start_site):
    site = await start_site(admins=["web:local"])
    ana, paths = site.client("ana"), (await ok(site.local.get("/openapi.json")))["paths"]
    routes = [(method, path) for path in paths if "/admin/" in path for method in paths[path]]
    assert len(routes) > 20
    for method, path in routes:
        assert await refused(site.local.request(method, path, json={})) == UNAUTHORIZED
        assert await refused(ana.request(method, path, json={})) == (403, "not_admin")


async def test_tokens_are_issued_and_revoked_from_the_terminal(site, tmp_path):
    async def token(*arguments):
        line = ["--config", str(tmp_path / "config.yaml"), "token", *arguments]
        result = await asyncio.to_thread(CliRunner().invoke, cli, line, catch_exceptions=False)
        return result.stdout.strip()

    secret = await token("create", "ops")
    client = site.client(token=secret)
    me = await ok(client.get("/api/me"))
    assert (me["user"], me["admin"]) == ("web:ops", True)
    stored = b"".join(file.read_bytes() for file in (tmp_path / "data").glob("wikibot.db*"))
    assert b"web:ops" in stored and secret[4:].encode() not in stored

    [listed] = json.loads(await token("list", "--json"))["tokens"]
    await token("revoke", listed["id"])
    with pytest.raises(WikiBotError, match="No token"):
        await token("revoke", listed["id"])
    assert await refused(client.get("/api/me")) == UNAUTHORIZED


async def test_token_names_expiry_and_revoking(open_services, monkeypatch):
    services = open_services(index=False)
    for name in ("local", "web:local", "LOCAL", "", "a b", "irc:ana"):
        with pytest.raises(ConfigError):
            services.tokens.issue(name)
    brief, lasting, leaked = (services.tokens.issue("ana", days=n)[0] for n in (1, None, None))
    assert len(services.tokens.revoke(leaked)) == 1
    tomorrow = SimpleNamespace(time=lambda: time.time() + 86_401)
    monkeypatch.setattr("storage.admin.tokens.time", tomorrow)
    assert [bool(services.tokens.identify(each)) for each in (brief, lasting)] == [False, True]
    services.tokens.revoke("ana")
    assert services.tokens.identify(lasting) is None


async def test_a_link_signs_in_once_as_the_chat_user(start_site):
    chat = PlainPlatform()
    site = await start_site(platforms=[chat], admins=[])
    await until(lambda: chat.bot)
    [code] = re.findall(r"#/login/(\w+)", await chat.command("login", user="U9", reach="channel"))
    assert all(to.private for to, reply in chat.messages.values() if code in reply.markdown)
    assert await refused(site.client(token=code).get("/api/me")) == UNAUTHORIZED

    signed_in = await ok(site.local.post("/api/login", json={"code": code}))
    assert await refused(site.local.post("/api/login", json={"code": code})) == (401, "spent_link")
    client = site.client(token=signed_in["token"])
    me = await ok(client.get("/api/me"))
    assert (me["user"], me["admin"]) == ("slack:U9", False)
    assert (await ok(client.get("/api/pages", params={"source": "hr"})))["total"] == 1
    await ok(client.post("/api/logout"))
    assert await refused(client.get("/api/me")) == UNAUTHORIZED

    code = site.services.tokens.admin_link().rpartition("/")[2]
    admin = site.client(
        token=(await ok(site.local.post("/api/login", json={"code": code})))["token"]
    )
    assert (await ok(admin.get("/api/admin/overview")))["sources"][1]["pages"] is None
    assert await refused(site.client("admin").get("/api/admin/overview")) == (403, "not_admin")


async def test_before_the_first_index_and_on_a_taken_port(open_services, tmp_path):
    bot = Bot(open_services(index=False))
    async with serving(bot) as url, httpx.AsyncClient(base_url=url, trust_env=False) as client:
        assert (await client.get("/health")).status_code == 200
        assert (await client.get("/ready")).status_code == 503
        assert await refused(client.post("/api/search", json={"query": "x"})) == (503, "not_ready")
        write_config(tmp_path, server={"port": httpx.URL(url).port})
        with pytest.raises(WikiBotError, match=r"in use.*server\.port"):
            async with serving(bot):
                pass


async def test_without_its_database_it_says_so_and_recovers(start_site, postgres):
    site = await start_site(database_url=postgres.new_database(), sources=SOURCES)
    ops = site.client("ops")
    await ask(ops, BERLIN)
    assert (await ok(ops.get("/api/admin/usage")))["total"]["answered"] == 1
    postgres.stop()
    try:
        for client in (site.local, ops):
            response = await client.post("/api/chat", json={"message": BERLIN})
            assert (response.status_code, response.json()["reason"]) == (503, "storage")
            assert str(postgres.port) not in response.text
        assert (await site.local.get("/ready")).status_code == 503
        assert "wikibot_database_up 0.0" in (await site.local.get("/metrics")).text
    finally:
        postgres.start()
    assert (await ask(ops, BERLIN))["status"] == "answered"
