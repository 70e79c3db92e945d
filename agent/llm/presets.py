"""How the providers' OpenAI-compatible endpoints differ."""

from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from agent.settings import LlmSettings, Provider


@dataclass(frozen=True)
class Preset:
    base_url: str
    context_tokens: int = 16_384
    limit_field: str = "max_tokens"  # the request field that limits the reply's length
    stream_usage: bool = True  # whether it accepts `stream_options`
    needs_key: bool = True
    extra_body: dict[str, Any] = field(default_factory=dict)


# Local servers start with a small context and may silently truncate a longer prompt.
_LOCAL = Preset("", context_tokens=4096, needs_key=False)

PRESETS: dict[Provider, Preset] = {
    "openai": Preset("https://api.openai.com/v1", limit_field="max_completion_tokens"),
    "ollama": replace(_LOCAL, base_url="http://localhost:11434/v1"),
    "vllm": replace(_LOCAL, base_url="http://localhost:8000/v1"),
    "llamacpp": replace(_LOCAL, base_url="http://localhost:8080/v1"),
    "deepseek": Preset("https://api.deepseek.com"),
    "qwen": Preset(
        "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        extra_body={"enable_thinking": False},
    ),
    "gemini": Preset("https://generativelanguage.googleapis.com/v1beta/openai"),
    "mistral": Preset("https://api.mistral.ai/v1", stream_usage=False),
    "anthropic": Preset("https://api.anthropic.com/v1/"),
}


def choose_preset(settings: LlmSettings) -> Preset:
    """The provider's preset, overridden by the user's settings."""
    preset = PRESETS[settings.provider] if settings.provider else _preset_for_url(settings.base_url)
    return replace(
        preset,
        base_url=settings.base_url or preset.base_url,
        context_tokens=settings.context_tokens or preset.context_tokens,
        needs_key=preset.needs_key and _host(settings.base_url or preset.base_url) in _HOSTED,
        extra_body={**preset.extra_body, **settings.extra_body},
    )


def _host(url: str) -> str | None:
    return urlsplit(url).hostname


_HOSTED = {_host(preset.base_url): preset for preset in PRESETS.values() if preset.needs_key}


def _preset_for_url(base_url: str | None) -> Preset:
    return _HOSTED.get(_host(base_url), _LOCAL) if base_url else PRESETS["openai"]
