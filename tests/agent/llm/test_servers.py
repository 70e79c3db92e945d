"""The real client against what each server is documented to do."""

import asyncio

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from pydantic import ValidationError

from agent.llm.check import check_model
from agent.llm.messages import ModelUnavailable, ToolsRefused
from agent.llm.presets import choose_preset
from agent.settings import LlmSettings
from tests.fakes import llm_rules
from tests.fakes.llm import FakeLlm, Say, prompt_of

HELLO = [SystemMessage("Be brief."), HumanMessage("Hello")]
TOOLS = [{"type": "function", "function": {"name": "look", "parameters": {"type": "object"}}}]
GPT_5 = llm_rules.openai(("minimal", "low", "medium", "high"), tools_with_reasoning=True)


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key")

    def serve(rules, *script):
        llm = FakeLlm(*script or ["Fine."], rules=rules)
        llm_rules.send_everything_to(llm, monkeypatch)
        return llm

    return serve


@pytest.mark.parametrize(
    ("rules", "settings", "first_calls"),
    [
        (llm_rules.ollama(), {"provider": "ollama", "model": "qwen3:8b"}, 1),
        (llm_rules.ollama(), {"provider": "ollama", "model": "gpt-oss:20b"}, 1),
        (llm_rules.ollama(), {"provider": "ollama", "model": "llama3.2"}, 1),
        (llm_rules.ollama("gpu:11434"), {"base_url": "http://gpu:11434/v1", "model": "qwen3"}, 2),
        (llm_rules.lm_studio(), {"base_url": "http://localhost:1234/v1"}, 2),
        (llm_rules.llamacpp(), {"provider": "llamacpp"}, 1),
        (llm_rules.vllm(), {"provider": "vllm"}, 1),
        (llm_rules.vllm(), {"provider": "vllm", "model": "mistral-small"}, 2),
        (llm_rules.openai(), {}, 1),
        (llm_rules.openai(), {"answer_tokens": 1024}, 2),
        (GPT_5, {"answer_tokens": 1024}, 3),
        (llm_rules.deepseek(), {"provider": "deepseek", "answer_tokens": 1024}, 2),
    ],
)
async def test_a_thinking_model_gets_to_its_answer(connect, serve, rules, settings, first_calls):
    with serve(rules) as llm:
        model = connect(None, **settings)
        assert [(await model.complete(HELLO)).text for _ in range(2)] == ["Fine.", "Fine."]
    assert len(llm.requests) == first_calls + 1


async def test_tokens_that_went_on_thinking_are_counted(connect, serve):
    with serve(llm_rules.openai(), Say("Fine.", usage=7), Say(status=401)):
        assert (await connect(None, answer_tokens=1000).complete(HELLO)).tokens == 1007
        with pytest.raises(ModelUnavailable) as raised:
            await connect(None, answer_tokens=1000).complete(HELLO)
    assert raised.value.tokens == 1000


async def test_a_short_call_is_given_room_before_thinking_is_turned_off(connect, serve):
    with serve(llm_rules.openai()) as llm:
        assert (await connect(None).complete(HELLO, max_tokens=50)).text == "Fine."
    assert "reasoning_effort" not in llm.requests[-1]


async def test_a_thought_that_just_stops_is_asked_again(connect):
    with FakeLlm(Say(reasoning="Hm.", reasoning_field="reasoning"), "Fine.") as llm:
        assert (await connect(llm.url).complete(HELLO)).text == "Fine."


async def test_the_advice_for_a_model_that_must_think_works(connect, serve):
    chosen = {"provider": "ollama", "model": "qwen3", "extra_body": {"reasoning_effort": "low"}}
    with serve(llm_rules.ollama()) as llm:
        advice = r"llm\.answer_tokens to 512 and llm\.context_tokens to 2048\."
        with pytest.raises(ModelUnavailable, match=advice):
            await connect(None, **chosen, context_tokens=1024).complete(HELLO)
        model = connect(None, **chosen, context_tokens=2048, answer_tokens=512)
        assert (await model.complete(HELLO)).text == "Fine."
    assert [request["reasoning_effort"] for request in llm.requests] == ["low", "low"]


async def test_a_refused_field_of_the_user_is_named(connect, serve):
    with serve(GPT_5), pytest.raises(ModelUnavailable, match=r"Check llm\.extra_body"):
        await connect(None, extra_body={"reasoning_effort": "none"}).complete(HELLO)


@pytest.mark.parametrize(("default", "chosen"), [("medium", None), ("none", "low")])
async def test_only_requests_with_tools_give_up_reasoning(connect, serve, default, chosen):
    with serve(llm_rules.openai(default=default)) as llm:
        model = connect(None, extra_body={"reasoning_effort": chosen} if chosen else {})
        for tools in (TOOLS, TOOLS, ()):
            await model.complete(HELLO, tools=tools)
    assert model.takes_tools
    assert [r.get("reasoning_effort") for r in llm.requests] == [chosen, "none", "none", chosen]


async def test_a_model_that_cannot_stop_reasoning_goes_without_tools(connect, serve):
    with serve(llm_rules.openai(efforts=("low", "medium"))):
        model = connect(None)
        with pytest.raises(ToolsRefused):
            await model.complete(HELLO, tools=TOOLS)
        assert not model.takes_tools
        assert (await model.complete(HELLO)).text == "Fine."


async def test_one_long_prompt_does_not_turn_tools_off(connect):
    too_long = "The maximum context length is 8192: 8000 in the messages, 500 in the functions."
    with FakeLlm(Say(too_long, status=400)) as llm:
        model = connect(llm.url)
        with pytest.raises(ToolsRefused):
            await model.complete(HELLO, tools=TOOLS)
    assert model.takes_tools


async def test_requests_that_are_refused_at_once_all_get_through(connect, serve):
    with serve(llm_rules.openai()):
        model = connect(None)
        replies = await asyncio.gather(*(model.complete(HELLO, tools=TOOLS) for _ in range(5)))
    assert [reply.text for reply in replies] == ["Fine."] * 5
    assert len(model.adaptations) == 1


@pytest.mark.parametrize(
    "rest",
    ["", "/", "/openai/v1/", "/openai/deployments/x/chat/completions?api-version=2024-10-21"],
)
@pytest.mark.parametrize("host", ["acme.openai.azure.com", "acme.cognitiveservices.azure.com"])
async def test_azure_is_known_by_any_address_that_its_portal_shows(connect, serve, host, rest):
    with serve(llm_rules.azure(host)) as llm:
        model = connect(f"https://{host}{rest}", model="my-deployment")
        assert (await model.complete(HELLO)).text == "Fine."
    assert (len(llm.requests), model.preset.context_tokens) == (1, 16_384)


async def test_what_azure_lacks_is_named(connect, serve, monkeypatch):
    url = "https://acme.openai.azure.com"
    with pytest.raises(ValidationError, match=r"llm\.base_url is missing"):
        LlmSettings(provider="azure", model="my-deployment")
    with serve(llm_rules.azure()):
        with pytest.raises(ModelUnavailable, match="name of your deployment"):
            await connect(url, model="gpt-5.6").complete(HELLO)
        monkeypatch.delenv("OPENAI_API_KEY")
        with pytest.raises(ModelUnavailable, match="needs a key"):
            await connect(url, model="my-deployment").complete(HELLO)


@pytest.mark.parametrize("host", ["myopenai.azure.com", "acme.openai.azure.com.example.org"])
def test_a_host_that_only_looks_like_azure_is_not(host):
    assert not choose_preset(LlmSettings(base_url=f"https://{host}/v1", model="m")).needs_key


DISORDER = [
    SystemMessage("Be brief."),
    AIMessage("Welcome."),
    HumanMessage("One."),
    HumanMessage("Two."),
    SystemMessage("Be kind."),
    AIMessage("", tool_calls=[{"name": "look", "args": {}, "id": "call00000"}]),
    ToolMessage("Found.", tool_call_id="call00000"),
    HumanMessage("Three."),
]


@pytest.mark.parametrize(
    ("rules", "first_role"),
    [
        (llm_rules.template(system_refusal="System role not supported"), "user"),
        (llm_rules.template(system_refusal="System role not supported", status=404), "user"),
        (llm_rules.template(system_refusal="Developer instruction is not enabled"), "user"),
        (llm_rules.template(takes_system=False, status=500), "user"),
        (llm_rules.template(status=500), "system"),
    ],
)
async def test_a_strict_template_gets_every_word_in_its_own_order(connect, rules, first_role):
    with FakeLlm("Fine.", rules=rules) as llm:
        model = connect(llm.url)
        await model.complete(DISORDER, tools=TOOLS)
        calls = len(llm.requests)
        assert (await model.complete(DISORDER, tools=TOOLS)).text == "Fine."
    assert model.takes_tools and len(llm.requests) == calls + 1
    first, *rest = llm.requests[-1]["messages"]
    assert (first["role"], first["content"]) == (first_role, "Be brief.\n\nBe kind.")
    assert all(message.text in prompt_of(llm.requests[-1]) for message in DISORDER)
    assert [call["id"] for each in rest for call in each.get("tool_calls", ())] == ["call00000"]


async def test_a_user_message_may_follow_a_tool_result_on_mistral(connect, serve):
    with serve(llm_rules.mistral()):
        assert (await connect(None, provider="mistral").complete(DISORDER)).text == "Fine."


async def test_a_refusal_that_no_change_cures_ends(connect):
    everything = "stream_options max_tokens max_completion_tokens reasoning; roles must alternate"
    with FakeLlm(Say(everything, status=400)) as llm, pytest.raises(ModelUnavailable):
        await connect(llm.url, provider="ollama").complete(HELLO)
    assert len(llm.requests) == 6


async def test_the_doctor_says_what_it_had_to_change():
    rules = llm_rules.template(system_refusal="System role not supported")
    with FakeLlm("ready", rules=rules) as llm:
        assert "refuses the system role" in await check_model(
            LlmSettings(base_url=llm.url, model="gemma")
        )
