"""Helpers for every test."""

import asyncio
import inspect
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[1]

WIKI = {
    "travel.md": """# Travel

## Hotels

The hotel allowance in Berlin is 140 EUR a night.

The hotel allowance in Lisbon is 115 EUR a night.

## Flights

Book flights through the travel desk at least two weeks ahead.
""",
    "vpn.md": """# VPN

## Staging VPN

If the staging VPN keeps dropping, switch the client from UDP to TCP on port 443.
""",
    "parking.md": "# Parking\n\nThe parking gate is on Elm Street. Your badge opens it.\n",
    "leave.md": "# Leave\n\nEveryone gets 28 days of paid vacation a year.\n",
}


def write_wiki(folder, pages):
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in pages.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, "utf-8")
    return folder


def write_config(folder, **config):
    """The source `wiki` is folder/wiki. Nothing is watched and nobody is limited unless asked."""
    defaults = {
        "language": "english",
        "sources": [{"name": "wiki", "path": "wiki", "url": "https://wiki.example.com/"}],
        "reindex": {"watch": False},
        "limits": {"questions_per_minute": 0, "questions_per_day": 0},
        "server": {"port": 0},
    }
    draft = folder / "config.new"
    draft.write_text(yaml.safe_dump({**defaults, **config}, allow_unicode=True), "utf-8")
    return draft.replace(folder / "config.yaml")


async def until(condition, seconds=60):
    """Wait until a function, or a coroutine function, returns something true, and return that."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        result = condition()
        if result := await result if inspect.isawaitable(result) else result:
            return result
        await asyncio.sleep(0.02)
    raise AssertionError(f"Still not true after {seconds} s: {condition}")


def require(present, reason):
    """A missing browser or server is a skip on a laptop and a failure in CI."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def command(*arguments):
    return [sys.executable, "-m", "adapters.cli", *map(str, arguments)]


def environment(**variables):
    return {**os.environ, "PYTHONPATH": str(ROOT), **variables}


def wikibot(folder, *arguments, stdin="", **variables):
    """Run the real command in a folder."""
    return subprocess.run(
        command(*arguments),
        cwd=folder,
        env=environment(**variables),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=200,
    )
