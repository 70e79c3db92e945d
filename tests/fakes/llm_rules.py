"""What real model servers refuse, and when their models think, for `FakeLlm(rules=...)`.

The rules come from each server's documentation and from public error reports. A model that thinks
here needs more tokens for it than a small context has.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle, pairwise

import httpx2

from tests.fakes.llm import Say, prompt_of

THOUGHT_TOKENS = 3000


@dataclass
class Server:
    rules: list[Callable]  # each gives the reply to a request that breaks it
    address: str | None = None  # the host and port that it is reached at
    path: str = "/v1"
    needs_key: bool = False

    def check(self, request, headers):
        if self.address and headers["Host"] != self.address:
            return Say(f"This is not {headers['Host']}.", status=421)
        if self.needs_key and headers["Authorization"] == "Bearer none":
            return Say("Incorrect API key provided.", status=401)
        return next((say for rule in self.rules if (say := rule(request))), None)


def send_everything_to(llm, monkeypatch):
    """Requests for any address go to this fake, with their Host header and path as they were."""
    send, fake = httpx2.AsyncHTTPTransport.handle_async_request, httpx2.URL(llm.url)

    async def redirected(transport, request):
        request.url = request.url.copy_with(scheme="http", host=fake.host, port=fake.port)
        return await send(transport, request)

    monkeypatch.setattr(httpx2.AsyncHTTPTransport, "handle_async_request", redirected)
    monkeypatch.setenv("NO_PROXY", "*")
    monkeypatch.setenv("no_proxy", "*")


def _thinks(request, effort=None, field=None):
    """The empty reply of a model whose thinking does not fit. `field` shows the thinking."""
    limit = request.get("max_completion_tokens") or request.get("max_tokens")
    needed = {"none": 0, "minimal": 50, "low": 300}.get(effort, THOUGHT_TOKENS)
    if limit and limit <= needed:
        thought = "Let me see. " if field else ""
        return Say(reasoning=thought, reasoning_field=field, finish="length", usage=limit)
    return None


def _refuses(*fields, status=400):
    def rule(request):
        named = [name for name in fields if name in request]
        return named and Say(f"Extra inputs are not permitted: {named[0]}", status=status)

    return rule


def _context(tokens=4096):
    def rule(request):
        """Ollama would cut the prompt without a word. A test needs to hear of it."""
        size = len(prompt_of(request)) / 4 + request.get("max_tokens", 0)
        return size > tokens and Say("The request exceeds the context.", status=400)

    return rule


def ollama(address="localhost:11434", context=4096):
    def thinking(request):
        model, effort = request["model"], request.get("reasoning_effort")
        if not model.startswith(("qwen3", "gpt-oss")):
            is_asked_to = effort not in (None, "none")
            return is_asked_to and Say(f'"{model}" does not support thinking', status=400)
        if model.startswith("gpt-oss") and effort == "none":
            effort = None
        return _thinks(request, effort, "reasoning")

    return Server([_context(context), thinking], address)


def lm_studio(address="localhost:1234"):
    """Ignores `chat_template_kwargs`."""
    return Server([lambda r: _thinks(r, r.get("reasoning_effort"), "reasoning_content")], address)


def _template_thinking(request):
    is_off = request.get("chat_template_kwargs", {}).get("enable_thinking") is False
    return _thinks(request, "none" if is_off else None, "reasoning_content")


def llamacpp(address="localhost:8080"):
    return Server([_context(), _template_thinking], address)


def vllm(address="localhost:8000"):
    def thinking(request):
        if "mistral" not in request["model"]:
            return _template_thinking(request)
        refusal = Say("chat_template is not supported for Mistral tokenizers.", status=400)
        return "chat_template_kwargs" in request and refusal

    return Server([_context(), thinking], address)


def _gpt(efforts, default, tools_with_reasoning):
    def rule(request):
        effort = request.get("reasoning_effort", default)
        if "max_tokens" in request:
            return Say("'max_tokens' is not supported. Use 'max_completion_tokens'.", status=400)
        if effort not in efforts:
            return Say(f"Unsupported value: 'reasoning_effort' cannot be '{effort}'.", status=400)
        if "tools" in request and effort != "none" and not tools_with_reasoning:
            return Say(
                f"Function tools with reasoning_effort are not supported for {request['model']} "
                "in /v1/chat/completions. Use /v1/responses or set reasoning_effort to 'none'.",
                status=400,
            )
        return _thinks(request, effort)

    return [_refuses("chat_template_kwargs", "enable_thinking", "thinking"), rule]


def openai(efforts=("none", "low", "medium", "high"), default="medium", tools_with_reasoning=False):
    """By default, as gpt-5.6."""
    return Server(_gpt(efforts, default, tools_with_reasoning), "api.openai.com", needs_key=True)


def azure(address="acme.openai.azure.com", deployment="my-deployment"):
    def deployed(request):
        return request["model"] != deployment and Say("DeploymentNotFound", status=404)

    return Server([deployed, *openai().rules], address, "/openai/v1", needs_key=True)


def deepseek():
    def thinking(request):
        is_off = request.get("thinking") == {"type": "disabled"}
        return _thinks(request, "none" if is_off else None, "reasoning_content")

    return Server([thinking], "api.deepseek.com", "", needs_key=True)


def mistral():
    unknown = _refuses("max_completion_tokens", "stream_options", "reasoning_effort", status=422)

    def order(request):
        roles = pairwise(message["role"] for message in request["messages"])
        refusal = Say("Unexpected role 'user' after role 'tool'", status=400)
        return ("tool", "user") in roles and refusal

    return Server([unknown, order], "api.mistral.ai", needs_key=True)


def template(*, system_refusal=None, takes_system=True, status=400):
    """A chat template that wants user and assistant in turn, not counting tool calls."""

    def rule(request):
        roles = [
            "system" if message["role"] == "developer" else message["role"]
            for message in request["messages"]
            if message["role"] != "tool" and not message.get("tool_calls")
        ]
        if system_refusal and "system" in roles:
            return Say(system_refusal, status=status)
        if takes_system and "system" in roles[1:]:
            return Say("System message must be at the beginning.", status=status)
        turns = roles[1:] if takes_system and roles[0] == "system" else roles
        if any(role != due for role, due in zip(turns, cycle(["user", "assistant"]))):
            return Say("Conversation roles must alternate user/assistant/...", status=status)
        return None

    return Server([rule])
