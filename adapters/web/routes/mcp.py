"""The route that passes requests to the MCP server."""

import asyncio
from importlib import import_module

from fastapi import APIRouter, Response
from starlette.types import Receive, Scope, Send

from adapters.web.callers import User
from adapters.web.dependencies import ConfigDep, DirectDep
from bot.answering.direct import DirectQuestions

router = APIRouter(include_in_schema=False)


class _McpResponse(Response):
    def __init__(self, direct: DirectQuestions, user: str, request_bytes: int) -> None:
        super().__init__()
        self._direct = direct
        self._user = user
        self._request_bytes = request_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The SDK takes a second to import, which neither a restart nor the loop should wait for.
        http = await asyncio.to_thread(import_module, "...mcp.http", __package__)
        await http.respond(self._direct, self._user, self._request_bytes, scope, receive, send)


@router.api_route("/mcp", methods=["GET", "POST", "DELETE"])
@router.api_route("/mcp/", methods=["GET", "POST", "DELETE"])
async def mcp(caller: User, config: ConfigDep, direct: DirectDep) -> Response:
    return _McpResponse(direct, caller.user, config.current.limits.request_bytes)
