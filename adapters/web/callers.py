"""Who is calling. There are no cookies, so another site cannot use a browser's sign-in."""

import asyncio
import re
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPBearer
from starlette.requests import HTTPConnection

from adapters.web.dependencies import AccessDep, ConfigDep, DirectDep, TokensDep, ViewsDep
from adapters.web.errors import HttpError, language_of
from bot.access.audiences import LOCAL_USER, Access
from bot.access.tokens import Token, Tokens
from bot.config.loading import LiveConfig
from bot.messaging.messages import direct_address
from bot.messaging.refusals import RefusedError
from rag.library import View

_FORWARDING = re.compile(r"forward|^via$|(real|client|connecting)-ip$|^x-original-|^tailscale-")
_BEARER = HTTPBearer(auto_error=False, description="From `wikibot token create NAME`.")


@dataclass(frozen=True)
class Caller:
    user: str
    language: str
    token: Token | None

    async def is_admin(self, access: Access) -> bool:
        if self.token is None:
            return False
        return self.token.admin or await access.is_admin(self.user)

    async def is_editor(self, access: Access) -> bool:
        if self.token is None:
            return False
        return self.token.admin or await access.is_editor(self.user)


async def identify(
    request: Request,
    config: ConfigDep,
    tokens: TokensDep,
    _documented: Annotated[object, Depends(_BEARER)],
) -> Caller:
    return await caller_of(request, request.headers.get("authorization"), config, tokens)


async def caller_of(
    request: HTTPConnection, header: str | None, config: LiveConfig, tokens: Tokens
) -> Caller:
    """`header` is the value of `Authorization`."""
    language = language_of(request)
    if header is None:
        forwarded = any(_FORWARDING.search(name) for name in request.headers)
        if config.current.server.local_access and request.app.state.loopback and not forwarded:
            return Caller(LOCAL_USER, language, None)
        raise unauthorized("This needs a token.")
    scheme, _, secret = header.partition(" ")
    token = await asyncio.to_thread(tokens.identify, secret.strip())
    if token is None or scheme.lower() != "bearer":
        raise unauthorized("That token is wrong, expired or revoked.")
    return Caller(token.user, language, token)


User = Annotated[Caller, Depends(identify)]


async def identify_admin(caller: User, access: AccessDep) -> Caller:
    if caller.token is None:
        raise unauthorized("Admin routes always need a token.")
    if not await caller.is_admin(access):
        raise RefusedError("not_admin", id=caller.user)
    return caller


Admin = Annotated[Caller, Depends(identify_admin)]


async def admin_view(caller: Admin, views: ViewsDep) -> View:
    """The wiki as the calling admin may see it, even while the bot is paused."""
    return await views.of(direct_address(caller.user))


AdminView = Annotated[View, Depends(admin_view)]


async def identify_editor(caller: User, access: AccessDep) -> Caller:
    if caller.token is None:
        raise unauthorized("Admin routes always need a token.")
    if not await caller.is_editor(access):
        raise RefusedError("not_admin", message="refused.not_editor", id=caller.user)
    return caller


Editor = Annotated[Caller, Depends(identify_editor)]


async def editor_view(caller: Editor, views: ViewsDep) -> View:
    return await views.of(direct_address(caller.user))


EditorView = Annotated[View, Depends(editor_view)]


async def reader_view(caller: User, access: AccessDep, direct: DirectDep) -> View:
    """While the bot is paused only admins and editors can read, to find the page at fault."""
    return await direct.view(caller.user, while_paused=await caller.is_editor(access))


ReaderView = Annotated[View, Depends(reader_view)]


def unauthorized(cause: str) -> HttpError:
    remedy = (
        "Get one with `wikibot token create NAME` and send it as `Authorization: Bearer TOKEN`."
    )
    return HttpError(401, "unauthorized", f"{cause} {remedy}", {"WWW-Authenticate": "Bearer"})
