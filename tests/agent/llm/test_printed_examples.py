"""Every `llm:` line that we print is pasted into a config, and must get a written answer from a
fake that behaves as that server is documented to."""

import re
from urllib.parse import urlsplit

import pytest
import yaml
from pydantic import ValidationError
from typer.testing import CliRunner

from adapters.cli.app import app
from agent.llm.presets import PRESETS
from agent.settings import LlmSettings
from bot.evaluation.judging import check_judges
from tests.fakes import llm_rules
from tests.fakes.llm import FakeLlm, call, mark_of
from tests.support import ROOT

EXAMPLE = re.compile(r"\bllm: (\{.*\})")
FILES = [ROOT / "config.yaml", ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PRINTED = sorted({each for file in FILES for each in EXAMPLE.findall(file.read_text("utf-8"))})


def server_for(settings):
    """Not from the presets, so that a wrong address there shows."""
    address = urlsplit(settings.get("base_url", "")).netloc
    where = {"address": address} if address else {}
    match settings.get("provider"):
        case "ollama":  # the docs say to give it the same context
            return llm_rules.ollama(**where, context=settings.get("context_tokens", 4096))
        case None:
            return llm_rules.azure(address) if "azure" in address else llm_rules.lm_studio(address)
        case provider:
            return getattr(llm_rules, provider)(**where)


def researching(request):
    if "tools" in request and not any(each["role"] == "tool" for each in request["messages"]):
        return call("wiki_search", query="parking gate")
    return f"The parking gate is on Elm Street {mark_of(request, 'Elm Street')}."


@pytest.fixture
def answers_as_printed(open_services, monkeypatch):
    async def check(example):
        settings = yaml.safe_load(example)
        rules = server_for(settings)
        if rules.needs_key:
            monkeypatch.setenv("OPENAI_API_KEY", "key")
        with FakeLlm(researching, rules=rules) as llm:
            llm_rules.send_everything_to(llm, monkeypatch)
            services = open_services(llm=settings)
            answer = await services.direct.ask("web:local", "Where is the parking gate?")
        assert (answer.status, answer.mode, answer.warnings) == ("answered", "generated", [])
        assert services.agents.agent.model.takes_tools

    return check


@pytest.mark.parametrize("example", PRINTED)
async def test_the_docs_and_the_example_config(answers_as_printed, example):
    await answers_as_printed(example)


async def test_what_init_writes(answers_as_printed, tmp_path):
    config = tmp_path / "new" / "config.yaml"
    config.parent.mkdir()
    assert CliRunner().invoke(app, ["--config", str(config), "init"]).exit_code == 0
    [example] = EXAMPLE.findall(config.read_text("utf-8"))
    await answers_as_printed(example)


async def test_what_an_error_suggests(answers_as_printed):
    with pytest.raises(ValidationError) as raised:
        LlmSettings(provider="azure", model="gpt")
    await answers_as_printed(re.search(r"\{.*\}", raised.value.errors()[0]["msg"])[0])


async def test_the_panel_in_the_docs(monkeypatch):
    names = re.findall(r"--judge-model (\S+:\w+)", (ROOT / "docs/evaluation.md").read_text("utf-8"))
    with FakeLlm("ready", rules=llm_rules.ollama()) as llm:
        llm_rules.send_everything_to(llm, monkeypatch)
        await check_judges(LlmSettings(provider="ollama", model="qwen3:8b"), names)
    assert names and [request["model"] for request in llm.requests] == names


def test_the_docs_give_each_preset_its_address():
    page = (ROOT / "docs/endpoints.md").read_text("utf-8")
    printed = dict(re.findall(r"^\| `(\w+)` \| `(http\S+)` \|", page, re.M))
    assert printed == {name: each.base_url for name, each in PRESETS.items() if each.base_url}


def test_no_example_is_written_in_a_form_that_escapes_these_tests():
    assert EXAMPLE.findall((ROOT / "config.yaml").read_text("utf-8"))
    for file in FILES:
        blocks = re.findall(r"^[# ]*llm:.*\n((?:#? +\w+:.*\n)*)", file.read_text("utf-8"), re.M)
        assert not re.search(r"\b(provider|base_url|model):", "".join(blocks)), file
