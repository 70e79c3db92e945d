"""The door to the MCP server."""

import asyncio
from importlib import import_module

from fastapi import APIRouter, Response
from starlette.types import Receive, Scope, Send

from adapters.web.callers import Caller, User

router = APIRouter(include_in_schema=False)


class _Handover(Response):
    def __init__(self, caller: Caller) -> None:
        super().__init__()
        self._caller = caller

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The SDK takes a second to import, which neither a restart nor the loop should wait for.
        http = await asyncio.to_thread(import_module, "...mcp.http", __package__)
        await http.respond(self._caller.services, self._caller.user, scope, receive, send)


@router.api_route("/mcp", methods=["GET", "POST", "DELETE"])
@router.api_route("/mcp/", methods=["GET", "POST", "DELETE"])
async def mcp(caller: User) -> Response:
    return _Handover(caller)
