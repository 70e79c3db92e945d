import asyncio
import json
import os
import signal
import subprocess
import sys

import httpx
import pytest

from adapters.cli import machine
from bot.config.loading import load_config
from tests.support import (
    ROOT,
    WIKI,
    command,
    environment,
    free_port,
    until,
    wikibot,
    write_config,
    write_wiki,
)
from wikibot import WikiBot, WikiBotError

pytestmark = pytest.mark.usefixtures("models")

BERLIN = "What is the hotel allowance in Berlin?"


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs the real entry point in this process, which saves its imports."""
    from adapters.cli import main

    def run(*arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["wikibot", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        output = capsys.readouterr()
        assert "Traceback" not in output.err and "Unexpected" not in output.err
        return stopped.value.code, output.out, output.err

    return run


def test_help_loads_nothing_heavy(tmp_path):
    result = wikibot(tmp_path, "--help", PYTHONPROFILEIMPORTTIME="1")
    assert "serve" in result.stdout
    for heavy in ("numpy", "sqlalchemy", "pydantic", "langgraph", "fastapi"):
        assert f" {heavy}\n" not in result.stderr


@pytest.mark.parametrize(
    ("gigabytes", "limit", "effort"),
    [
        (16, None, "thorough"),
        (3.9, "max", "thorough"),
        (2, None, "balanced"),
        (16, str(2 * 2**30), "balanced"),
        (16, "9223372036854771712", "thorough"),
    ],
)
def test_init_chooses_the_effort_by_memory(cli, tmp_path, monkeypatch, gigabytes, limit, effort):
    sizes, sysconf = {"SC_PHYS_PAGES": int(gigabytes * 1e6), "SC_PAGE_SIZE": 1000}, os.sysconf
    monkeypatch.setattr(os, "sysconf", lambda name: sizes.get(name) or sysconf(name))
    monkeypatch.setattr(machine, "_LIMIT_FILES", [tmp_path / "memory.max"])
    if limit:
        (tmp_path / "memory.max").write_text(f"{limit}\n")
    code, out, _ = cli("init")
    assert (code, load_config(tmp_path / "config.yaml").models.effort) == (0, effort)
    assert "https://api.slack.com/apps?new_app=1&manifest_json=" in out
    assert ("thorough" in out) == ("3 GB download" in out) == (effort == "thorough")


def test_from_nothing_to_an_answer(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("WIKIBOT_MODELS__EFFORT", "balanced")  # `init` may choose the 3 GB judge
    write_wiki(tmp_path / "My Wiki", WIKI)
    (tmp_path / "My Wiki/photo.md").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0")
    assert cli("init", "--wiki", "My Wiki", "--url", "https://wiki.example.com/")[0] == 0
    assert cli("init")[0] == 2
    code, out, _ = cli("index", "--dry-run")
    assert code == 0 and "+ vpn.md" in out and "visible to everyone admitted" in out
    code, out, _ = cli("index")
    assert code == 0 and "4 added" in out and "skipped photo.md" in out
    assert "https://wiki.example.com/travel#hotels" in cli("ask", *BERLIN.split())[1]
    assert json.loads(cli("ask", BERLIN, "--json")[1])["status"] == "answered"
    [found] = json.loads(cli("search", "parking", "-k", 1, "--json")[1])["results"]
    assert found["path"] == "parking.md"
    assert (
        json.loads(cli("search", "parking", "--since", "2999-01-01", "--json")[1])["results"] == []
    )
    assert json.loads(cli("doctor", "--json")[1])["ok"]
    assert json.loads(cli("gaps", "--json")[1]) == {"gaps": []}


def test_versions_rollback_backup_and_restore(cli, tmp_path):
    write_config(tmp_path)
    for days in ("28", "30"):
        write_wiki(tmp_path / "wiki", {"leave.md": WIKI["leave.md"].replace("28", days)})
        cli("index")
    newer, older = json.loads(cli("versions", "--json")[1])["versions"]
    assert newer["active"] and not older["active"]
    assert cli("backup", "saved.db")[0] == cli("rollback")[0] == 0
    assert "28 days" in cli("search", "vacation")[1]
    assert cli("rollback")[0] == cli("restore", "saved.db")[0] == 1
    assert cli("restore", "saved.db", "--yes")[0] == 0
    assert "30 days" in cli("search", "vacation")[1]


def test_restricted_sources_need_a_listed_user(cli, tmp_path):
    write_wiki(tmp_path / "wiki", WIKI)
    write_config(
        tmp_path, sources=[{"name": "hr", "path": "wiki", "visible_to": {"users": ["web:a"]}}]
    )
    _, out, err = cli("search", "parking")
    assert "Elm" not in out and "--as" in err
    assert "Elm" in cli("search", "parking", "--as", "web:a")[1]


@pytest.mark.parametrize(
    ("config", "arguments", "code", "message"),
    [
        (None, ["index"], 2, "wikibot init"),
        (None, ["--config", "absent.yaml", "index"], 2, "no config file"),
        ({"langauge": "auto"}, ["index"], 2, "Did you mean 'language'"),
        ({"sources": [{"name": "a", "path": "nowhere"}]}, ["ask", "hello?"], 1, "nowhere"),
        ({"sources": [{"name": "a", "path": "nowhere"}]}, ["doctor"], 1, "nowhere"),
        ({"data_dir": "config.yaml/data"}, ["index"], 2, "data_dir"),
        ({}, ["ask", " "], 2, "empty"),
        ({}, ["ask", "a" * 10_001], 2, "limit is 10,000"),
        ({}, ["search", "a", "--source", "hr"], 2, "no source is named"),
        ({}, ["ask", "a", "--as", "U1"], 2, "slack:U0456"),
    ],
)
def test_bad_input_names_its_cause(cli, tmp_path, config, arguments, code, message):
    write_wiki(tmp_path / "wiki", {"parking.md": WIKI["parking.md"]})
    if config is not None:
        write_config(tmp_path, **config)
    found, out, err = cli(*arguments)
    assert (found, message in out + err) == (code, True), err


def test_a_model_that_will_not_download_says_how_to_fix_it(tmp_path):
    write_wiki(tmp_path / "wiki", WIKI)
    write_config(tmp_path, models={"folder": "models"})
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub")}
    result = wikibot(tmp_path, "ask", "Where is the parking gate?", **offline)
    assert "wikibot models" in result.stderr and "Only keyword search" in result.stderr
    assert "Elm Street" in result.stdout


def test_chat_follows_up_and_prints_no_terminal_escapes(tmp_path):
    write_wiki(
        tmp_path / "wiki", {**WIKI, "leave.md": "# Leave\n\nVacation is \x1b[31m28 days 假.\n"}
    )
    write_config(tmp_path)
    lines = f"{BERLIN}\nAnd for Lisbon?\n/new\nHow long is vacation?\n"
    result = wikibot(tmp_path, "chat", stdin=lines, PYTHONIOENCODING="ascii")
    assert result.returncode == 0 and "115 EUR" in result.stdout and "28 days" in result.stdout
    assert "\x1b" not in result.stdout


async def test_serve_answers_refuses_a_second_server_and_stops_cleanly(tmp_path):
    write_wiki(tmp_path / "notes", WIKI)
    port = free_port()
    variables = environment(WIKIBOT_SERVER__PORT=str(port))
    server = subprocess.Popen(command("serve", "--wiki", "notes"), cwd=tmp_path, env=variables)
    try:
        async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", timeout=60) as client:

            async def ready():
                try:
                    return (await client.get("/ready")).json().get("complete")
                except httpx.ConnectError:
                    return False

            await until(ready, 120)
            assert "140 EUR" in (await client.post("/api/chat", json={"message": BERLIN})).text
        twin = await asyncio.to_thread(wikibot, tmp_path, "serve", "--wiki", "notes")
        assert twin.returncode == 1 and "Another `wikibot serve`" in twin.stderr
        server.send_signal(signal.SIGTERM)
        assert server.wait(60) == 0
    finally:
        server.kill()


async def test_the_python_class_works_even_inside_a_running_loop(tmp_path):
    write_wiki(tmp_path / "wiki", WIKI)
    with WikiBot(write_config(tmp_path)) as bot:
        assert bot.index().sources["wiki"].pages == len(WIKI)
        assert bot.search("parking", k=1)[0].path == "parking.md"
        first = bot.ask(BERLIN)
        assert "115 EUR" in bot.ask("And for Lisbon?", first.session_id).answer
        with pytest.raises(WikiBotError, match="no such session"):
            bot.ask(BERLIN, first.session_id, user="web:other")


def test_regression_on_the_example_wiki_whatever_the_rate_limit(cli, tmp_path, monkeypatch):
    """The ranking was fitted on these questions, so the scores say nothing about other wikis."""
    monkeypatch.setenv("WIKIBOT_DATA_DIR", str(tmp_path / "data"))
    floors = ("hit@1=0.9", "hit@5=0.95", "right=0.9", "declined=0.75", "follow-ups=0.8")
    gate = [part for floor in floors for part in ("--min", floor)]
    questions = ROOT / "examples/questions.jsonl"
    code, out, err = cli("--config", ROOT / "config.yaml", "eval", questions, *gate)
    assert code == 0, out + err
