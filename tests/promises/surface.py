"""Everything that a user's program can rely on, as lines. To add to the pinned list:

python -m tests.promises.surface > tests/promises/surface.txt
"""

import inspect
from typing import get_args
from unittest.mock import Mock

import typer
from pydantic import BaseModel

import wikibot
from adapters.cli.app import app
from adapters.web.app import create_app
from bot.config.settings import Config
from bot.messaging.platform import COMMANDS

CONSOLE_ONLY = ("/api/admin/", "/api/login", "/api/logout", "/api/map", "/api/suggestions")


def fields(model, prefix):
    for name, field in model.model_fields.items():
        yield f"{prefix}{name}"
        kinds = [field.annotation]
        for kind in kinds:
            kinds.extend(get_args(kind))
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                yield from fields(kind, f"{prefix}{name}.")
            elif isinstance(kind, str):
                yield f"{prefix}{name} = {kind}"


def flags(command, prefix):
    yield prefix
    for parameter in command.params:
        yield from (f"{prefix} {each}" for each in parameter.opts if each.startswith("-"))
    for name, each in getattr(command, "commands", {}).items():
        yield from flags(each, f"{prefix} {name}")


def python():
    yield from (f"python {name}" for name in wikibot.__all__)
    for name, method in inspect.getmembers(wikibot.WikiBot, inspect.isfunction):
        if name == "__init__" or not name.startswith("_"):
            for position, parameter in enumerate(inspect.signature(method).parameters.values()):
                place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else position
                yield f"python WikiBot.{name} {place} {parameter.name}"
    for model in (wikibot.Answer, wikibot.Source, wikibot.Receipt):
        yield from fields(model, f"python {model.__name__}.")


def routes():
    described = create_app(Mock(), Mock(), loopback=True).openapi()
    for path, methods in described["paths"].items():
        if not path.startswith(CONSOLE_ONLY):
            yield from (f"http {method.upper()} {path}" for method in methods)
    for name in ("ChatRequest", "SearchRequest"):
        yield from (
            f"http {name}.{key}" for key in described["components"]["schemas"][name]["properties"]
        )


def surface():
    chat = (f"chat /wiki {name}" for name in COMMANDS)
    cli = flags(typer.main.get_command(app), "cli wikibot")
    return sorted({*fields(Config, "config "), *cli, *chat, *python(), *routes()})


if __name__ == "__main__":
    print("\n".join(surface()))
