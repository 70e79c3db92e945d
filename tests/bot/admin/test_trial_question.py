"""`wikibot doctor` with a language model."""

import json
import re

import pytest
from typer.testing import CliRunner

from adapters.cli.app import app
from bot.admin.trial_question import ask_trial_question
from storage.conversations import turns
from tests.fakes.llm import FakeLlm, Say, mark_of, prompt_of
from tests.support import write_config, write_wiki

PAGES = {"leave.md": "# Leave\n\nEveryone gets 28 days of paid vacation a year.\n"}


def saying(days):
    def script(request):
        if "28 days" not in prompt_of(request):
            return "ready"
        text = f"Everyone gets {days} days of paid vacation a year {mark_of(request, '28 days')}."
        return Say(text, usage=321)

    return script


@pytest.mark.parametrize(
    ("script", "ok", "said"),
    [
        ([saying(28)], True, "321 tokens. Review kept the answer as written: Everyone gets 28"),
        ([saying(35), saying(28)], True, "642 tokens. Review kept the answer with changes"),
        ([saying(35)], None, "Review kept none"),
        (["NO_ANSWER"], None, "The model wrote no answer"),
        ([Say(status=401)], False, "refused the key"),
    ],
)
async def test_it_says_what_became_of_the_answer(open_services, script, ok, said):
    with FakeLlm(*script) as llm:
        services = open_services(PAGES, llm={"base_url": llm.url, "model": "small"})
        check = await ask_trial_question(services.views, services.agents)
    assert re.match(r'"How many days of paid vacation do I get\?" took \d+\.\d s', check.detail)
    assert check.ok is ok and said in check.detail
    assert not turns.citation_counts(services.database)


async def test_no_restricted_page_is_sent(open_services):
    sources = [{"name": "wiki", "path": "wiki", "visible_to": {"users": ["web:ops"]}}]
    with FakeLlm(saying(28)) as llm:
        services = open_services(PAGES, sources=sources, llm={"base_url": llm.url, "model": "m"})
        check = await ask_trial_question(services.views, services.agents)
    assert check.ok is None and "--as USER" in check.detail and not llm.requests


def test_the_command_asks_once_there_is_an_index_and_a_model_that_works(tmp_path, models):
    def run(*arguments):
        return CliRunner().invoke(app, ["--config", str(config), *arguments])

    def doctor():
        return {each["name"]: each for each in json.loads(run("doctor", "--json").stdout)["checks"]}

    write_wiki(tmp_path / "wiki", PAGES)
    with FakeLlm(saying(28)) as llm:
        config = write_config(tmp_path, llm={"base_url": llm.url, "model": "small"})
        assert "wikibot index" in doctor()["Written answer"]["detail"]
        assert run("index").exit_code == 0
        assert doctor()["Written answer"]["ok"] is True
        llm.script = [Say(status=401)]
        checks = doctor()
    assert checks["Language model"]["ok"] is False and "Written answer" not in checks
