"""How the providers' OpenAI-compatible endpoints differ."""

from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from agent.llm.roles import Roles
from agent.settings import LlmSettings, Provider

Fields = dict[str, Any]  # of a request's body

NO_EFFORT: Fields = {"reasoning_effort": "none"}
_LOW_EFFORT: Fields = {"reasoning_effort": "low"}
_TEMPLATE_SWITCH: Fields = {"chat_template_kwargs": {"enable_thinking": False}}


@dataclass(frozen=True)
class Preset:
    base_url: str
    hosts: tuple[str, ...] = ()  # those that need a key, with their subdomains
    context_tokens: int = 16_384
    answer_tokens: int = 4096  # leaves room for thinking, which counts towards it
    limit_field: str = "max_tokens"  # the request field that limits the reply's length
    stream_usage: bool = True  # whether it accepts `stream_options`
    needs_key: bool = True
    # The first entry is sent. The next is for a model that thinks until no token is left, or that
    # refuses the first.
    thinking: tuple[Fields, ...] = ({}, NO_EFFORT, _LOW_EFFORT)
    extra_body: Fields = field(default_factory=dict)
    with_tools: Fields = field(default_factory=dict)  # added to a request that offers tools
    roles: Roles = "any"

    def fields(self, limit: int, *, has_tools: bool) -> Fields:
        thinking = self.thinking[0] if self.thinking else {}
        with_tools = self.with_tools if has_tools else {}
        return {self.limit_field: limit, **thinking, **self.extra_body, **with_tools}


# Local servers start with a small context and may silently truncate a longer prompt. It leaves no
# room for thinking.
_LOCAL = Preset(
    "",
    context_tokens=4096,
    answer_tokens=1024,
    needs_key=False,
    thinking=({}, NO_EFFORT | _TEMPLATE_SWITCH, NO_EFFORT, _LOW_EFFORT),
)

PRESETS: dict[Provider, Preset] = {
    "openai": Preset(
        "https://api.openai.com/v1", ("api.openai.com",), limit_field="max_completion_tokens"
    ),
    "azure": Preset(
        "",
        (
            "openai.azure.com",
            "openai.azure.us",
            "openai.azure.cn",
            "cognitiveservices.azure.com",
            "services.ai.azure.com",
        ),
        limit_field="max_completion_tokens",
    ),
    "ollama": replace(_LOCAL, base_url="http://localhost:11434/v1", thinking=(NO_EFFORT,)),
    "vllm": replace(_LOCAL, base_url="http://localhost:8000/v1", thinking=(_TEMPLATE_SWITCH,)),
    "llamacpp": replace(_LOCAL, base_url="http://localhost:8080/v1", thinking=(_TEMPLATE_SWITCH,)),
    "deepseek": Preset(
        "https://api.deepseek.com",
        ("api.deepseek.com",),
        thinking=({}, {"thinking": {"type": "disabled"}}),
    ),
    "qwen": Preset(
        "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        ("dashscope-intl.aliyuncs.com", "dashscope.aliyuncs.com"),
        thinking=({"enable_thinking": False},),
    ),
    "gemini": Preset(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        ("generativelanguage.googleapis.com",),
    ),
    "mistral": Preset(
        "https://api.mistral.ai/v1", ("api.mistral.ai",), stream_usage=False, thinking=()
    ),
    "anthropic": Preset("https://api.anthropic.com/v1/", ("api.anthropic.com",), thinking=()),
}


def choose_preset(settings: LlmSettings) -> Preset:
    """The provider's preset, overridden by the user's settings."""
    preset = PRESETS[settings.provider] if settings.provider else _preset_for_url(settings.base_url)
    url = settings.base_url or preset.base_url
    return replace(
        preset,
        base_url=_azure_v1(url) if _is_hosted_by(url, PRESETS["azure"]) else url,
        context_tokens=settings.context_tokens or preset.context_tokens,
        answer_tokens=settings.answer_tokens or preset.answer_tokens,
        needs_key=any(_is_hosted_by(url, each) for each in PRESETS.values()),
        thinking=_thinking(preset, settings),
        extra_body=settings.extra_body,
    )


def _is_hosted_by(url: str, preset: Preset) -> bool:
    return f".{urlsplit(url).hostname}".endswith(tuple(f".{host}" for host in preset.hosts))


def _preset_for_url(url: str | None) -> Preset:
    if not url:
        return PRESETS["openai"]
    return next((each for each in PRESETS.values() if _is_hosted_by(url, each)), _LOCAL)


def _azure_v1(url: str) -> str:
    """The portal shows a resource's bare address, or a deployment's dated one."""
    parts = urlsplit(url)
    if parts.path.strip("/") and not parts.path.startswith("/openai"):
        return url
    return f"{parts.scheme}://{parts.netloc}/openai/v1"


def _thinking(preset: Preset, settings: LlmSettings) -> tuple[Fields, ...]:
    if any(key in settings.extra_body for fields in preset.thinking for key in fields):
        return ()  # the user has chosen
    if not preset.needs_key and "gpt-oss" in (settings.model or ""):
        return (_LOW_EFFORT,)  # it cannot be switched off, and ignores the attempt
    return preset.thinking
