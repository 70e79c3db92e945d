"""Every way in which the judge is fetched, or is not, against a hub on loopback."""

import asyncio
import json
import logging
import os
import signal
import subprocess
import threading

import pytest

from adapters.cli.models import needed_models
from bot.config.settings import Config
from bot.evaluation.cases import Case
from bot.evaluation.run import Plan
from rag.models.settings import ModelSettings
from rag.models.store import ModelError, Models
from tests.fakes.hub import FakeHub, tiny_t5
from tests.support import WIKI, command, environment, until, wikibot, write_config, write_wiki
from wikibot import WikiBot

USER = "web:local"
BERLIN = "What is the hotel allowance in Berlin?"
OWN = {"folder": "models"}


@pytest.fixture
def hub(tmp_path, models):
    """Also fills tmp_path/models with every model but the judge."""
    (tmp_path / "models").mkdir()
    for name in needed_models(Config(), models)[:-1]:
        for converted in models.folder.glob(f"{name.partition('/')[2]}-{'[0-9a-f]' * 8}"):
            (tmp_path / "models" / converted.name).symlink_to(converted)
    write_wiki(tmp_path / "wiki", WIKI)
    write_config(tmp_path, models=OWN)
    with FakeHub() as server:
        os.environ.update(HF_ENDPOINT=server.url, HF_HOME=str(tmp_path / "hub"))
        yield server


def doctor(folder):
    report = json.loads(wikibot(folder, "doctor", "--json").stdout)
    assert report["ok"]
    return next(check for check in report["checks"] if check["name"] == "Judge")


def partial_downloads(folder):
    return [name for _, _, names in os.walk(folder) for name in names if "incomplete" in name]


async def test_a_server_answers_while_it_downloads_and_then_has_the_judge(hub, start_bot, caplog):
    caplog.set_level(logging.INFO, "rag.models.cache")
    hub.files, hub.stalled = tiny_t5(padding=60_000_000), True
    services = (await start_bot(models=OWN)).services
    await until(lambda: "Downloading google/flan-t5-base: 21 of 60 MB" in caplog.text, 30)
    assert "140 EUR" in (await services.direct.ask(USER, BERLIN)).answer
    assert services.models.judge() is None

    hub.stalled = False
    effort, judge = await until(services.models.judge)
    assert effort == "balanced" and len(judge.answerable(BERLIN, ["the hotel", "the"])) == 2
    assert hub.downloads == 1


async def test_a_failure_only_warns_and_the_command_mends_it(hub, start_bot, tmp_path, caplog):
    hub.down = True
    services = (await start_bot(models=OWN)).services
    await until(lambda: "the small models answer" in caplog.text)
    assert {record.levelname for record in caplog.records} <= {"INFO", "WARNING"}
    assert "140 EUR" in (await services.direct.ask(USER, BERLIN)).answer

    hub.files, hub.down = tiny_t5(padding=60_000_000), False
    fetched = await asyncio.to_thread(wikibot, tmp_path, "models", "--json")
    assert "google/flan-t5-base" in json.loads(fetched.stdout)["models"]
    assert " of 60 MB" in fetched.stderr
    assert (await services.direct.view(USER)).judge()


@pytest.mark.parametrize(
    ("name", "ending"), [("serve", signal.SIGTERM), ("mcp", signal.SIGKILL)], ids=["serve", "mcp"]
)
async def test_the_download_ends_with_its_process(hub, open_services, tmp_path, name, ending):
    hub.stalled = True
    open_services(models=OWN)
    with subprocess.Popen(
        command(name), cwd=tmp_path, env=environment(), stdin=subprocess.PIPE
    ) as process:
        try:
            await until(lambda: hub.downloads and partial_downloads(tmp_path), 120)
            process.send_signal(ending)
            assert process.wait(20) == (0 if ending == signal.SIGTERM else -ending)
        finally:
            process.kill()
    await until(lambda: hub.abandoned and not partial_downloads(tmp_path), 20)


async def test_the_python_class_downloads_from_its_first_question_until_closed(hub, tmp_path):
    hub.stalled = True
    with WikiBot(tmp_path / "config.yaml") as bot:
        bot.search("parking")
        assert not hub.requests
        assert "140 EUR" in bot.ask(BERLIN).answer
        await until(lambda: hub.downloads)
    await until(lambda: hub.abandoned and not partial_downloads(tmp_path), 20)


async def test_replicas_that_share_a_folder_download_once(hub, tmp_path, caplog):
    caplog.set_level(logging.INFO, "rag.models.cache")
    hub.stalled = True
    first, second, third = (Models(ModelSettings(folder=tmp_path / "models")) for _ in range(3))
    both = asyncio.gather(*(asyncio.to_thread(each.fetch_judge) for each in (first, second)))
    await until(lambda: hub.downloads and "Waiting for another process" in caplog.text)
    (stop := threading.Event()).set()
    assert not third.fetch_judge(stop)
    hub.stalled = False
    assert await both == [True, True] and hub.downloads == 1


def test_short_commands_only_say_how_to_get_it(hub, tmp_path):
    assert "`wikibot models` downloads it" in wikibot(tmp_path, "index").stderr
    assert "140 EUR" in wikibot(tmp_path, "ask", BERLIN).stdout
    missing = doctor(tmp_path)
    assert missing["ok"] is None and "wikibot models" in missing["detail"]
    assert not hub.requests
    assert Models(ModelSettings(folder=tmp_path / "models")).fetch_judge()
    assert doctor(tmp_path)["ok"]


async def test_an_evaluation_fetches_it_first_or_warns(hub, open_services):
    services, cases = open_services(models=OWN), [Case(id="q", question=BERLIN, pages=["travel"])]
    assert not (await services.evaluator.evaluate(cases, Plan(USER, search_only=True))).warnings
    assert not hub.requests
    hub.down = True
    [warning] = (await services.evaluator.evaluate(cases, Plan(USER))).warnings
    assert "judge could not be fetched" in warning
    hub.down = False
    assert not (await services.evaluator.evaluate(cases, Plan(USER))).warnings
    assert services.models.judge()


@pytest.mark.parametrize(
    ("page", "effort", "wanted"),
    [
        ("# Congés\n\nLes salariés ont droit à 25 jours de congés dans une année.", "balanced", 1),
        ("# 年假\n\n每位员工每年有十五天带薪年假。", "balanced", 0),
        ("# Congés\n\nLes salariés ont droit à 25 jours de congés dans une année.", "fast", 0),
    ],
)
def test_it_is_fetched_only_if_it_would_be_used(hub, open_services, page, effort, wanted):
    config = {"language": "multilingual", "sources": [{"name": "wiki", "path": "wiki/one"}]}
    services = open_services({"one/page.md": page}, models={**OWN, "effort": effort}, **config)
    assert services.judge_download.fetch()
    assert hub.downloads == wanted


@pytest.mark.parametrize(("by_model", "wanted"), [(False, 1), (True, 0)])
def test_a_language_model_brings_the_base_judge_to_fast(
    hub, open_services, tmp_path, by_model, wanted
):
    llm = {"base_url": hub.url, "model": "unused", "review_with_model": by_model}
    services = open_services(models={**OWN, "effort": "fast"}, llm=llm)
    assert services.judge_download.fetch() and hub.downloads == wanted
    assert bool(services.models.review_judge()) == bool(wanted) and not services.models.judge()
    listed = json.loads(wikibot(tmp_path, "models", "--json").stdout)["models"]
    assert listed.count("google/flan-t5-base") == wanted


def test_the_default_folder_leaves_no_weights_in_the_hubs_cache(hub, tmp_path):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    assert Models(ModelSettings()).fetch_judge()
    assert hub.downloads == 1 and not list(tmp_path.rglob("model.safetensors"))


def test_an_unusable_folder_is_reported_with_the_space_needed(hub, tmp_path):
    store = Models(ModelSettings(folder=tmp_path / "config.yaml" / "models"))
    with pytest.raises(ModelError, match=r"2 GB free, or 5 GB for `models\.effort: thorough`"):
        store.fetch_model(store.judge_name)
