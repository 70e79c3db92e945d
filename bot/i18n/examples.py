"""The examples of what people say to the bot, which are kept with each language's messages."""

from functools import cache
from pathlib import Path

from agent.conversation.examples import Examples


@cache
def example_messages() -> Examples:
    files = sorted(Path(__file__).with_name("locales").glob("*/examples.txt"))
    return Examples.parse(file.read_text("utf-8") for file in files)
