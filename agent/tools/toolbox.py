"""Which tools there are, and the checks that stand between a model's call and its tool."""

import json
import logging
import time
from collections.abc import Collection
from typing import Any

from jsonschema import Draft202012Validator
from referencing import Registry

from agent.question import PendingCall
from agent.settings import McpServerSettings, ToolSettings
from agent.tools.calculator import CALCULATOR
from agent.tools.clock import CLOCK
from agent.tools.tool import Arguments, Context, Tool, ToolError, ToolUnavailable
from agent.tools.web import web_search
from agent.tools.wiki import Relations, wiki_tools
from rag.text.words import FUNCTION_WORDS, words

logger = logging.getLogger(__name__)

_LIST_SECONDS = 300
_RETRY_SECONDS = 60
_LONGEST_ARGUMENTS = 2000  # an admin has to be able to read all of a call


class Toolbox:
    def __init__(self, settings: ToolSettings, relations: Relations | None) -> None:
        self._servers = settings.mcp_servers
        self._own = [*wiki_tools(relations), CALCULATOR, CLOCK]
        if settings.web_search:
            self._own.append(web_search(settings.web_search_url))
        self._listed: dict[str, tuple[float, list[Tool] | None]] = {}

    async def tools(self) -> tuple[dict[str, Tool], bool]:
        """The tools by name, and whether every server answered."""
        listings = [await self._list(server) for server in self._servers]
        tools = [*self._own, *(tool for listing in listings for tool in listing or ())]
        return {tool.name: tool for tool in tools}, None not in listings

    async def _list(self, server: McpServerSettings) -> list[Tool] | None:
        from agent.tools.mcp_servers import list_tools

        if time.monotonic() >= self._listed.get(server.name, (0, None))[0]:
            try:
                self._listed[server.name] = (
                    time.monotonic() + _LIST_SECONDS,
                    await list_tools(server),
                )
            except ToolUnavailable as error:
                logger.warning("%s", error)
                self._listed[server.name] = time.monotonic() + _RETRY_SECONDS, None
        return self._listed[server.name][1]


def read_arguments(tool: Tool, written: str) -> Arguments:
    if len(written) > _LONGEST_ARGUMENTS:
        raise ToolError(f"The arguments are over {_LONGEST_ARGUMENTS} characters.")
    try:
        arguments = json.loads(written or "{}")
        json.dumps(arguments, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise ToolError("The arguments must be a JSON object.")
    schema = {"additionalProperties": False, **tool.parameters}
    try:
        # An empty registry, so that a server's schema cannot make the bot fetch an address.
        fault = next(Draft202012Validator(schema, registry=Registry()).iter_errors(arguments), None)
    except Exception as error:  # a broken schema can raise anything
        raise ToolError("This tool's schema cannot be read.") from error
    if fault:
        raise ToolError(f"Wrong arguments: {fault.message[:200]}")
    return arguments


def check_disclosure(
    tool: Tool, arguments: Arguments, context: Context, pages: Collection[tuple[str, str]]
) -> None:
    """A model that has read restricted text can put it into any words, so from then on an outside
    tool gets only the asker's own. `pages` are those that the model was told of."""
    question = context.question
    seen = {source for source, _ in pages} | {passage.source.source for passage in context.passages}
    seen |= {source for turn in question.history for source, _ in turn.pages}
    asked = " ".join([question.text, *(turn.question for turn in question.history)])
    allowed = {*words(asked), *words(json.dumps(tool.parameters)), *FUNCTION_WORDS}
    own = set(words(_text(arguments))) - allowed
    if own and seen & context.view.audience.restricted:
        raise ToolError("Outside tools may only be given words from the question itself.")
    if own & set(words(" ".join(question.memories))):
        raise ToolError("Outside tools may not be given the notes about the asker.")


def pending_call(tool: Tool, arguments: Arguments) -> PendingCall:
    written = json.dumps(arguments, sort_keys=True, ensure_ascii=False)
    return PendingCall(
        json.dumps([tool.name, written], ensure_ascii=False), f"{tool.name} {written}"
    )


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return _text([*value, *value.values()])
    if isinstance(value, list):
        return " ".join(map(_text, value))
    return "" if value is None or isinstance(value, bool) else str(value)
