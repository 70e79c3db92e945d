"""Checks a fake's traffic against the platform's published specification, if that is present.

The specifications are looked for in ../shared/reference/specs: Slack's from
slack-ruby/slack-api-ref and slackapi/manifest-schema, and Telegram's from
PaulSonOfLars/telegram-bot-api-spec.
"""

import json
from functools import cache
from pathlib import Path

SPECS = Path(__file__).parents[3] / "shared" / "reference" / "specs"

_NOT_IN_SLACKS_COPY = (
    "assistant.threads.setSuggestedPrompts",
    "conversations.history",
    "usergroups.users.list",
    "users.conversations",
    "views.publish",
)
_SCALARS = {"Integer": int, "String": str, "Boolean": bool, "Float": float}


@cache
def load(name):
    return json.loads((SPECS / name).read_text("utf-8"))


def spec_violations(chat) -> list[str]:
    if not SPECS.is_dir() or chat.name == "discord":  # Discord is checked with simcord instead
        return []
    return sorted({*(_slack(chat) if chat.name == "slack" else _telegram(chat))})


def _slack(chat):
    methods = load("slack-methods.json")
    for method, arguments in chat.calls:
        if method in _NOT_IN_SLACKS_COPY:
            continue
        fields = methods[method]["args"]
        required = {name for name in fields if fields[name].get("required")}
        yield from _names(method, arguments.keys() - {"token"}, fields, required)
    for method, error in chat.errors:
        if method in methods and error not in methods[method]["errors"]:
            yield f"{method} never fails with {error}"


def _telegram(chat):
    methods = load("telegram-bot-api.json")["methods"]
    for method, arguments in chat.calls:
        nested = {name for name, value in arguments.items() if not isinstance(value, str)}
        yield from _fields(method, arguments, methods[method], nested)
    for update in chat.updates:
        yield from _value(update, "Update")


def _fields(name, value, definition, typed):
    fields = {field["name"]: field for field in definition.get("fields", [])}
    yield from _names(name, value, fields, {key for key in fields if fields[key]["required"]})
    for key in typed & fields.keys():
        yield from min((list(_value(value[key], kind)) for kind in fields[key]["types"]), key=len)


def _value(value, kind):
    if kind.startswith("Array of "):
        for item in value:
            yield from _value(item, kind.removeprefix("Array of "))
    elif not isinstance(value, _SCALARS.get(kind, dict)):
        yield f"{value!r} is no {kind}"
    elif kind not in _SCALARS:
        definition = load("telegram-bot-api.json")["types"][kind]
        if subtypes := definition.get("subtypes"):
            yield from min((list(_value(value, subtype)) for subtype in subtypes), key=len)
        else:
            yield from _fields(kind, value, definition, value.keys())


def _names(owner, given, known, required):
    yield from (f"{owner} has no {name}" for name in given if name not in known)
    yield from (f"{owner} needs {name}" for name in required if name not in given)
