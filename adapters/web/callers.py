"""Who is calling. There are no cookies, so another site cannot borrow a browser's sign-in."""

import asyncio
import re
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPBearer

from adapters.web.errors import HttpError, language_of
from bot.access import tokens
from bot.access.audiences import LOCAL_USER
from bot.app import Bot
from bot.messaging.messages import direct_address
from bot.messaging.refusals import RefusedError
from bot.services import Services
from rag.library import View
from storage.admin.tables import Token

_FORWARDING = re.compile(r"forward|^via$|(real|client|connecting)-ip$|^x-original-|^tailscale-")
_BEARER = HTTPBearer(auto_error=False, description="From `wikibot token create NAME`.")


@dataclass(frozen=True)
class Caller:
    services: Services
    user: str
    language: str
    token: Token | None

    async def is_admin(self) -> bool:
        if self.token is None:
            return False
        return self.token.admin or await self.services.access.is_admin(self.user)

    async def view(self) -> View:
        """The wiki as this caller may see it, even while the bot is paused."""
        return await self.services.view(direct_address(self.user))

    async def log(self, action: str, detail: str = "") -> None:
        await self.services.log_action(self.user, action, detail)


async def running_bot(request: Request) -> Bot:
    bot: Bot = request.app.state.bot
    return bot


async def identify(request: Request, _documented: Annotated[object, Depends(_BEARER)]) -> Caller:
    services, language = (await running_bot(request)).services, language_of(request)
    if (header := request.headers.get("authorization")) is None:
        forwarded = any(_FORWARDING.search(name) for name in request.headers)
        if services.config.server.local_access and request.app.state.loopback and not forwarded:
            return Caller(services, LOCAL_USER, language, None)
        raise unauthorized("This needs a token.")
    scheme, _, secret = header.partition(" ")
    token = await asyncio.to_thread(tokens.identify, services, secret.strip())
    if token is None or scheme.lower() != "bearer":
        raise unauthorized("That token is wrong, expired or revoked.")
    return Caller(services, token.user, language, token)


User = Annotated[Caller, Depends(identify)]


async def identify_admin(caller: User) -> Caller:
    if caller.token is None:
        raise unauthorized("Admin routes always need a token.")
    if not await caller.is_admin():
        raise RefusedError("not_admin", id=caller.user)
    return caller


Admin = Annotated[Caller, Depends(identify_admin)]
RunningBot = Annotated[Bot, Depends(running_bot)]


def unauthorized(cause: str) -> HttpError:
    cure = "Get one with `wikibot token create NAME` and send it as `Authorization: Bearer TOKEN`."
    return HttpError(401, "unauthorized", f"{cause} {cure}", {"WWW-Authenticate": "Bearer"})
