"""Learning from a failed request how the endpoint wants to be asked.

Each change can be made only a few times, so asking again always ends.
"""

import json
import re
from dataclasses import replace
from typing import NamedTuple

from agent.llm.failure import RequestFailure
from agent.llm.presets import NO_EFFORT, Preset

# These come from the model's chat template, so the status varies from server to server.
_NO_SYSTEM_ROLE = re.compile(
    r"(system|developer) (role|message|instruction)s? (is |are )?not (supported|enabled|allowed)"
    r"|only user and assistant roles|not support \W*(system|developer)\b"
)
_ROLE_ORDER = re.compile(r"must alternate|system message must be at|unexpected role")
_ABOUT_THINKING = re.compile(r"think|reasoning|chat_template")


class Change(NamedTuple):
    preset: Preset
    reason: str  # the rest of a sentence that starts with the model's name


def after_refusal(preset: Preset, failure: RequestFailure, *, has_tools: bool) -> Change | None:
    body = failure.body.lower()
    if change := _of_roles(preset, body):
        return change
    if not failure.is_refusal:
        return None
    if preset.stream_usage and "stream_options" in body:
        return Change(
            replace(preset, stream_usage=False), "refuses stream_options, so tokens are estimated"
        )
    wants_new_name = "max_completion_tokens" in body and "max_tokens" in body
    if wants_new_name and preset.limit_field == "max_tokens":
        return Change(
            replace(preset, limit_field="max_completion_tokens"), "wants max_completion_tokens"
        )
    if has_tools and preset.with_tools:
        return None  # it is not `thinking` that was sent
    if has_tools and "reasoning_effort" in body and failure.mentions_tools:
        return Change(
            replace(preset, with_tools=NO_EFFORT),
            "refuses tools together with reasoning, so it does not reason when offered tools",
        )
    if preset.thinking and preset.thinking[0] and _ABOUT_THINKING.search(body):
        reason = f"refuses {json.dumps(preset.thinking[0])}"
        return Change(replace(preset, thinking=preset.thinking[1:]), reason)
    return None


def after_only_thinking(preset: Preset) -> Change | None:
    if len(preset.thinking) < 2:
        return None
    reason = f"thought without answering, so it is sent {json.dumps(preset.thinking[1])}"
    return Change(replace(preset, thinking=preset.thinking[1:]), reason)


def _of_roles(preset: Preset, body: str) -> Change | None:
    is_about_order = bool(_ROLE_ORDER.search(body))
    if preset.roles == "any" and is_about_order:
        return Change(replace(preset, roles="alternating"), "needs roles that alternate")
    # Some templates know no system role, and take it for a turn that is out of order.
    if preset.roles != "no_system" and (is_about_order or _NO_SYSTEM_ROLE.search(body)):
        return Change(
            replace(preset, roles="no_system"),
            "refuses the system role, so the instructions open the first user message",
        )
    return None
